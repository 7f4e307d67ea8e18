// What the keys do. The page moves on only once the server has said that the change is saved.
import { advise, spoiledFrames } from "./advice.js";
import { post } from "./api.js";
import { $, alarm, counted, toast } from "./dom.js";
import { nextId, outlines, rowBeside, tally } from "./list.js";
import { frameOf, selectedFrame, state, update } from "./state.js";
import { catchUp, open } from "./sync.js";

// Nobody judges a scene in less time, so a press that comes sooner was meant for the scene before.
const GLANCE_MS = 350;

let turn = Promise.resolve();
let pending = 0;
let warnedAbout = null; // the scene, as it then stood, for which Accept has asked to be pressed again

/** Steps run one after another, and the page says so while one is waiting. */
export function inTurn(step, label = "Waiting for the server…") {
  pending += 1;
  $("busy").hidden = false;
  turn = turn
    .then(() => {
      $("busy").textContent = label;
      return step();
    })
    .catch((error) => alarm(error.message))
    .finally(() => ($("busy").hidden = --pending === 0));
  return turn;
}

export const sayStillShooting = () => toast("This scene is still being shot. Answer in the terminal.");

/** A step belongs to the scene and frame that were on screen at the press. If the page has moved on, it is ignored. */
function onScene(press, step, label) {
  const { scene, frameId } = state;
  const wasSeen = () => state.scene?.id === scene.id && press.timeStamp - state.shownAt >= GLANCE_MS;
  if (scene.shooting) return sayStillShooting();
  return inTurn(
    () => (wasSeen() ? step(scene, frameId) : toast("The extra press was ignored.", { below: true })),
    label,
  );
}

export async function save(action) {
  const reply = await post(action).catch((error) => {
    throw new Error(`Not saved. ${error.message}`);
  });
  alarm();
  await catchUp();
  return reply;
}

function whatIsLeft() {
  const { waiting, unchecked } = tally();
  if (waiting) return "";
  return unchecked
    ? `${counted(unchecked, "scene")} still ${unchecked === 1 ? "needs" : "need"} checking.`
    : "Nothing is left to review.";
}

async function decide({ id, name, frames }, decision) {
  await save({ do: "decide", scene: id, decision, seen: frames.map((frame) => frame.id) });
  toast(`${decision === "accepted" ? "Accepted" : "Rejected"} ${name}. ${whatIsLeft()}`);
  const typing = document.activeElement.matches("aside input, aside textarea");
  if (nextId(id) && !typing) await open(nextId(id), { shownAt: Infinity });
}

export const reject = (press) => onScene(press, (scene) => decide(scene, "rejected"));

export const accept = (press) =>
  onScene(press, async (scene) => {
    if (state.scene.unchecked) await save({ do: "check", scene: scene.id });
    if (state.scene.tooFew) return toast(advise(state).text);
    const spoiled = spoiledFrames(state.scene);
    if (!spoiled.length || warnedAbout === state.scene) return decide(scene, "accepted");
    warnedAbout = state.scene;
    const [{ id, name, flags }] = spoiled;
    update({ frameId: id, shownAt: performance.now() });
    toast(`Not accepted yet: ${name} (${flags.join(", ")}) would go to training. Accept again if you mean that.`);
  });

/** Fixing and dropping stay on the scene, so that their result can be seen. */
function sayOutcome(done) {
  const { id, name, status } = state.scene;
  const outcome = outlines.get(id).waiting ? `${name} still needs review.` : `${name} is ${status}. ${whatIsLeft()}`;
  toast(`${done}: ${outcome}`);
}

export const dropFrame = (press) =>
  onScene(press, async (scene, frameId) => {
    const { name, dropped } = frameOf(state.scene, frameId);
    await save({ do: dropped ? "restore" : "drop", scene: scene.id, frame: frameId });
    sayOutcome(`${dropped ? "Restored" : "Dropped"} ${name}`);
  });

export function fix(press) {
  const [step, doing] = state.scene.unchecked ? [check, "Checking"] : [fixAndCompare, "Fixing"];
  return onScene(press, step, `${doing} ${state.scene.name}…`);
}

async function check({ id }) {
  await save({ do: "check", scene: id });
  update({ frameId: state.scene.worst });
  sayOutcome("Checked");
}

async function fixAndCompare({ id }, frameId) {
  const fixable = state.scene.frames.filter((frame) => frame.fixable).map((frame) => frame.id);
  if (!fixable.length) return toast(`There is nothing that Fix can correct. ${advise(state).text}`);
  await save({ do: "fix", scene: id });
  const failed = fixable.find((id) => frameOf(state.scene, id).status === "review");
  const fixed = fixable.includes(frameId) ? frameId : fixable[0];
  update({
    frameId: failed ?? fixed,
    registered: true,
    view: "compare",
    viewBeforeFix: state.viewBeforeFix ?? state.view,
  });
  sayOutcome(failed ? "The fix was not enough" : "Fixed");
}

export const unpaint = (press) => onScene(press, (scene, frame) => save({ do: "unpaint", scene: scene.id, frame }));

const throughHistory = (verb, done) => () =>
  inTurn(async () => {
    const { label, scene } = await save({ do: verb });
    toast(label ? `${done}: ${label}` : `There is nothing to ${verb}.`);
    if (outlines.has(scene)) await open(scene);
  });

export const undo = throughHistory("undo", "Undid");
export const redo = throughHistory("redo", "Redid");

/** `choose` gives the id of the scene to open, from that of the open one. */
export const goTo = (choose) =>
  inTurn(() => {
    alarm();
    const id = choose(state.scene?.id);
    return id ? open(id) : toast("There are no more scenes in that direction.");
  });

export const stepRow = (step) => goTo((id) => rowBeside(id, step));

export function stepFrame(step) {
  const { frames } = state.scene;
  update({ frameId: frames.at((frames.indexOf(selectedFrame()) + step) % frames.length).id });
}
