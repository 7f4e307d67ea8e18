// A canvas with a caption, showing a stack of pictures whole, zoomed, or through the loupe.
import { dot, el } from "../dom.js";
import { loaded } from "./loader.js";

export class Pane {
  constructor() {
    this.canvas = el("canvas");
    this.caption = el("figcaption");
    this.element = el("figure", { className: "pane" }, this.canvas, this.caption);
    this.context = this.canvas.getContext("2d");
  }

  show({ frame, layers, caption }, selected) {
    if (frame.id !== this.frame?.id) this.stack = [];
    this.frame = frame;
    this.layers = layers;
    this.element.classList.toggle("selected", selected);
    this.element.classList.toggle("dropped", frame.dropped);
    this.caption.replaceChildren(dot(frame.status), el("span", { className: "clip" }, caption));
  }

  /** `place(picture, box)` gives the scale and offset from the picture's pixels to the box's. */
  paint(place) {
    const { canvas, context } = this;
    const box = { width: canvas.clientWidth, height: canvas.clientHeight };
    const [width, height] = [box.width, box.height].map((side) => Math.round(side * devicePixelRatio));
    if (width === canvas.width && height === canvas.height) context.reset();
    else Object.assign(canvas, { width, height });
    const fresh = this.layers.map(loaded);
    this.complete = fresh.every(Boolean);
    // Another picture of the same frame replaces the last only once it is all here, so nothing flickers.
    if (this.complete || !this.stack[0]) this.stack = fresh;
    this.picture = this.stack[0];
    if (!this.picture) return false;
    const { scale, x, y } = (this.placing = place(this.picture, box));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.transform(scale, 0, 0, scale, x, y);
    // Magnified, every pixel is a square: smoothing would hide a fraction of one.
    context.imageSmoothingEnabled = scale < 3;
    context.imageSmoothingQuality = "medium";
    for (const layer of this.stack.filter(Boolean)) context.drawImage(layer, 0, 0);
    return true;
  }

  /** A light line on a dark one shows on any picture. */
  outline(path) {
    for (const [colour, width] of [["#0009", 3], ["#fffd", 1]]) {
      Object.assign(this.context, { strokeStyle: colour, lineWidth: width / this.placing.scale });
      this.context.stroke(path);
    }
  }

  pointAt({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const { scale, x, y } = this.placing;
    return [(clientX - left - x) / scale, (clientY - top - y) / scale];
  }
}
