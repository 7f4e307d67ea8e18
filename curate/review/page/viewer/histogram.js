import { $, percent } from "../dom.js";
import { selectedFrame } from "../state.js";
import { loaded } from "./loader.js";

export function drawHistogram() {
  const { channels = [[], [], []], clipped } = loaded(selectedFrame().pictures.histogram) ?? {};
  // A black backdrop or a clipped sky would flatten everything else, so heights are square roots and the two ends may run off the top.
  const tallest = Math.max(1, ...channels.flatMap((counts) => counts.slice(1, -1)));
  $("histogram")
    .querySelectorAll("path")
    .forEach((path, channel) => {
      const steps = channels[channel].map(
        (count, bin, { length }) => `V${1 - Math.sqrt(count / tallest)}H${(bin + 1) / length}`,
      );
      path.setAttribute("d", `M0 1${steps.join("")}V1z`);
    });
  $("histogram").querySelector("figcaption").textContent =
    clipped === undefined ? "Histogram" : clipped ? `${percent(clipped)} is clipped` : "Nothing is clipped";
}
