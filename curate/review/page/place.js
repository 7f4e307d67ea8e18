// Coming back to the same place, and the same half-written note, after a reload.
import { $ } from "./dom.js";
import { arrange, offerFlags, outlines, unpinAll } from "./list.js";
import { drafts } from "./panel.js";
import { state } from "./state.js";
import { open } from "./sync.js";

const FILTERS = ["status-filter", "flag-filter", "search"];
const KEPT = ["frameId", "view", "registered", "even", "zoom", "centre", "point", "brushRadius"];

function remember() {
  const place = {
    scene: state.scene?.id,
    shown: Object.fromEntries(KEPT.map((name) => [name, state[name]])),
    filters: FILTERS.map((id) => $(id).value),
    drafts,
    typingIn: document.activeElement.id,
  };
  sessionStorage.setItem(location.pathname, JSON.stringify(place));
}

/** Call it once the list of scenes is here. */
export async function restorePlace() {
  const place = JSON.parse(sessionStorage.getItem(location.pathname));
  addEventListener("pagehide", remember);
  if (!place) return;
  Object.assign(drafts, place.drafts);
  offerFlags([place.filters[1]]);
  FILTERS.forEach((id, index) => ($(id).value = place.filters[index]));
  unpinAll();
  arrange();
  if (outlines.has(place.scene)) await open(place.scene, place.shown);
  $(place.typingIn)?.focus();
}
