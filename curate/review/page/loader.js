// Loads pictures, most wanted first and few at a time, so that a decision never queues behind them.
import { alarm } from "./dom.js";
import { ask } from "./server.js";
import { announce } from "./state.js";

const AT_ONCE = 3;
const SPARE = 60;

const kept = new Map(); // by address, least recently wanted first
const loading = new Set();
const failed = new Set();
let wanted = [];

export const loaded = (address) => kept.get(address);

export function want(addresses) {
  wanted = [...new Set(addresses.filter(Boolean))];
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
  document.body.ariaBusy = loading.size > 0;
}

async function load(address) {
  loading.add(address);
  try {
    kept.set(address, await (address.includes("/focus?") ? ask(address) : picture(address)));
  } catch {
    failed.add(address);
    // An image element cannot say why it failed; the server can.
    ask(address).catch((error) => error instanceof SyntaxError || alarm(error.message));
  }
  loading.delete(address);
  announce("pixels");
  loadMore();
}

async function picture(address) {
  const image = Object.assign(new Image(), { src: address });
  await image.decode();
  return image;
}
