import { goTo, inTurn } from "./actions.js";
import { stoppedMessage } from "./api.js";
import { button, drawButtons, helpSheet, onKey } from "./commands.js";
import { $, alarm } from "./dom.js";
import { arrange, drawRows, firstId, outlines, unpinAll } from "./list.js";
import { drawPanel } from "./panel.js";
import { restorePlace } from "./place.js";
import { changes, state } from "./state.js";
import { catchUp, open, preload } from "./sync.js";
import { retryFailures } from "./viewer/loader.js";
import { drawStage, paintSoon } from "./viewer/stage.js";
import { hintFor } from "./viewer/views.js";

const POLL_MS = 1000;
const SHOOT_POLL_MS = 150;

function draw() {
  drawRows();
  document.body.classList.toggle("empty", !state.scene);
  $("empty").hidden = Boolean(state.scene);
  if (!state.scene) return ($("empty").textContent = whyEmpty());
  $("hint").textContent = hintFor(state);
  $("brush").hidden = state.view !== "mask";
  drawButtons();
  drawPanel();
  drawStage();
  preload();
}

function whyEmpty() {
  if (state.shoot && !state.shoot.frame)
    return "Waiting for the first frame. Take it in the terminal, and it appears here.";
  return outlines.size
    ? "No scene matches the filters."
    : "No scenes yet. They appear here as they are shot or imported.";
}

function refilter() {
  inTurn(() => {
    unpinAll();
    arrange();
    return open(firstId());
  });
}

async function poll() {
  let wait = state.shoot ? SHOOT_POLL_MS : POLL_MS;
  try {
    await catchUp();
    if ($("alarm").textContent === stoppedMessage()) {
      alarm();
      retryFailures();
      draw();
    }
  } catch (error) {
    // That a change was not saved matters more than why.
    if ($("alarm").hidden) alarm(error.message);
    wait = POLL_MS;
  }
  setTimeout(poll, wait);
}

/** A filter that was set with the pointer gives the keys back to the page. One reached with Tab keeps them. */
function attachFilters() {
  let byPointer = false;
  $("filters").addEventListener("pointerdown", () => (byPointer = true));
  $("filters").addEventListener("keydown", () => (byPointer = false));
  $("filters").addEventListener("change", ({ target }) => byPointer && target.matches("select") && target.blur());
  $("filters").addEventListener("input", refilter);
}

/** Rows are redrawn too often to wait for a click. A finger that scrolls the list ends in no "pointerup". */
function openRow({ type, pointerType, target }) {
  const row = target.closest(".row");
  if (row && type === (pointerType === "mouse" ? "pointerdown" : "pointerup")) goTo(() => Number(row.dataset.id));
}

$("views").append(...["frames", "blink", "edges", "compare", "mask", "reflectance", "set"].map(button));
$("toggles").append(...["registered", "even", "zoom"].map(button));
$("decisions").append(...["fix", "drop", "accept", "reject", "undo", "redo", "next"].map(button));
$("brush").append(...["erase", "smaller", "larger", "unpaint"].map(button));
$("help-button").append(button("help"));
$("help").append(...helpSheet());

attachFilters();
$("help").addEventListener("click", () => $("help").close());
$("rows").addEventListener("pointerdown", openRow);
$("rows").addEventListener("pointerup", openRow);
// A clicked button would keep the focus, and Enter or Space would press it again.
document.addEventListener("click", ({ target, detail }) => detail && target.closest("button")?.blur());
document.addEventListener("keydown", onKey);
addEventListener("resize", draw);
changes.addEventListener("state", draw);
changes.addEventListener("pixels", paintSoon);
inTurn(() => catchUp().then(restorePlace)).then(poll);
