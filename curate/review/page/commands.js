// Every key, once: the buttons and the help sheet are made from this table.
import {
  accept,
  dropFrame,
  fix,
  goTo,
  redo,
  reject,
  sayStillShooting,
  stepFrame,
  stepRow,
  undo,
  unpaint,
} from "./actions.js";
import { advise } from "./advice.js";
import { $, el } from "./dom.js";
import { nextId } from "./list.js";
import { selectedFrame, state, update } from "./state.js";
import { resizeBrush } from "./viewer/brush.js";
import { toggleZoom } from "./viewer/zoom.js";

const KEY_NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→" };
// What the terminal asks for during a shoot: shoot, retake, keep and stop.
const SHOOT_KEYS = ["Enter", " ", "r", "k", "s"];

const view = (name) => ({ run: () => update({ view: name, viewBeforeFix: null }), on: () => state.view === name });
const toggle = (name) => ({ run: () => update({ [name]: !state[name] }), on: () => state[name] });
const viewIs = (...names) => names.includes(state.view);
const anyFrame = (test) => state.scene.frames.some(test);
const canDecide = () => !state.scene.shooting;
const toggleHelp = () => ($("help").open ? $("help").close() : $("help").showModal());

// A label may be a function of the open scene. `enabled` greys a button out, `on` shows it as pressed,
// `repeats` lets its key be held down, and `anywhere` lets it run with no scene open.
const GROUPS = {
  Decide: {
    accept: {
      keys: ["a"],
      label: () => (canDecide() && anyFrame(({ status }) => status === "review") ? "Accept anyway" : "Accept"),
      help: "Accept the scene",
      run: accept,
      enabled: () => canDecide() && !state.scene.tooFew,
    },
    reject: { keys: ["r"], label: "Reject", help: "Reject the scene", run: reject, enabled: canDecide },
    fix: {
      keys: ["f"],
      label: () => (state.scene.unchecked ? "Check" : "Fix"),
      help: "Fix shifts and moved objects, or check an unchecked scene",
      run: fix,
      enabled: () => canDecide() && (state.scene.unchecked || anyFrame(({ fixable }) => fixable)),
    },
    drop: {
      keys: ["x"],
      label: () => (selectedFrame().dropped ? "Restore frame" : "Drop frame"),
      help: "Drop the selected frame, or restore it",
      run: dropFrame,
      enabled: canDecide,
    },
    undo: { keys: ["u", "Ctrl+z"], label: "Undo", run: undo, enabled: () => state.undo, anywhere: true },
    redo: {
      keys: ["y", "Ctrl+y", "Ctrl+Shift+z"],
      label: "Redo",
      run: redo,
      enabled: () => state.redo,
      anywhere: true,
    },
    tags: { keys: ["t"], label: "Edit the tags", run: () => $("tags").focus() },
    note: { keys: ["w"], label: "Write a note", run: () => $("note").focus() },
  },
  Move: {
    next: { keys: ["n"], label: "Next", help: "Next scene that needs you", run: () => goTo(nextId), repeats: true },
    down: { keys: ["j", "ArrowDown"], label: "Next row of the list", run: () => stepRow(1), repeats: true },
    up: { keys: ["p", "k", "ArrowUp"], label: "Previous row of the list", run: () => stepRow(-1), repeats: true },
    right: { keys: ["ArrowRight"], label: "Next frame", run: () => stepFrame(1), repeats: true },
    left: { keys: ["ArrowLeft"], label: "Previous frame", run: () => stepFrame(-1), repeats: true },
    search: { keys: ["/"], label: "Search", run: () => $("search").focus(), anywhere: true },
    help: { keys: ["?"], label: "Keys", help: "This list", run: toggleHelp, anywhere: true },
  },
  Look: {
    frames: { keys: ["1"], label: "Frames", help: "All the frames", ...view("frames") },
    blink: { keys: ["2"], label: "Blink", help: "Alternate with a good frame", ...view("blink") },
    edges: { keys: ["3"], label: "Edges", help: "Its edges over those of the others", ...view("edges") },
    compare: { keys: ["4"], label: "Before / after", help: "Before and after the fix", ...view("compare") },
    mask: { keys: ["5"], label: "Mask", help: "The mask, with a brush", ...view("mask") },
    reflectance: { keys: ["6"], label: "Reflectance", help: "The scene without its lighting", ...view("reflectance") },
    set: { keys: ["7"], label: "On set", help: "Exposure, focus and shadows", ...view("set") },
    registered: {
      keys: ["b"],
      label: "Registered",
      help: "Registered, or as shot",
      ...toggle("registered"),
      enabled: () => viewIs("frames", "blink", "edges") && anyFrame(({ registered }) => registered),
    },
    even: {
      keys: ["l"],
      label: "Even light",
      help: "Even out the light",
      ...toggle("even"),
      enabled: () => viewIs("frames", "blink", "mask"),
    },
    zoom: {
      keys: ["z"],
      label: "Zoom",
      help: "Zoom in or out. The wheel zooms too, and dragging pans",
      run: toggleZoom,
      on: () => state.zoom > 1,
    },
  },
  Brush: {
    erase: { keys: ["e"], label: "Erase", help: "Erase (or hold Shift)", ...toggle("erasing") },
    smaller: { keys: ["["], label: "Smaller", run: () => resizeBrush(1 / 1.3), repeats: true },
    larger: { keys: ["]"], label: "Larger", run: () => resizeBrush(1.3), repeats: true },
    unpaint: {
      keys: ["c"],
      label: "Reset",
      help: "Go back to the check's mask",
      run: (press) => viewIs("mask") && unpaint(press),
    },
  },
};
const COMMANDS = Object.assign({}, ...Object.values(GROUPS));

