import { state } from "./state.js";

export const stoppedMessage = () =>
  state.shoot
    ? "The shoot has ended, or its server is not answering. To go on looking, run `curate review`."
    : "The server is not answering. Run `curate review` and open the address that it prints.";

/** JSON, or a picture that is decoded and ready to draw. */
export async function ask(address, options) {
  const reply = await fetch(address, options).catch(() => null);
  if (!reply || reply.status === 403) throw new Error(stoppedMessage());
  if (reply.ok && reply.headers.get("Content-Type").startsWith("image/")) return createImageBitmap(await reply.blob());
  if (reply.ok) return reply.json();
  const { error } = await reply.json().catch(() => ({ error: "The server failed: see its terminal." }));
  throw new Error(error);
}

export const post = (action) =>
  ask("actions", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) });
