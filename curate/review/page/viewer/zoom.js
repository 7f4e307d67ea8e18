// Where the picture lies in a large pane. All the large panes share one zoom and one centre.
import { state, update } from "../state.js";
import { loupePoint } from "./views.js";

const KEY_ZOOM = 4;
const MOST_ZOOM = 32;

const centre = () => state.centre ?? state.scene.workingSize.map((side) => side / 2);

export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));

/** The scale and offset that take the picture's pixels to those of a canvas. */
export function placeOnStage({ clientWidth, clientHeight }) {
  const [width, height] = state.scene.workingSize;
  const scale = Math.min(clientWidth / width, clientHeight / height) * state.zoom;
  const [x, y] = centre();
  return { scale, x: clientWidth / 2 - x * scale, y: clientHeight / 2 - y * scale };
}

/** The point of the picture that is at this position of the window. */
export function pointAt(canvas, [clientX, clientY]) {
  const { left, top } = canvas.getBoundingClientRect();
  const { scale, x, y } = placeOnStage(canvas);
  return [(clientX - left - x) / scale, (clientY - top - y) / scale];
}

/** Zoom so that `point` stays where it is on the screen, or so that `grabbed` comes there in its place. */
export function zoomAt(point, factor, grabbed = point) {
  const zoom = clamp(state.zoom * factor, 1, MOST_ZOOM);
  const moved = state.scene.workingSize.map((side, axis) => {
    const wanted = grabbed[axis] - ((point[axis] - centre()[axis]) * state.zoom) / zoom;
    return clamp(wanted, side / zoom / 2, side - side / zoom / 2);
  });
  update({ zoom, centre: moved }, zoom > 1 === state.zoom > 1 ? "pixels" : "state");
}

export const toggleZoom = () => zoomAt(loupePoint() ?? centre(), state.zoom > 1 ? 0 : KEY_ZOOM);
