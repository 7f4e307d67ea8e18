"""Storing a few decoded frames, all or none."""

from capture.importing.agreement import Decoded
from capture.importing.folders import Batch
from capture.importing.recognising import origin_of, source_of
from db import Frame, Original, Scene, Store
from db.records import Decoding


def save_frames(
    store: Store, batch: Batch, into: Scene | Decoding, kept: list[tuple[Decoded, Original]]
) -> Scene:
    """Add them to a scene, or to a new one with this decoding, which then never exists without frames."""
    with store.transaction():
        scene = into if isinstance(into, Scene) else _add_scene(store, batch, into)
        saved = [_add_frame(store, scene, batch, *pair) for pair in kept]
    # The check and training then decode nothing again.
    for frame, (decoded, _) in zip(saved, kept, strict=True):
        store.prime(frame, decoded.photo)
    return scene


def _add_scene(store: Store, batch: Batch, decoding: Decoding) -> Scene:
    sheet = batch.sheet
    scene = store.add_scene(
        store.free_name(batch.name),
        source=source_of(batch),
        details={"origin": origin_of(batch)},
        virtual=sheet.virtual if sheet else False,
        split=sheet.split if sheet else None,
        **decoding._asdict(),
    )
    if sheet and sheet.tags:
        store.tag([scene], add=sheet.tags)
    return scene


def _add_frame(store: Store, scene: Scene, batch: Batch, decoded: Decoded, original: Original) -> Frame:
    path, info = decoded.shot.path, decoded.photo.info
    # An export is linear in form, whatever a camera did to it before.
    listed = batch.sheet.frame(path.name) if batch.sheet else None
    frame = store.add_frame(
        scene,
        original,
        listed.name if listed else path.name,
        size=info.size,
        linear=listed.linear if listed else info.linear,
        settings=listed.settings if listed else info.settings,
        light=listed.light if listed else None,
        orientation=None if info.orientation == scene.decoding.orientation else info.orientation,
        valid=decoded.valid,
    )
    if listed and listed.decided:
        store.decide_frames([frame], "accepted")
    return frame
