export const $ = (id) => document.getElementById(id);

/** Children that are strings become text nodes, so a name or a note is never markup. */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const dot = (status) => el("span", { className: `dot ${status}`, title: status });

export const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const percent = (share) => `${Number((100 * share).toPrecision(share < 0.01 ? 1 : 2))}%`;

const hideToast = () =>
  $("toast")
    .getAnimations()
    .forEach((animation) => animation.cancel());

/** With `below`, the text goes under a message that is still showing, and does not replace it. */
export function toast(text, { below = false } = {}) {
  const [first] = below && $("toast").getAnimations().length ? $("toast").textContent.split("\n") : [];
  $("toast").textContent = [...new Set([first ?? text, text])].join("\n");
  hideToast();
  $("toast").animate({ opacity: [1, 1, 0], offset: [0, 0.9, 1] }, 2000 + 30 * $("toast").textContent.length);
}

/** A failure stays on the screen until it is cleared with no text. */
export function alarm(text = "") {
  $("alarm").textContent = text;
  $("alarm").hidden = !text;
  if (text) hideToast();
}
