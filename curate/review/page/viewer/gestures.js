// The mouse, a pen and fingers on a large pane: moving the loupe, painting, panning and zooming.
import { state, update } from "../state.js";
import { beginStroke, endStroke } from "./brush.js";
import { clamp, pointAt, zoomAt } from "./zoom.js";

const WHEEL_RATE = 0.003;
const TRACKPAD_PINCH_RATE = 0.01; // such a pinch arrives as the wheel with Control held
const MIDDLE_BUTTON = 1;
const RIGHT_BUTTON = 2;

const positionOf = ({ clientX, clientY }) => [clientX, clientY];
const middle = ([a, b = a]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
const spread = ([a, b]) => (b ? Math.hypot(a[0] - b[0], a[1] - b[1]) || 1 : 1);

export function attachGestures(pane) {
  const { canvas } = pane;
  const pressed = new Map(); // where each pointer that is down was last seen
  let stroke = null;

  function moveLoupe(event) {
    const point = pointAt(canvas, positionOf(event)).map((at, axis) => clamp(at, 0, state.scene.workingSize[axis]));
    update({ point }, "pixels");
  }

  function cancelStroke() {
    if (stroke) update({ stroke: (stroke = null) }, "pixels");
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, positionOf(event));
    // A second finger means a pinch, so the first was not meant to paint.
    if (pressed.size > 1) return cancelStroke();
    moveLoupe(event);
    if (state.view !== "mask" || !pane.drawn || event.button === MIDDLE_BUTTON || event.altKey) return;
    stroke = beginStroke(
      pane.frame,
      pointAt(canvas, positionOf(event)),
      event.shiftKey || event.button === RIGHT_BUTTON,
    );
  });
  canvas.addEventListener("pointermove", (event) => {
    if (stroke) stroke.points.push(pointAt(canvas, positionOf(event)));
    else if (pressed.has(event.pointerId)) {
      const before = [...pressed.values()];
      const after = [...pressed.set(event.pointerId, positionOf(event)).values()];
      zoomAt(pointAt(canvas, middle(after)), spread(after) / spread(before), pointAt(canvas, middle(before)));
    }
    if (pressed.size < 2) moveLoupe(event);
  });
  canvas.addEventListener("pointercancel", cancelStroke);
  canvas.addEventListener("lostpointercapture", (event) => {
    pressed.delete(event.pointerId);
    if (stroke) endStroke(stroke);
    stroke = null;
  });
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoomAt(
        pointAt(canvas, positionOf(event)),
        Math.exp(-event.deltaY * (event.ctrlKey ? TRACKPAD_PINCH_RATE : WHEEL_RATE)),
      );
    },
    { passive: false },
  );
  canvas.addEventListener("contextmenu", (event) => state.view === "mask" && event.preventDefault());
}
