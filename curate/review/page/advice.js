// What to do about the open scene: a sentence, and the button that leads.
import { counted } from "./dom.js";
import { frameOf } from "./state.js";

const REMEDIES = { fix: "Fix (F)", drop: "Drop frame (X)", reject: "Reject (R)" };

const remedyOf = (frame) => frame.status === "review" && frame.findings.find(({ remedy }) => remedy)?.remedy;

export const remedyText = (scene, frame, { remedy }) =>
  remedy && frame.status === "review" && `Remedy: ${scene.shooting ? "retake, in the terminal" : REMEDIES[remedy]}`;

/** Those that no fix can make fit for training. */
export const spoiledFrames = (scene) => scene.frames.filter((frame) => ["drop", "reject"].includes(remedyOf(frame)));

/** Gives `text`, and either the command to `lead` with or another frame to `show` first. */
export function advise({ scene, frameId }) {
  const selected = frameOf(scene, frameId);
  const flagged = [selected, ...scene.frames].find(remedyOf);
  if (scene.shooting) return { text: "This scene is being shot. Shoot, retake and keep frames in the terminal." };
  if (scene.decided && scene.status === "rejected") return { lead: "next", text: "Training leaves this scene out." };
  if (scene.unchecked) return { lead: "fix", text: "This scene has not been checked. Check it first." };
  if (scene.tooFew)
    return { lead: "reject", text: "Training needs two frames. Reject the scene, or restore a dropped frame." };
  if (flagged) return remedyAdvice(flagged, selected);
  const kept = counted(scene.frames.filter(({ status }) => status === "accepted").length, "frame");
  const slight = scene.frames.some(({ fixable, flags }) => fixable && !flags.length)
    ? " If you can see a shift, Fix registers it."
    : "";
  return { lead: "next", text: `Nothing needs doing: training gets ${kept} of this scene.${slight}` };
}

function remedyAdvice(frame, selected) {
  switch (remedyOf(frame)) {
    case "fix": {
      const cures = { shifted: "aligns it with the others", "moved-object": "masks what moved" };
      const what = frame.flags
        .map((flag) => cures[flag])
        .filter(Boolean)
        .join(" and ");
      return { lead: "fix", text: `${frame.name} can be kept. Fix ${what}, and checks again.` };
    }
    case "drop":
      return {
        ...(frame === selected ? { lead: "drop" } : { show: frame }),
        text: `${frame.name} cannot be fixed. Drop it, and training can use the other frames.`,
      };
    default:
      return { lead: "reject", text: "Fewer than two frames can be used, so reject the scene." };
  }
}
