// What the keys do to the store. The page moves on only once the server has said that it is saved.
import { alarm, toast } from "./dom.js";
import { neighbour, outlines, pin } from "./list.js";
import { catchUp, inTurn, open } from "./sync.js";
import { post } from "./api.js";
import { selectedFrame, state, update } from "./state.js";

async function save(action) {
  if (action.scene) pin(action.scene);
  const reply = await post(action).catch((error) => {
    throw new Error(`Not saved. ${error.message}`);
  });
  alarm();
  await catchUp();
  return reply;
}

export const change = (action) => inTurn(() => save(action));

const onScene = (step) => inTurn(() => state.scene && step(state.scene));

async function advance(done) {
  const allSeen = ![...outlines.values()].some((scene) => scene.waiting);
  toast(allSeen ? `${done}. Nothing is left to review.` : done);
  if (neighbour(1)) await open(neighbour(1));
}

/** Save, and move on if that was all the scene was waiting for. */
async function mend(action, done, stillWaiting) {
  const waited = outlines.get(action.scene).waiting;
  await save(action);
  if (outlines.get(action.scene).waiting) toast(stillWaiting);
  else if (waited) await advance(`${done}: ${state.scene.name} is ${state.scene.status}`);
  else toast(done);
}

export const decide = (decision) =>
  onScene(async (scene) => {
    await save({ do: "decide", scene: scene.id, decision, seen: scene.frames.map(({ id }) => id) });
    await advance(`${decision === "accepted" ? "Accepted" : "Rejected"} ${scene.name}`);
  });

export const dropFrame = () =>
  onScene(async (scene) => {
    const { id, name, dropped } = selectedFrame();
    const done = `${dropped ? "Restored" : "Dropped"} ${name}`;
    await mend({ do: dropped ? "restore" : "drop", scene: scene.id, frame: id }, done, done);
  });

export const fix = () =>
  onScene(async (scene) => {
    toast(`Fixing ${scene.name}…`, { lasting: true });
    update({ registered: true });
    const done = scene.frames.some((frame) => frame.registered || frame.pictures.mask) ? "Fixed" : "Checked again";
    await mend({ do: "fix", scene: scene.id }, done, "The fix was not enough: see what is still flagged");
  });

export const undo = () =>
  inTurn(async () => {
    const { undone, scene } = await save({ do: "undo" });
    toast(undone ? `Undid: ${undone}` : "Nothing to undo");
    if (outlines.has(scene)) await open(scene);
  });

export const unpaint = () => onScene((scene) => save({ do: "unpaint", scene: scene.id, frame: state.frameId }));

export const stepScene = (step) =>
  inTurn(() => {
    alarm();
    return neighbour(step) && open(neighbour(step));
  });

export const stepFrame = (step) =>
  onScene(({ frames }) => update({ frameId: frames.at((frames.indexOf(selectedFrame()) + step) % frames.length).id }));
