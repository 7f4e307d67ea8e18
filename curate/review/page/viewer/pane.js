// A canvas with a caption, showing a stack of pictures whole, zoomed, or through the loupe.
import { dot, el } from "../dom.js";
import { state } from "../state.js";
import { loaded } from "./loader.js";

export class Pane {
  constructor() {
    this.canvas = el("canvas");
    this.caption = el("figcaption");
    this.element = el("figure", { className: "pane" }, this.canvas, this.caption);
    this.context = this.canvas.getContext("2d");
  }

  /** A picture of the whole scene has no `frame`. `waiting` is said while it loads, and `lamp` is a side to mark. */
  show({ frame, subject = frame.id, layers, caption, waiting = "", lamp = "" }, selected) {
    if (subject !== this.subject) this.stack = [];
    Object.assign(this, { frame, subject, layers });
    Object.assign(this.element.dataset, { waiting, lamp });
    this.element.classList.toggle("selected", selected);
    this.element.classList.toggle("dropped", Boolean(frame?.dropped));
    this.caption.replaceChildren(...(frame ? [dot(frame.status)] : []), el("span", {}, caption));
  }

  /** `scale`, `x` and `y` take the working size's pixels to the canvas's. Says whether there was a picture to draw. */
  paint({ scale, x, y }) {
    const { canvas, context } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) =>
      Math.round(side * devicePixelRatio),
    );
    if (width === canvas.width && height === canvas.height) context.reset();
    else Object.assign(canvas, { width, height });
    const fresh = this.layers.map(loaded);
    this.complete = fresh.every(Boolean);
    this.element.classList.toggle("loading", !this.complete || !fresh.length);
    // Another picture of the same subject replaces the last only once it is all here, so nothing flickers.
    if (this.complete || !this.stack[0]) this.stack = fresh;
    this.drawn = Boolean(this.stack[0]);
    if (!this.drawn) return false;
    this.scale = scale;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.transform(scale, 0, 0, scale, x, y);
    context.imageSmoothingQuality = "medium";
    const size = state.scene.workingSize;
    for (const layer of this.stack.filter(Boolean)) {
      // Magnified, every pixel is a square: smoothing would hide a fraction of one.
      context.imageSmoothingEnabled = (scale * size[0]) / layer.width < 3;
      context.drawImage(layer, 0, 0, ...size);
    }
    return true;
  }

  /** A light line on a dark one shows on any picture. */
  outline(path) {
    for (const [colour, width] of [
      ["#0009", 3],
      ["#fffd", 1],
    ]) {
      Object.assign(this.context, { strokeStyle: colour, lineWidth: width / this.scale });
      this.context.stroke(path);
    }
  }
}
