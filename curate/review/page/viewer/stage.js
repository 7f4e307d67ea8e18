// The large view and the row of loupes under it.
import { attachBrush, paintBrush } from "./brush.js";
import { $ } from "../dom.js";
import { loaded } from "./loader.js";
import { Pane } from "./pane.js";
import { state, update } from "../state.js";
import { focusOf, loupePanes, stagePanes } from "./views.js";

const LOUPE_SCALE = 6;
const ZOOM = 4;
const GAP = 6;
const BLINK_MS = 350;

const stage = [];
const loupes = [];
let repaint = 0;
let zoomCentre = null;

const loupePoint = () => state.point ?? loaded(focusOf(state.scene));

export function drawStage() {
  if (!state.scene) return;
  fill($("stage"), stage, stagePanes(state), stagePane);
  fill($("loupes"), loupes, loupePanes(state), selectingPane);
  layOut();
  loupes.find((pane) => pane.frame.id === state.frameId).element.scrollIntoView({ block: "nearest" });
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
  const choosing = new Set(contents.map(({ frame }) => frame.id)).size > 1;
  contents.forEach((content, index) => panes[index].show(content, choosing && content.frame.id === state.frameId));
}

function selectingPane() {
  const pane = new Pane();
  pane.canvas.onclick = () => {
    if (state.view === "frames" || loupes.includes(pane)) update({ frameId: pane.frame.id });
  };
  return pane;
}

function stagePane() {
  const pane = selectingPane();
  pane.canvas.addEventListener("pointermove", (event) => pane.picture && update({ point: pointUnder(pane, event) }, "pixels"));
  attachBrush(pane);
  return pane;
}

/** While the picture pans, the pane as a whole stands for the picture as a whole. */
function pointUnder(pane, event) {
  if (!state.zoomed || state.view === "mask") return pane.pointAt(event);
  const { canvas, picture } = pane;
  return [(event.offsetX / canvas.clientWidth) * picture.width, (event.offsetY / canvas.clientHeight) * picture.height];
}

/** The number of columns that shows the pictures largest. */
function layOut() {
  const [width, height] = state.scene.frames[0].size;
  const { clientWidth, clientHeight } = $("stage");
  const grids = stage.map((_, index) => {
    const [columns, rows] = [index + 1, Math.ceil(stage.length / (index + 1))];
    const cell = [(clientWidth + GAP) / columns - GAP, (clientHeight + GAP) / rows - GAP];
    return { columns, cell, scale: Math.min(cell[0] / width, cell[1] / height) };
  });
  const { columns, cell, scale } = grids.reduce((best, grid) => (grid.scale > best.scale ? grid : best));
  const [across, down] = (state.zoomed ? cell : [width * scale, height * scale]).map(Math.floor);
  $("stage").style.gridTemplateColumns = `repeat(${columns}, ${across}px)`;
  $("stage").style.gridAutoRows = `${down}px`;
}

/** Zoomed, the picture pans with the pointer, except under the brush, which needs it still. */
function onStage(picture, box) {
  const scale = Math.min(box.width / picture.width, box.height / picture.height) * (state.zoomed ? ZOOM : 1);
  const [x, y] = zoomCentre ?? [picture.width / 2, picture.height / 2];
  const offset = (at, side, room) => (side * scale > room ? (at / side) * (room - side * scale) : (room - side * scale) / 2);
  return { scale, x: offset(x, picture.width, box.width), y: offset(y, picture.height, box.height) };
}

function paint() {
  if (!state.scene) return;
  const point = loupePoint();
  if (state.view !== "mask" || !state.zoomed || !state.point) zoomCentre = point;
  for (const pane of stage) {
    if (!pane.paint(onStage) || !point) continue;
    if (state.view === "mask") paintBrush(pane);
    else pane.outline(loupeField(point));
  }
  for (const pane of point ? loupes : []) {
    const centred = (_, box) => ({
      scale: LOUPE_SCALE,
      x: box.width / 2 - point[0] * LOUPE_SCALE,
      y: box.height / 2 - point[1] * LOUPE_SCALE,
    });
    if (pane.paint(centred)) pane.outline(crosshair(point));
  }
  if (!point) loupes.forEach(({ context }) => context.reset());
}

function loupeField([x, y]) {
  const [width, height] = [loupes[0].canvas.clientWidth, loupes[0].canvas.clientHeight].map((side) => side / LOUPE_SCALE);
  return new Path2D(`M${x - width / 2} ${y - height / 2}h${width}v${height}h${-width}z`);
}

const crosshair = ([x, y]) => new Path2D(`M${x - 4} ${y}h3m2 0h3M${x} ${y - 4}v3m0 2v3`);

setInterval(() => {
  if (state.view !== "blink" || !state.scene) return;
  state.blinkOther = !state.blinkOther;
  fill($("stage"), stage, stagePanes(state), stagePane);
  paint();
}, BLINK_MS);
