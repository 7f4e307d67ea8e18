// Loads pictures, most wanted first and few at a time, so that a decision never queues behind them.
import { ask } from "../api.js";
import { alarm } from "../dom.js";
import { announce } from "../state.js";

const QUICK_AT_ONCE = 3;
const MOST_AHEAD = 50;
const SPARE = 30;
// These take seconds. They load one at a time, beside the others, and only once they are on the screen.
const SLOW = /\/(original|reflectance|shadows|next-lamp)\?/;

const kept = new Map(); // by address, least recently wanted first
const loading = new Set();
const failed = new Map();
let onScreen = [];
let wanted = [];

const isSlow = (address) => SLOW.test(address);
const isQuick = (address) => !SLOW.test(address);

export const loaded = (address) => kept.get(address);

export const hasFailed = (address) => failed.has(address);

export function want(now, soon) {
  onScreen = now;
  wanted = [...new Set([...now, ...[...new Set(soon)].filter(isQuick).slice(0, MOST_AHEAD)])];
  for (const address of wanted.filter((address) => kept.has(address))) {
    const item = kept.get(address);
    kept.delete(address);
    kept.set(address, item);
  }
  const addresses = [...kept.keys()];
  // An original takes a hundred megabytes, so only the last two are kept.
  const originals = addresses.filter((address) => address.includes("/original?"));
  for (const address of [...addresses.slice(0, -(wanted.length + SPARE)), ...originals.slice(0, -2)])
    kept.delete(address);
  loadMore();
}

export const retryFailures = () => failed.clear();

function loadMore() {
  const missing = wanted.filter((address) => !kept.has(address) && !loading.has(address) && !failed.has(address));
  const start = (kind, atOnce) =>
    missing
      .filter(kind)
      .slice(0, atOnce - [...loading].filter(kind).length)
      .forEach(load);
  start(isQuick, QUICK_AT_ONCE);
  if (onScreen.filter(isQuick).every((address) => kept.has(address) || failed.has(address))) start(isSlow, 1);
  const broken = onScreen.find(hasFailed);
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
  // What a slow answer holds can change the captions too.
  if (onScreen.includes(address)) announce(isSlow(address) ? "state" : "pixels");
  loadMore();
}
