// Every key, once: the buttons and the help sheet are made from this table.
import { resizeBrush } from "./viewer/brush.js";
import { decide, dropFrame, fix, stepFrame, stepScene, undo, unpaint } from "./actions.js";
import { $, el } from "./dom.js";
import { state, update } from "./state.js";

const KEY_NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→" };

const view = (name) => ({ run: () => update({ view: name }), on: () => state.view === name });
const toggle = (name) => ({ run: () => update({ [name]: !state[name] }), on: () => state[name] });
const showsPhoto = () => !["edges", "compare"].includes(state.view);
const hasShift = () => !["compare", "mask"].includes(state.view) && state.scene.frames.some((frame) => frame.registered);
const toggleHelp = () => ($("help").open ? $("help").close() : $("help").showModal());

const GROUPS = {
  Decide: {
    accept: { keys: ["a"], label: "Accept", help: "Accept the scene", run: () => decide("accepted") },
    reject: { keys: ["r"], label: "Reject", help: "Reject the scene", run: () => decide("rejected") },
    fix: { keys: ["f"], label: "Fix", help: "Register, mask and check again", run: fix },
    drop: { keys: ["x"], label: "Drop frame", help: "Drop the frame, or restore it", run: dropFrame },
    undo: { keys: ["u"], label: "Undo", help: "Undo the last change", run: undo, applies: () => state.undo },
    tags: { keys: ["t"], label: "Tags", run: () => $("tags").focus() },
    note: { keys: ["w"], label: "Write a note", run: () => $("note").focus() },
  },
  Move: {
    next: { keys: ["n", "j", "ArrowDown"], label: "Next", help: "Next scene", run: () => stepScene(1), repeats: true },
    back: { keys: ["p", "k", "ArrowUp"], label: "Previous scene", run: () => stepScene(-1), repeats: true },
    right: { keys: ["ArrowRight"], label: "Next frame", run: () => stepFrame(1), repeats: true },
    left: { keys: ["ArrowLeft"], label: "Previous frame", run: () => stepFrame(-1), repeats: true },
    search: { keys: ["/"], label: "Search", run: () => $("search").focus() },
    help: { keys: ["?"], label: "Keys", help: "This list", run: toggleHelp },
  },
  Look: {
    frames: { keys: ["1"], label: "Frames", help: "All the frames", ...view("frames") },
    blink: { keys: ["2"], label: "Blink", help: "Blink against a sound frame", ...view("blink") },
    edges: { keys: ["3"], label: "Edges", help: "Edges, over those of the others", ...view("edges") },
    compare: { keys: ["4"], label: "Before / after", help: "Before and after the fix", ...view("compare") },
    mask: { keys: ["5"], label: "Mask", help: "The mask, with a brush", ...view("mask") },
    registered: { keys: ["b"], label: "Registered", help: "Registered, or as shot", ...toggle("registered"), applies: hasShift },
    even: { keys: ["l"], label: "Even light", help: "Even out the light", ...toggle("even"), applies: showsPhoto },
    zoom: { keys: ["z"], label: "Zoom", help: "Zoom in where the loupe is", ...toggle("zoomed") },
  },
  Brush: {
    erase: { keys: ["e"], label: "Erase", help: "Erase (or hold Shift)", ...toggle("erasing") },
    smaller: { keys: ["["], label: "Smaller", run: () => resizeBrush(1 / 1.3), repeats: true },
    larger: { keys: ["]"], label: "Larger", run: () => resizeBrush(1.3), repeats: true },
    unpaint: { keys: ["c"], label: "Reset", help: "Back to the check's mask", run: () => state.view === "mask" && unpaint() },
  },
};
const COMMANDS = Object.assign({}, ...Object.values(GROUPS));

const kbd = (key) => el("kbd", {}, KEY_NAMES[key] ?? key.toUpperCase());

export function button(name) {
  const { keys, label, help, run } = COMMANDS[name];
  return el("button", { name, title: help ?? label, onclick: () => run() }, kbd(keys[0]), el("span", {}, label));
}

export function markButtons() {
  for (const element of document.querySelectorAll("button")) {
    const { on, applies = () => true } = COMMANDS[element.name];
    element.disabled = !applies();
    element.ariaPressed = on ? on() && !element.disabled : null;
  }
}

export function helpSheet() {
  const line = ({ keys, label, help }) => el("p", {}, el("span", {}, ...keys.map(kbd)), help ?? label);
  return Object.entries(GROUPS).map(([title, commands]) =>
    el("section", {}, el("h2", {}, title), ...Object.values(commands).map(line)),
  );
}

export function onKey(event) {
  if (event.target.matches("input, textarea")) return leaveField(event);
  // AltGr, which some layouts need for brackets, arrives as Control and Alt together.
  if (event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && !"[]".includes(event.key))) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const command = Object.values(COMMANDS).find(({ keys }) => keys.includes(key));
  if (!command || ($("help").open && command !== COMMANDS.help)) return;
  event.preventDefault();
  // A key held down must not decide a run of scenes that nobody saw.
  if (!event.repeat || command.repeats) command.run();
}

function leaveField(event) {
  if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
  event.preventDefault();
  event.target.blur();
}
