// The large panes, and the row of loupes under them.
import { $ } from "../dom.js";
import { state, update } from "../state.js";
import { paintBrush } from "./brush.js";
import { attachGestures } from "./gestures.js";
import { drawHistogram } from "./histogram.js";
import { hasFailed } from "./loader.js";
import { Pane } from "./pane.js";
import { loupePanes, loupePoint, loupeScale, stagePanes } from "./views.js";
import { placeOnStage } from "./zoom.js";

const GAP = 6;
const BLINK_MS = 350;

const stage = [];
const loupes = [];
let repaint = 0;

export function drawStage() {
  $("histogram").hidden = state.view !== "set";
  $("strip").classList.toggle("tall", state.view === "set");
  fill($("stage"), stage, stagePanes(state), stagePane);
  fill($("loupes"), loupes, loupePanes(state), selectingPane);
  layOut();
  $("loupes").querySelector(".selected")?.scrollIntoView({ block: "nearest", container: "nearest" });
  paint();
}

export function paintSoon() {
  cancelAnimationFrame(repaint);
  repaint = requestAnimationFrame(paint);
}

function fill(parent, panes, contents, make) {
  while (panes.length > contents.length) panes.pop().element.remove();
  while (panes.length < contents.length) {
    panes.push(make());
    parent.append(panes.at(-1).element);
  }
  const choosing = new Set(contents.map(({ frame }) => frame).filter(Boolean)).size > 1;
  contents.forEach((content, index) => panes[index].show(content, choosing && content.frame?.id === state.frameId));
}

function selectingPane() {
  const pane = new Pane();
  pane.canvas.onclick = () => {
    if (pane.frame && (state.view === "frames" || loupes.includes(pane))) update({ frameId: pane.frame.id });
  };
  return pane;
}

function stagePane() {
  const pane = selectingPane();
  attachGestures(pane);
  return pane;
}

/** Take the number of columns that shows the pictures largest. One picture gets the whole stage, to zoom into. */
function layOut() {
  const [width, height] = state.scene.workingSize;
  const { clientWidth, clientHeight } = $("stage");
  const grids = stage.map((_, index) => {
    const [columns, rows] = [index + 1, Math.ceil(stage.length / (index + 1))];
    const cell = [(clientWidth + GAP) / columns - GAP, (clientHeight + GAP) / rows - GAP];
    return { columns, cell, scale: Math.min(cell[0] / width, cell[1] / height) };
  });
  const { columns, cell, scale } = grids.reduce((best, grid) => (grid.scale > best.scale ? grid : best));
  const [across, down] = (stage.length === 1 ? cell : [width * scale, height * scale]).map(Math.floor);
  $("stage").style.gridTemplateColumns = `repeat(${columns}, ${across}px)`;
  $("stage").style.gridAutoRows = `${down}px`;
}

function paint() {
  if (!state.scene) return;
  const [point, scale] = [loupePoint(), loupeScale(state)];
  for (const pane of stage) {
    if (!pane.paint(placeOnStage(pane.canvas)) || !point) continue;
    if (state.view === "mask") paintBrush(pane);
    else if (pane.scale < scale) pane.outline(loupeField(point, scale));
  }
  for (const pane of loupes) {
    const { clientWidth, clientHeight } = pane.canvas;
    if (!point) pane.context.reset();
    else if (
      pane.paint({
        scale,
        x: Math.round(clientWidth / 2 - point[0] * scale),
        y: Math.round(clientHeight / 2 - point[1] * scale),
      })
    ) {
      pane.outline(crosshair(point));
    }
  }
  if (state.view === "set") drawHistogram();
  const isOver = ({ drawn, layers }) => drawn || !layers.length || layers.some(hasFailed);
  if (state.shownAt === Infinity && stage.some(isOver)) state.shownAt = performance.now();
}

function loupeField([x, y], scale) {
  const [width, height] = [loupes[0].canvas.clientWidth, loupes[0].canvas.clientHeight].map((side) => side / scale);
  return new Path2D(`M${x - width / 2} ${y - height / 2}h${width}v${height}h${-width}z`);
}

const crosshair = ([x, y]) => new Path2D(`M${x - 4} ${y}h3m2 0h3M${x} ${y - 4}v3m0 2v3`);

setInterval(() => {
  if (state.view !== "blink" || !state.scene) return;
  state.blinkOther = !state.blinkOther;
  fill($("stage"), stage, stagePanes(state), stagePane);
  paint();
}, BLINK_MS);
