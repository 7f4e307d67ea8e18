// Keeping up with the store and the shoot, opening scenes, and loading the next ones before they are asked for.
import { ask } from "./api.js";
import { $, toast } from "./dom.js";
import { arrange, firstId, nextId, outlines, pin, reveal, unseen } from "./list.js";
import { frameOf, state, update } from "./state.js";
import { retryFailures, want } from "./viewer/loader.js";
import { addressesFor } from "./viewer/views.js";

const MOST_KEPT = 50;

const details = new Map(); // by id: the version asked for, the request, and its answer once there is one
let revision = null;
let fetching = Promise.resolve();

/** Each waits for the one before, so that an old answer never replaces a newer one. */
export const catchUp = () => (fetching = fetching.then(fetchNews, fetchNews));

async function fetchNews() {
  const { scenes, undo, redo, shoot, ...news } = await ask(`scenes?after=${revision ?? 0}`);
  const starting = revision === null;
  const shot = shoot?.frame !== state.shoot?.frame;
  revision = news.revision;
  const stale = state.scene && state.scene !== details.get(state.scene.id)?.scene;
  if (!(starting || shot || stale || scenes.length || undo !== state.undo || redo !== state.redo)) return;
  const arrivals = starting ? [] : scenes.filter(({ id }) => !outlines.has(id));
  scenes.forEach((scene) => outlines.set(scene.id, scene));
  arrivals.forEach((scene) => unseen.add(scene.id));
  if (arrivals.length && !shoot)
    toast(arrivals.length > 1 ? `${arrivals.length} new scenes` : `New scene: ${arrivals[0].name}`);
  $("store").textContent = news.store + (news.readOnly ? " (read-only)" : "");
  Object.assign(state, { undo, redo, shoot }, starting && shoot && { view: "set" });
  arrange();
  if (shot) await open(shoot.scene, { frameId: shoot.frame });
  else if (state.scene) await refresh(state.scene.id);
  else await open(shoot ? undefined : firstId());
}

export async function open(id, overrides = {}) {
  if (id === undefined) return update({ scene: null });
  const scene = await newestDetails(id);
  if (id !== state.scene?.id) {
    Object.assign(state, startingState(scene));
    pin(id);
    unseen.delete(id);
    retryFailures();
    reveal(id);
  }
  show(scene, overrides);
}

async function refresh(id) {
  const scene = await newestDetails(id);
  if (id === state.scene?.id) show(scene);
}

function show(scene, overrides) {
  Object.assign(state, overrides);
  update({ scene, frameId: frameOf(scene, state.frameId)?.id ?? scene.worst });
}

/** A shift that still waits is shown as it was shot; any other scene as training will get it. */
function startingState(scene) {
  const waits = scene.frames.some((frame) => frame.registered && frame.status === "review");
  const view = { view: state.viewBeforeFix ?? state.view, viewBeforeFix: null, registered: !waits };
  return { ...view, frameId: scene.worst, zoom: 1, centre: null, point: null, stroke: null, shownAt: -Infinity };
}

async function newestDetails(id) {
  const entry = detailsOf(id);
  const scene = await entry.request;
  return entry.version === versionOf(id) ? scene : newestDetails(id);
}

const versionOf = (id) => `${outlines.get(id).revision} ${id === state.shoot?.scene && state.shoot.frame}`;

function detailsOf(id) {
  if (details.get(id)?.version !== versionOf(id)) {
    const entry = { version: versionOf(id), request: ask(`scenes/${id}`) };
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
  // During a shoot, the processor belongs to the next frame's verdict.
  if (state.scene.shooting) return want(addressesFor(state), []);
  const ahead = (id) => {
    const scene = id && detailsOf(id).scene;
    return scene ? addressesFor({ ...state, ...startingState(scene), scene }) : [];
  };
  const next = nextId(state.scene.id);
  const otherViews = ["compare", "blink"].flatMap((view) => addressesFor({ ...state, view }));
  want(addressesFor(state), [...ahead(next), ...otherViews, ...ahead(next && nextId(next))]);
}
