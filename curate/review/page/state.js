export const state = {
  scene: null,
  frameId: null,
  view: "frames",
  viewBeforeFix: null, // to go back to with the next scene
  registered: false,
  even: false,
  zoom: 1,
  centre: null, // of the zoomed picture; like every point, in pixels of the working size
  point: null, // under the loupe; null until the pointer moves it
  blinkOther: false,
  brushRadius: 18,
  erasing: false,
  stroke: null,
  shownAt: -Infinity, // when a scene that opened by itself was drawn; Infinity until it is
  undo: null,
  redo: null,
  shoot: null, // with `capture scene --watch`: the ids of its scene and newest frame, once there is one
};

export const frameOf = (scene, id) => scene.frames.find((frame) => frame.id === id);

export const selectedFrame = () => frameOf(state.scene, state.frameId);

export const changes = new EventTarget();

/** "state" rebuilds the page; "pixels" only repaints its canvases. */
export const announce = (what) => changes.dispatchEvent(new Event(what));

export function update(values, what = "state") {
  Object.assign(state, values);
  announce(what);
}
