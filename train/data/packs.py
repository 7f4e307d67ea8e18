"""A snapshot as one small zip file, to carry to a machine that has only torch, numpy and OpenCV.

Layers are 8-bit, gamma-encoded JPEGs with full-resolution colour, and masks are PNGs. Each layer's
comment in the zip is the value of its white. The few numbers that describe a render's lamps are kept exactly.
"""

import zipfile
from collections import defaultdict
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from train.data.snapshot import MANIFEST, Snapshot, write_layers, write_real_scene
from train.data.sources import linked
from unshade.atomic import atomic_path
from unshade.cli.terminal import progress_bar
from unshade.errors import UnshadeError
from unshade.image.levels import white_level

_GAMMA = 2.6
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 94, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
_STACKING_AXES = {"frames0": 1, "valid0": 1, "reflectance": 1, "shading": 1, "highlights": 1, "valid": 0}
"""The layers that a pack must hold, and how many axes each has in front of its pictures."""
_OPTIONAL_AXES = {"direct": 1, "rebounce": 2, "cover": 0}
_EXACT = ("outside", "daylight")
_MASKS = ("valid0", "valid")


def pack(snapshot: Snapshot, path: Path) -> None:
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive, progress_bar() as bar:
        archive.writestr(MANIFEST, snapshot.manifest())
        for file in bar.track(snapshot.files(), description="packing"):
            for name, stack in load_file(file).items():
                _pack_stack(archive, _member_folder(file, name), name, stack)


def _member_folder(file: Path, name: str) -> str:
    return f"{file.parent.name}/{file.name}/{name}"


def _pack_stack(archive: zipfile.ZipFile, folder: str, name: str, stack: np.ndarray) -> None:
    if name in _EXACT:
        with archive.open(f"{folder}/all.npy", "w") as file:
            np.save(file, stack)
    elif (axes := (_STACKING_AXES | _OPTIONAL_AXES).get(name)) is not None:
        for index in np.ndindex(stack.shape[:axes]):
            member = zipfile.ZipInfo(f"{folder}/{'-'.join(map(str, index)) or 0}")
            white, encoded = _encoded(stack[index], lossless=name in (*_MASKS, "cover"))
            member.comment = repr(white).encode()
            archive.writestr(member, encoded)


def read_manifest(source: Path) -> Snapshot:
    """What a snapshot's folder or a pack holds."""
    if not zipfile.is_zipfile(source):
        return Snapshot.load(source)
    return Snapshot.load(zipfile.Path(source))


def unpack(source: Path, folder: Path) -> Snapshot:
    """Bring the files of a snapshot's folder or a pack into `folder`."""
    snapshot = read_manifest(source).inside(folder)
    if source.is_dir():
        for file in snapshot.files():
            linked(source / file.relative_to(folder), file)
        return snapshot
    try:
        with zipfile.ZipFile(source) as archive:
            return _unpacked(archive, snapshot)
    except zipfile.BadZipFile as error:
        raise UnshadeError(f"{source} is damaged: copy it again") from error


def _unpacked(archive: zipfile.ZipFile, snapshot: Snapshot) -> Snapshot:
    members = defaultdict(list)
    for member in archive.infolist():
        members[member.filename.rpartition("/")[0]].append(member)

    def stack(file: Path, name: str) -> np.ndarray:
        found = members[_member_folder(file, name)]
        if not found:
            raise zipfile.BadZipFile(f"{file.name} has no {name}")
        if name in _EXACT:
            return np.load(BytesIO(archive.read(found[0])))
        pictures = np.array([_decoded(archive.read(member), float(member.comment)) for member in found])
        last = found[-1].filename.rpartition("/")[2].split("-")[: (_STACKING_AXES | _OPTIONAL_AXES)[name]]
        pictures = pictures.reshape(*(int(index) + 1 for index in last), *pictures.shape[1:])
        return pictures > 0 if name in _MASKS else pictures

    for scene in snapshot.synthetic:
        extras = [name for name in (*_OPTIONAL_AXES, *_EXACT) if members[_member_folder(scene.path, name)]]
        stacks = {
            name: stack(scene.path, name)
            for name in ("reflectance", "shading", "highlights", "valid", *extras)
        }
        write_layers(
            scene.path, {n: x if x.dtype == bool else x.astype(np.float16) for n, x in stacks.items()}
        )
    real = []
    for shot in snapshot.real:
        frames, valid = (list(stack(shot.path, name)) for name in ("frames0", "valid0"))
        real.append(replace(shot, levels=write_real_scene(shot.path, frames, valid)))
    return replace(snapshot, real=tuple(real))


def _encoded(layer: np.ndarray, *, lossless: bool) -> tuple[float, bytes]:
    values = layer.astype(np.float32)
    # A lamp in view must not take the levels that the rest needs.
    white = max(min(float(values.max()), 4 * white_level(values)), 1e-6)
    levels = np.rint(255 * np.minimum(values / white, 1) ** (1 / _GAMMA)).astype(np.uint8)
    suffix, options = (".png", []) if lossless else (".jpg", _JPEG)
    return white, cv2.imencode(suffix, np.atleast_3d(levels)[..., ::-1], options)[1].tobytes()


def _decoded(encoded: bytes, white: float) -> np.ndarray:
    levels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED)
    values = (white * np.linspace(0, 1, 256, dtype=np.float32) ** _GAMMA)[levels]
    return values if values.ndim == 2 else np.ascontiguousarray(values[..., ::-1])
