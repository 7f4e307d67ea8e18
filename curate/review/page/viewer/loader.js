// Loads pictures, most wanted first and few at a time, so that a decision never queues behind them.
import { alarm } from "../dom.js";
import { ask } from "../api.js";
import { announce } from "../state.js";

const AT_ONCE = 3;
const MOST_AHEAD = 50;
const SPARE = 30;

const kept = new Map(); // by address, least recently wanted first
const loading = new Set();
const failed = new Map();
let onScreen = [];
let wanted = [];

export const loaded = (address) => kept.get(address);

export function want(now, soon) {
  onScreen = now;
  wanted = [...new Set([...now, ...[...new Set(soon)].slice(0, MOST_AHEAD)])];
  for (const address of wanted.filter((address) => kept.has(address))) {
    const item = kept.get(address);
    kept.delete(address);
    kept.set(address, item);
  }
  for (const address of [...kept.keys()].slice(0, -(wanted.length + SPARE))) kept.delete(address);
  loadMore();
}

export const retryFailures = () => failed.clear();

function loadMore() {
  const missing = wanted.filter((address) => !kept.has(address) && !loading.has(address) && !failed.has(address));
  missing.slice(0, AT_ONCE - loading.size).forEach(load);
  const broken = onScreen.find((address) => failed.has(address));
  if (broken) alarm(failed.get(broken));
  document.body.ariaBusy = loading.size > 0;
}

async function load(address) {
  loading.add(address);
  try {
    kept.set(address, await ask(address));
  } catch (error) {
    failed.set(address, error.message);
  }
  loading.delete(address);
  if (onScreen.includes(address)) announce("pixels");
  loadMore();
}
