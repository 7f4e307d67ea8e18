import { button, helpSheet, markButtons, onKey } from "./commands.js";
import { $, alarm, el } from "./dom.js";
import { drawPanel } from "./panel.js";
import { arrange, drawRows, firstId, outlines, unpinAll } from "./list.js";
import { catchUp, inTurn, open, preload } from "./sync.js";
import { STOPPED } from "./api.js";
import { drawStage, paintSoon } from "./viewer/stage.js";
import { changes, state } from "./state.js";
import { hintFor } from "./viewer/views.js";

const POLL_MS = 1000;

const hint = el("span", { className: "clip" });
const brushButtons = el("span", { className: "segments" }, ...["erase", "smaller", "larger", "unpaint"].map(button));

function draw() {
  drawRows();
  document.body.classList.toggle("empty", !state.scene);
  $("empty").hidden = Boolean(state.scene);
  $("empty").textContent = outlines.size ? "No scene matches the filters." : "No scenes yet. They appear here as they are shot.";
  if (!state.scene) return;
  hint.textContent = hintFor(state.view);
  brushButtons.hidden = state.view !== "mask";
  markButtons();
  drawPanel();
  drawStage();
  preload();
}

function refilter() {
  inTurn(() => {
    unpinAll();
    arrange();
    return open(firstId());
  });
}

async function poll() {
  await inTurn(async () => {
    await catchUp();
    if ($("alarm").textContent === STOPPED) alarm();
  });
  setTimeout(poll, POLL_MS);
}

$("views").append(...["frames", "blink", "edges", "compare", "mask"].map(button));
$("toggles").append(...["registered", "even", "zoom"].map(button));
$("decisions").append(...["accept", "reject", "fix", "drop", "undo", "next"].map(button));
$("hint").append(hint, brushButtons);
$("help-button").append(button("help"));
$("help").append(...helpSheet());

$("help").addEventListener("click", () => $("help").close());
$("filters").addEventListener("input", refilter);
$("filters").addEventListener("change", ({ target }) => target.matches("select") && target.blur());
$("rows").addEventListener("pointerdown", ({ target }) => {
  const row = target.closest(".row");
  if (row) inTurn(() => open(Number(row.dataset.id)));
});
// A clicked button would keep the focus, and Enter or Space would press it again.
document.addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
document.addEventListener("keydown", onKey);
addEventListener("resize", draw);
changes.addEventListener("state", draw);
changes.addEventListener("pixels", paintSoon);
poll();
