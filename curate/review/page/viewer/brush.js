// Correcting a mask. A stroke is drawn here while it lasts, and sent to the store when it ends.
import { inTurn, save } from "../actions.js";
import { announce, state, update } from "../state.js";
import { clamp } from "./zoom.js";

/** `opposite` erases if the brush is set to paint, and paints if it is set to erase. */
export function beginStroke(frame, point, opposite) {
  const verb = state.erasing === opposite ? "paint" : "erase";
  update(
    { stroke: { do: verb, scene: state.scene.id, frame: frame.id, radius: state.brushRadius, points: [point] } },
    "pixels",
  );
  return state.stroke;
}

export async function endStroke(stroke) {
  await inTurn(() => save(stroke));
  stroke.sent = true;
  announce("pixels");
}

export const resizeBrush = (factor) => update({ brushRadius: clamp(state.brushRadius * factor, 1, 200) });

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