const run = (command, press) => (state.scene || command.anywhere) && command.run(press);
const kbd = (key) => el("kbd", {}, KEY_NAMES[key] ?? key.replace(/.$/, (last) => last.toUpperCase()));

export function button(name) {
  const command = COMMANDS[name];
  const { keys, label, help } = command;
  // The second click of a double click would land on the next scene.
  const onclick = (click) => (click.detail > 1 && [accept, reject].includes(command.run)) || run(command, click);
  return el(
    "button",
    { name, title: help ?? label, onclick },
    kbd(keys[0]),
    el("span", {}, typeof label === "string" && label),
  );
}

export function drawButtons() {
  const { lead } = advise(state);
  for (const element of document.querySelectorAll("button[name]")) {
    const { label, on, enabled = () => true } = COMMANDS[element.name];
    const text = typeof label === "string" ? label : label();
    if (element.lastChild.textContent !== text) element.lastChild.textContent = text;
    element.disabled = !enabled();
    element.ariaPressed = on ? on() && !element.disabled : null;
    element.classList.toggle("lead", element.name === lead);
    if (["undo", "redo"].includes(element.name)) element.title = `${text}: ${state[element.name] ?? "nothing"}`;
  }
}

export function helpSheet() {
  const line = ({ keys, label, help }) => el("p", {}, el("span", {}, ...keys.map(kbd)), help ?? label);
  return Object.entries(GROUPS).map(([title, commands]) =>
    el("section", {}, el("h2", {}, title), ...Object.values(commands).map(line)),
  );
}

export function onKey(event) {
  if (event.target.matches("input, textarea, select")) return leaveField(event);
  if (state.scene?.shooting && event.target === document.body && SHOOT_KEYS.includes(keyOf(event)))
    return sayStillShooting();
  // A key held down, Enter on a button included, must not decide a run of scenes that nobody saw.
  if (event.repeat && event.key === "Enter") return event.preventDefault();
  const command = Object.values(COMMANDS).find(({ keys }) => keys.includes(keyOf(event)));
  if (!command || ($("help").open && command !== COMMANDS.help)) return;
  event.preventDefault();
  if (!event.repeat || command.repeats) run(command, event);
}

function keyOf({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  // Some layouts need Alt or AltGr, which arrives as Control and Alt together, for the brackets.
  if (altKey) return "[]".includes(key) ? key : null;
  const plain = key.length === 1 ? key.toLowerCase() : key;
  return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${plain}` : plain;
}

function leaveField(event) {
  if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
  event.preventDefault();
  event.target.blur();
}
