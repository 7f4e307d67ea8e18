// Keeping up with the store, opening scenes, and loading the next ones before they are asked for.
import { alarm, $, toast } from "./dom.js";
import { retryFailures, want } from "./viewer/loader.js";
import { arrange, firstId, neighbour, outlines, reveal, unseen } from "./list.js";
import { ask } from "./api.js";
import { state, update } from "./state.js";
import { addressesFor } from "./viewer/views.js";

const MOST_KEPT = 50;

const details = new Map(); // by id: the revision asked for, the request, and its answer once there is one
let revision = 0;
let turn = Promise.resolve();

/** Steps run one after another, so that keys typed faster than the server answers all count, in order. */
export function inTurn(step) {
  turn = turn.then(step).catch((error) => alarm(error.message));
  return turn;
}

export async function catchUp() {
  const news = await ask(`scenes?after=${revision}`);
  const arrivals = revision ? news.scenes.filter((scene) => !outlines.has(scene.id)) : [];
  revision = news.revision;
  $("store").textContent = news.store + (news.readOnly ? " (read-only)" : "");
  if (!news.scenes.length && news.undo === state.undo && outlines.size) return;
  news.scenes.forEach((scene) => outlines.set(scene.id, scene));
  arrivals.forEach((scene) => unseen.add(scene.id));
  if (arrivals.length) toast(arrivals.length > 1 ? `${arrivals.length} new scenes` : `New scene: ${arrivals[0].name}`);
  arrange();
  state.undo = news.undo;
  await open(state.scene?.id ?? firstId());
}

export async function open(id) {
  if (id === undefined) return update({ scene: null });
  const scene = await detailsOf(id).request;
  if (id !== state.scene?.id) {
    Object.assign(state, startingState(scene));
    unseen.delete(id);
    retryFailures();
    reveal(id);
  }
  update({ scene });
}

/** A shift that still waits is shown as it was shot; any other scene as training will get it. */
function startingState(scene) {
  const waits = scene.frames.some((frame) => frame.registered && frame.status === "review");
  return { frameId: scene.worst, point: null, stroke: null, registered: !waits };
}

function detailsOf(id) {
  const { revision } = outlines.get(id);
  if (details.get(id)?.revision !== revision) {
    const entry = { revision, request: ask(`scenes/${id}`) };
    entry.request.then(
      (scene) => {
        entry.scene = scene;
        preload();
      },
      () => details.delete(id),
    );
    details.delete(id);
    details.set(id, entry);
    if (details.size > MOST_KEPT) details.delete(details.keys().next().value);
  }
  return details.get(id);
}

/** What is on the screen, then the next scene, then this one's other views, then one more. */
export function preload() {
  if (!state.scene) return;
  const ahead = (step) => {
    const scene = neighbour(step) && detailsOf(neighbour(step)).scene;
    return scene ? addressesFor({ ...state, ...startingState(scene), scene }) : [];
  };
  const otherViews = ["compare", "blink"].flatMap((view) => addressesFor({ ...state, view }));
  want(addressesFor(state), [...ahead(1), ...otherViews, ...ahead(2)]);
}
