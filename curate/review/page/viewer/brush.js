// Mending a mask. A stroke is drawn here while it lasts, and sent to the store when it ends.
import { change } from "../actions.js";
import { announce, state, update } from "../state.js";

export function attachBrush(pane) {
  const { canvas } = pane;
  canvas.addEventListener("contextmenu", (event) => state.view === "mask" && event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => {
    if (state.view !== "mask" || !pane.picture) return;
    canvas.setPointerCapture(event.pointerId);
    const erasing = state.erasing !== (event.shiftKey || event.button === 2);
    const target = { scene: state.scene.id, frame: pane.frame.id };
    const stroke = { do: erasing ? "erase" : "paint", ...target, radius: state.brushRadius, points: [pane.pointAt(event)] };
    update({ stroke }, "pixels");
  });
  canvas.addEventListener("pointermove", (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) state.stroke?.points.push(pane.pointAt(event));
  });
  canvas.addEventListener("lostpointercapture", () => state.stroke && save(state.stroke));
}

async function save(stroke) {
  await change(stroke);
  stroke.sent = true;
  announce("pixels");
}

export function resizeBrush(factor) {
  update({ brushRadius: Math.min(200, Math.max(1, state.brushRadius * factor)) });
}

export function paintBrush(pane) {
  if (state.stroke?.sent && pane.complete) state.stroke = null;
  const { stroke, point, brushRadius } = state;
  if (stroke?.frame === pane.frame.id) {
    const strokeStyle = stroke.do === "erase" ? "#ffffff66" : "#ff305066";
    Object.assign(pane.context, { strokeStyle, lineWidth: 2 * stroke.radius, lineCap: "round", lineJoin: "round" });
    pane.context.stroke(new Path2D(`M${stroke.points.join("L")}h0.01`));
  }
  if (point) {
    const tip = new Path2D();
    tip.arc(...point, brushRadius, 0, 2 * Math.PI);
    pane.outline(tip);
  }
}
