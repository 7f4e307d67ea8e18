// The list of scenes: worst first, filtered, and drawn only where it is visible.
import { $, counted, dot, el } from "./dom.js";
import { state } from "./state.js";

const ROW_HEIGHT = 48;
const STATUSES = ["review", "unchecked", "accepted", "rejected"];

const isUnchecked = (scene) => scene.status === "unchecked";
const needsPerson = (scene) => scene.waiting || isUnchecked(scene);

const FILTERS = {
  All: () => true,
  "To review": (scene) => scene.waiting,
  Unchecked: isUnchecked,
  Accepted: (scene) => scene.status === "accepted",
  Rejected: (scene) => scene.status === "rejected",
  Virtual: (scene) => scene.virtual,
  Train: (scene) => scene.split === "train",
  Validation: (scene) => scene.split === "validation",
};

export const outlines = new Map();
export const unseen = new Set();
// A scene that has been open keeps its place, whoever decides it, so that the list does not jump.
const pinned = new Map();
let order = [];

export function pin(id) {
  if (!pinned.has(id)) pinned.set(id, outlines.get(id));
}

export const unpinAll = () => pinned.clear();

export const firstId = () => order[0]?.id;

/** The id `step` rows from a scene. From one that the filters hide, the top comes next. */
export const rowBeside = (id, step) => order[rowOf(id) + step]?.id;

/** From a scene that needed a person, or from the last row: the next that still does, going round. Else the next row. */
export function nextId(id) {
  const [row, below] = [rowOf(id), rowBeside(id, 1)];
  if (below && !needsPerson(pinned.get(id) ?? outlines.get(id))) return below;
  const others = [...order.slice(row + 1), ...order.slice(0, Math.max(row, 0))];
  return others.find((scene) => needsPerson(outlines.get(scene.id)))?.id ?? below;
}

const rowOf = (id) => order.findIndex((scene) => scene.id === id);

export function tally() {
  const scenes = [...outlines.values()];
  return { waiting: scenes.filter((scene) => scene.waiting).length, unchecked: scenes.filter(isUnchecked).length };
}

export function arrange() {
  const scenes = [...outlines.values()];
  drawSummary(scenes);
  const rank = (scene) => (scene.waiting ? 0 : STATUSES.indexOf(scene.status));
  order = scenes
    .map((scene) => pinned.get(scene.id) ?? scene)
    .filter(filter())
    .sort((a, b) => rank(a) - rank(b) || b.severity - a.severity || b.id - a.id);
  drawRows();
}

function filter() {
  const hasStatus = FILTERS[$("status-filter").value];
  const flag = $("flag-filter").value;
  const words = $("search").value.normalize().toLowerCase().split(/\s+/).filter(Boolean);
  const mentions = (scene, word) => [scene.name, scene.note, ...scene.tags].join("\n").toLowerCase().includes(word);
  return (scene) =>
    hasStatus(scene) && (!flag || scene.flags.includes(flag)) && words.every((word) => mentions(scene, word));
}

function drawSummary(scenes) {
  const bars = ["accepted", "rejected", "review", "unchecked"].map((status) => {
    const count = scenes.filter((scene) => scene.status === status).length;
    const bar = el("div", { className: status, title: `${count} ${status}`, hidden: !count });
    bar.style.flex = count;
    return bar;
  });
  $("progress").replaceChildren(...bars);
  const { waiting, unchecked } = tally();
  $("waiting").textContent =
    `${waiting.toLocaleString()} to review` + (unchecked ? `\n${unchecked.toLocaleString()} unchecked` : "");
  $("status-filter").options[0].text = `All ${scenes.length.toLocaleString()}`;
  offerFlags([...new Set(scenes.flatMap((scene) => scene.flags))].sort());
}

export function offerFlags(flags) {
  const offered = new Set([...$("flag-filter").options].map((option) => option.value));
  $("flag-filter").append(...flags.filter((flag) => !offered.has(flag)).map((flag) => new Option(flag)));
}

export function drawRows() {
  $("rows").style.height = `${order.length * ROW_HEIGHT}px`;
  const first = Math.floor($("list").scrollTop / ROW_HEIGHT);
  const visible = order.slice(first, first + Math.ceil($("list").clientHeight / ROW_HEIGHT) + 1);
  $("rows").replaceChildren(...visible.map(({ id }, offset) => row(outlines.get(id), first + offset)));
}

function row(scene, position) {
  const remarks = scene.flags.length
    ? scene.flags
    : [isUnchecked(scene) ? "not checked yet" : counted(scene.frames, "frame")];
  const element = el(
    "div",
    { className: `row ${scene.status}`, role: "option", ariaSelected: scene.id === state.scene?.id },
    dot(scene.waiting ? "review" : scene.status),
    el(
      "div",
      {},
      el("div", { className: "clip name" }, scene.name),
      el("div", { className: "clip faint" }, [...remarks, ...(scene.virtual ? ["virtual"] : [])].join(" · ")),
    ),
    unseen.has(scene.id) && el("span", { className: "new" }, "new"),
  );
  element.dataset.id = scene.id;
  element.style.top = `${position * ROW_HEIGHT}px`;
  return element;
}

/** Scroll just enough to show a scene's row and those beside it. */
export function reveal(id) {
  const top = rowOf(id) * ROW_HEIGHT;
  const { scrollTop, clientHeight } = $("list");
  $("list").scrollTop = Math.min(top - ROW_HEIGHT, Math.max(scrollTop, top + 3 * ROW_HEIGHT - clientHeight));
}

$("status-filter").append(...Object.keys(FILTERS).map((name) => new Option(name, name)));
$("flag-filter").append(new Option("Any flag", ""));
$("list").addEventListener("scroll", drawRows);
