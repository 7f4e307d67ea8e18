// What each view shows, as panes: a frame, a caption, and the addresses of pictures to stack.
import { percent } from "../dom.js";
import { frameOf, state } from "../state.js";
import { loaded } from "./loader.js";

const LOUPE_SCALE = 6;
const MOST_FULL_NAMES = 4;
const NEEDS_TWO = "This needs two frames that are not rejected.";

const HINTS = {
  frames: "Point at a frame to move the loupes below. They all show the same spot.",
  blink: "Whatever jumps has moved. Even light hides the change of lighting.",
  edges: "Orange is this frame and blue is the others. White edges agree, and a coloured fringe is a shift.",
  compare: "A fix turns coloured fringes white, and covers what moved in red.",
  mask: "Drag to paint. Training skips red (moved or painted) and blue (clipped or transparent).",
  reflectance: "The scene's own colours, with the light taken out. It is worked out from all the frames.",
  set: "Red is clipped. Point at the frame to check its focus in the loupe.",
};
const LAMP_ADVICE = {
  left: "Put the next lamp on the left, as seen from the camera.",
  right: "Put the next lamp on the right, as seen from the camera.",
  front: "Put the next lamp in front, close to the camera.",
};

export function hintFor({ scene, view }) {
  const coverage = view === "set" && coverageOf(scene);
  return coverage ? `${HINTS.set} ${LAMP_ADVICE[coverage.side]}` : HINTS[view];
}

const coverageOf = (scene) => loaded(scene.pictures?.["next-lamp"]);

/** A mask belongs to the frame as it was shot, so it is painted there. */
const showsRegistered = ({ view, registered }, frame) =>
  frame.registered && view !== "mask" && (registered || view === "reflectance");

const layersOf = (frame, kinds, registered) =>
  kinds.filter((kind) => frame.pictures[kind]).map((kind) => frame.pictures[kind] + (registered ? frame.warp : ""));

function framePane(shown, frame, kinds, name = frame.name) {
  const registered = showsRegistered(shown, frame);
  const faults = frame.findings.filter(({ holds, fixed }) => holds && !fixed).map(({ flag }) => flag);
  const remarks = frame.dropped ? ["dropped"] : registered ? ["registered"] : faults;
  return { frame, layers: layersOf(frame, kinds, registered), caption: [name, ...remarks].join(" · ") };
}

function scenePane(scene, kind, caption, waiting) {
  const layers = scene.pictures ? [scene.pictures[kind]] : [];
  return { subject: `${kind} ${scene.id}`, layers, caption, waiting: scene.pictures ? waiting : NEEDS_TWO };
}

const reflectancePane = (scene) => scenePane(scene, "reflectance", "Reflectance", "Working out the reflectance…");

function shadowPane(scene) {
  const coverage = coverageOf(scene);
  const caption = coverage ? `Violet: in shadow in every frame (${percent(coverage.shadow)})` : "Shadows";
  return { ...scenePane(scene, "shadows", caption, "Finding the shadows…"), lamp: coverage?.side };
}

function comparePanes(frame) {
  const shift = frame.shift ? `, ${frame.shift.toFixed(1)} px off` : "";
  const changed = frame.registered || frame.pictures.mask;
  const after = frame.fixable
    ? "After: what Fix would give"
    : changed
      ? "After: as training gets it"
      : "After: unchanged";
  return [
    { frame, layers: layersOf(frame, ["edges"], false), caption: `Before: ${frame.name} as shot${shift}` },
    {
      frame,
      layers: layersOf(frame, ["edges", "mask"], frame.registered || (frame.fixable && frame.shift)),
      caption: after,
    },
  ];
}

export function stagePanes(shown) {
  const { scene, view, even, blinkOther, zoom } = shown;
  const frame = frameOf(scene, shown.frameId);
  const photo = even ? "even" : "photo";
  switch (view) {
    case "frames": {
      const names = scene.frames.length > MOST_FULL_NAMES ? shortNames(scene) : [];
      return scene.frames.map((each, index) => framePane(shown, each, [photo, "mask"], names[index]));
    }
    case "blink":
      return [framePane(shown, blinkOther ? frameOf(scene, frame.partner) : frame, [photo])];
    case "edges":
      return [framePane(shown, frame, ["edges"])];
    case "compare":
      return comparePanes(frame);
    case "mask":
      return [framePane(shown, frame, [photo, "ignored", "mask"])];
    case "reflectance":
      return [reflectancePane(scene)];
    case "set": {
      const sharpest = zoom > 1 && loaded(frame.pictures.original) ? "original" : "exposure";
      const newest = framePane({ ...shown, registered: false }, frame, [sharpest, "clipping"]);
      return scene.pictures ? [newest, shadowPane(scene)] : [newest];
    }
  }
}

export function loupePanes(shown) {
  const { scene, view, even } = shown;
  const frame = frameOf(scene, shown.frameId);
  if (view === "compare")
    return comparePanes(frame).map((pane, index) => ({
      ...pane,
      layers: pane.layers.slice(0, 1),
      caption: ["Before", "After"][index],
    }));
  if (view === "set") {
    const caption = `The original's pixels, at ${100 * originalZoom(scene)}%`;
    return [
      {
        frame,
        subject: `original ${frame.id}`,
        layers: [frame.pictures.original],
        caption,
        waiting: "Reading the original…",
      },
    ];
  }
  const kind = view === "edges" ? "edges" : even && view !== "reflectance" ? "even" : "photo";
  const names = shortNames(scene);
  const panes = scene.frames.map((each, index) => ({ ...framePane(shown, each, [kind]), caption: names[index] }));
  return view === "reflectance" ? [{ ...reflectancePane(scene), waiting: "" }, ...panes] : panes;
}

/** For small panes: the frames' names without the words that they all begin or end with. */
function shortNames(scene) {
  const names = scene.frames.map(({ name }) => name);
  const words = names.map((name) => name.split(/(?<=[_ .-])|(?=[_ .-])/));
  const allShare = (index) => words.every((each) => each.length > 1 && each.at(index) === words[0].at(index));
  while (allShare(0)) words.forEach((each) => each.shift());
  while (allShare(-1)) words.forEach((each) => each.pop());
  return names.length > 1 ? words.map((each) => each.join("")) : names;
}

const originalsPerPixel = (scene) => scene.frames[0].size[0] / scene.workingSize[0];

/** A small original is enlarged further, by a whole number so that its pixels stay square. */
const originalZoom = (scene) => Math.ceil(3 / originalsPerPixel(scene));

export const loupeScale = ({ scene, view }) =>
  view === "set" ? originalZoom(scene) * originalsPerPixel(scene) : LOUPE_SCALE;

const spotOf = (scene) => frameOf(scene, scene.worst).pictures.spot;

export const loupePoint = () => state.point ?? loaded(spotOf(state.scene));

export function addressesFor(shown) {
  const { scene, view, frameId } = shown;
  const layers = (panes) => panes.flatMap((pane) => pane.layers);
  const stage = [false, true].flatMap((blinkOther) => layers(stagePanes({ ...shown, blinkOther })));
  if (view !== "set") return [...stage, spotOf(scene), ...layers(loupePanes(shown))];
  const { histogram, original } = frameOf(scene, frameId).pictures;
  return [...stage, histogram, spotOf(scene), scene.pictures?.["next-lamp"], original].filter(Boolean);
}
