// What each view shows, as panes: a frame, a caption, and the addresses of pictures to stack.

const HINTS = {
  frames: "Point at a frame to move the loupes. They all show the same spot.",
  blink: "What jumps has moved. Even light hides the change of lighting.",
  edges: "Orange is this frame, blue the others. White edges agree; a coloured fringe is a shift.",
  compare: "Registering should turn the coloured fringes white.",
  mask: "Training skips red (moved) and blue (clipped or transparent).",
};

export const hintFor = (view) => HINTS[view];

/** A mask belongs to the frame as it was shot, so it is painted there. */
const sideOf = ({ view, registered }) => (registered && view !== "mask" ? "after" : "before");

function pane(frame, kinds, side, caption) {
  const layers = kinds.map((kind) => frame.pictures[kind]?.[side]).filter(Boolean);
  const faults = frame.findings.filter(({ holds, fixed }) => holds && !fixed).map(({ flag }) => flag);
  const remarks = frame.dropped ? ["dropped"] : frame.registered && side === "after" ? ["registered"] : faults;
  return { frame, layers, caption: caption ?? [frame.name, ...remarks].join(" · ") };
}

export function stagePanes(shown) {
  const { scene, view, even, blinkOther } = shown;
  const frame = scene.frames.find(({ id }) => id === shown.frameId);
  const side = sideOf(shown);
  const photo = even ? "even" : "photo";
  const mendable = frame.registered || frame.pictures.mask;
  switch (view) {
    case "frames":
      return scene.frames.map((each) => pane(each, [photo, "mask"], side));
    case "blink":
      return [pane(blinkOther ? scene.frames.find(({ id }) => id === frame.partner) : frame, [photo], side)];
    case "edges":
      return [pane(frame, ["edges"], side)];
    case "compare":
      return [
        pane(frame, ["edges"], "before", "Before: as shot"),
        pane(frame, ["edges", "mask"], "after", mendable ? "After: as training gets it" : "After: nothing to fix"),
      ];
    case "mask":
      return [pane(frame, [photo, "ignored", "mask"], side)];
  }
}

export function loupePanes(shown) {
  if (shown.view === "compare") return stagePanes(shown).map((each) => ({ ...each, layers: each.layers.slice(0, 1) }));
  const kind = shown.view === "edges" ? "edges" : shown.even ? "even" : "photo";
  return shown.scene.frames.map((frame) => pane(frame, [kind], sideOf(shown)));
}

export const focusOf = (scene) => scene.frames.find(({ id }) => id === scene.worst).focus;

export function addressesFor(shown) {
  const stage = [false, true].flatMap((blinkOther) => stagePanes({ ...shown, blinkOther }));
  return [...stage.flatMap(({ layers }) => layers), focusOf(shown.scene), ...loupePanes(shown).flatMap(({ layers }) => layers)];
}
