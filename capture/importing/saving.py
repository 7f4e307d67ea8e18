"""Storing a few decoded frames, all or none."""

from capture.importing.decoding import Decoded
from capture.importing.folders import SceneFiles
from capture.importing.recognising import origin_of, path_of
from db import Decoding, Frame, Original, Scene, Store


def save_frames(
    store: Store, source: SceneFiles, into: Scene | Decoding, kept: list[tuple[Decoded, Original]]
) -> Scene:
    """Add them to a scene, or to a new one with this decoding, which then never exists without frames."""
    with store.transaction():
        scene = into if isinstance(into, Scene) else _add_scene(store, source, into)
        saved = [_add_frame(store, scene, source, *pair) for pair in kept]
    # The check and training then decode nothing again.
    for frame, (decoded, _) in zip(saved, kept, strict=True):
        store.prime(frame, decoded.photo)
    return scene


def _add_scene(store: Store, source: SceneFiles, decoding: Decoding) -> Scene:
    listed = source.manifest
    return store.add_scene(
        store.free_name(source.name),
        source=path_of(source),
        details={"origin": origin_of(source)},
        virtual=listed.virtual if listed else False,
        split=listed.split if listed else None,
        tags=listed.tags if listed else (),
        **decoding._asdict(),
    )


def _add_frame(store: Store, scene: Scene, source: SceneFiles, decoded: Decoded, original: Original) -> Frame:
    path, info = decoded.file.path, decoded.photo.info
    # An export is linear in form, whatever a camera did to it before.
    listed = source.manifest.frame(path.name) if source.manifest else None
    return store.add_frame(
        scene,
        original,
        listed.name if listed else path.name,
        size=info.size,
        linear=listed.linear if listed else info.linear,
        settings=listed.settings if listed else info.settings,
        light=listed.light if listed else None,
        orientation=None if info.orientation == scene.decoding.orientation else info.orientation,
        valid=decoded.valid,
        accepted=bool(listed and listed.decided),
    )
