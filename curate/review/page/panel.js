// The open scene in words: what the checks found, what to do about it, its tags and its note.
import { inTurn, save } from "./actions.js";
import { advise, remedyText } from "./advice.js";
import { $, dot, el } from "./dom.js";
import { state, update } from "./state.js";

const STATUS_WORDS = { review: "To review", accepted: "Accepted", rejected: "Rejected", unchecked: "Not checked yet" };
const FIELDS = {
  note: { stored: (scene) => scene.note, action: (note) => ({ do: "note", note }) },
  tags: {
    stored: (scene) => scene.tags.join(", "),
    action: (text, scene) => ({ do: "tag", add: text.split(","), remove: scene.tags }),
  },
};

/** What has been typed and is not saved yet, by field and scene. */
export const drafts = {};

const draftKey = (name, scene) => `${name} ${scene.id}`;
const textOf = (name, scene) => drafts[draftKey(name, scene)] ?? FIELDS[name].stored(scene);

export function drawPanel() {
  const { scene } = state;
  const byCheck = scene.status === "accepted" && !scene.decided ? " by the check" : "";
  const status = scene.shooting ? "Being shot" : STATUS_WORDS[scene.status] + byCheck;
  const facts = [
    scene.virtual && "virtual",
    scene.split && `${scene.split} split`,
    scene.frames[0].size.join(" × "),
    scene.lights_off && "has a lights-off frame",
  ];
  $("name").textContent = scene.name;
  $("facts").replaceChildren(
    el("span", { className: `badge ${scene.status}` }, status),
    ` · ${facts.filter(Boolean).join(" · ")}`,
  );
  $("findings").replaceChildren(...scene.findings.map((found) => finding(found)), ...scene.frames.map(frameCard));
  $("findings").querySelector(".selected").scrollIntoView({ block: "nearest", container: "nearest" });
  const { text, show } = advise(state);
  $("advice").replaceChildren(
    text,
    ...(show ? [el("button", { className: "lead", onclick: select(show) }, "Show that frame")] : []),
  );
  for (const name of Object.keys(FIELDS)) {
    if (document.activeElement !== $(name)) $(name).value = textOf(name, scene);
  }
}

const select = (frame) => () => update({ frameId: frame.id });

function finding({ flag, reason, fixed, holds }, remedy) {
  const status = fixed ? "accepted" : holds ? "review" : "unchecked";
  const title = el("b", {}, fixed ? `${flag}, fixed` : flag);
  return el(
    "p",
    { className: `finding ${status}` },
    title,
    reason,
    remedy && el("span", { className: "remedy" }, remedy),
  );
}

function frameCard(frame) {
  const classes = ["frame", frame.id === state.frameId && "selected", frame.dropped && "dropped"].filter(Boolean);
  const shift =
    frame.shift === null
      ? !state.scene.unchecked && "shift not measured"
      : frame.shift
        ? `shift ${frame.shift.toFixed(1)} px`
        : "no shift";
  const masked = frame.painted ? "mask painted" : frame.masked && "masked";
  const remarks = frame.dropped
    ? ["dropped"]
    : [shift, frame.registered && frame.status === "accepted" && "registered", masked];
  return el(
    "div",
    { className: classes.join(" "), onclick: select(frame) },
    el(
      "header",
      {},
      dot(frame.status),
      el("span", { className: "name" }, frame.name),
      el("span", { className: "faint" }, remarks.filter(Boolean).join(" · ")),
    ),
    ...frame.findings.map((found) => finding(found, remedyText(state.scene, frame, found))),
  );
}

/** What is typed goes to the scene that was open when the typing began. Leaving the field saves it, and Escape cancels. */
function attachField(name) {
  const field = $(name);
  let scene;
  field.addEventListener("focus", () => (scene = state.scene));
  field.addEventListener("input", () => (drafts[draftKey(name, scene)] = field.value));
  field.addEventListener("keydown", ({ key, isComposing }) => {
    if (key !== "Escape" || isComposing) return;
    delete drafts[draftKey(name, scene)];
    field.value = textOf(name, state.scene);
  });
  field.addEventListener("blur", () => {
    const key = draftKey(name, scene);
    if (!(key in drafts)) return;
    const text = drafts[key];
    const action = { scene: scene.id, ...FIELDS[name].action(text, scene) };
    inTurn(async () => {
      await save(action);
      if (drafts[key] === text) delete drafts[key];
      update({});
    });
  });
}

Object.keys(FIELDS).forEach(attachField);
