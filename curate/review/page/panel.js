// The open scene in words: what the checks found, its tags and its note.
import { change } from "./actions.js";
import { $, dot, el } from "./dom.js";
import { selectedFrame, state, update } from "./state.js";

const STATUS_WORDS = { review: "To review", accepted: "Accepted", rejected: "Rejected", unchecked: "Not checked yet" };
const TOO_FEW = { flag: "too few frames", reason: "training needs two accepted frames of a scene", holds: true };

export function drawPanel() {
  const { scene } = state;
  const status = STATUS_WORDS[scene.status] + (scene.status === "accepted" && !scene.decided ? " by the check" : "");
  const facts = [scene.virtual && "virtual", scene.split, scene.frames[0].size.join(" × "), scene.lights_off && "has a lights-off frame"].filter(Boolean);
  const findings = scene.tooFew ? [TOO_FEW, ...scene.findings] : scene.findings;
  $("name").textContent = scene.name;
  $("facts").replaceChildren(el("span", { className: `badge ${scene.status}` }, status), ` · ${facts.join(" · ")}`);
  $("findings").replaceChildren(...findings.map(finding), ...scene.frames.map(frameCard));
  $("findings").querySelector(".selected").scrollIntoView({ block: "nearest" });
  for (const [field, value] of [[$("tags"), scene.tags.join(", ")], [$("note"), scene.note]]) {
    if (document.activeElement !== field) field.value = value;
  }
  const { drop, undo } = $("decisions").children;
  drop.lastChild.textContent = selectedFrame().dropped ? "Restore" : "Drop frame";
  undo.title = `Undo: ${state.undo ?? "nothing"}`;
}

function finding({ flag, reason, fixed, holds }) {
  const status = fixed ? "accepted" : holds ? "review" : "unchecked";
  return el("p", { className: `finding ${status}` }, el("b", {}, fixed ? `${flag}, fixed` : flag), reason);
}

function frameCard(frame) {
  const classes = ["frame", frame.id === state.frameId && "selected", frame.dropped && "dropped"].filter(Boolean);
  const remark = frame.dropped ? "dropped" : frame.painted ? "brushed" : frame.masked ? "masked" : "";
  return el(
    "div",
    { className: classes.join(" "), onclick: () => update({ frameId: frame.id }) },
    el("header", {}, dot(frame.status), el("span", { className: "clip" }, frame.name), el("span", { className: "faint" }, remark)),
    ...frame.findings.map(finding),
  );
}

/** What is typed goes to the scene that was open when the typing began. */
function saveOnChange(field, action) {
  let scene;
  field.addEventListener("focus", () => (scene = state.scene));
  field.addEventListener("change", () => change({ scene: scene.id, ...action(field.value, scene) }));
}

saveOnChange($("note"), (note) => ({ do: "note", note }));
saveOnChange($("tags"), (text, scene) => ({ do: "tag", add: text.split(","), remove: scene.tags }));
