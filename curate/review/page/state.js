export const state = {
  scene: null,
  frameId: null,
  view: "frames",
  registered: false,
  even: false,
  zoomed: false,
  point: null, // under the loupe, in pixels of the working size; null until the pointer moves it
  blinkOther: false,
  brushRadius: 18,
  erasing: false,
  stroke: null,
  undo: null,
};

export const selectedFrame = () => state.scene.frames.find((frame) => frame.id === state.frameId);

export const changes = new EventTarget();

/** "state" rebuilds the page; "pixels" only repaints its canvases. */
export const announce = (what) => changes.dispatchEvent(new Event(what));

export function update(values, what = "state") {
  Object.assign(state, values);
  announce(what);
}
