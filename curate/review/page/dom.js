export const $ = (id) => document.getElementById(id);

/** Children that are strings become text nodes, so a name or a note is never markup. */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const dot = (status) => el("span", { className: `dot ${status}`, title: status });

export function toast(text, { lasting = false } = {}) {
  $("toast").textContent = text;
  $("toast").getAnimations().forEach((animation) => animation.cancel());
  $("toast").animate({ opacity: [1, 1, 0], offset: [0, 0.85, 1] }, lasting ? 120_000 : 2500);
}

/** A failure stays on the screen until it is cleared with no text. */
export function alarm(text = "") {
  $("alarm").textContent = text;
  $("alarm").hidden = !text;
  if (text) $("toast").getAnimations().forEach((animation) => animation.cancel());
}
