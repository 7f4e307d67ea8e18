"""A snapshot as one small zip file, to carry to a machine that has only torch, numpy and OpenCV.

Layers are 8-bit, gamma-encoded JPEGs with full-resolution colour, and masks are PNGs. Each layer's
comment in the zip is the value of its white.
"""

import zipfile
from collections import defaultdict
from dataclasses import replace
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
_PACKED = ("frames0", "valid0", "reflectance", "shading", "highlights", "valid")


def pack(snapshot: Snapshot, path: Path) -> None:
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive, progress_bar() as bar:
        archive.writestr(MANIFEST, snapshot.manifest())
        for file in bar.track(snapshot.files(), description="packing"):
            for name, stack in load_file(file).items():
                for index, layer in enumerate(
                    [stack] if name == "valid" else stack if name in _PACKED else []
                ):
                    member = zipfile.ZipInfo(f"{file.parent.name}/{file.name}/{name}/{index}")
                    white, encoded = _encoded(layer)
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

    def layers(file: Path, name: str) -> list[np.ndarray]:
        found = members[f"{file.parent.name}/{file.name}/{name}"]
        if not found:
            raise zipfile.BadZipFile(f"{file.name} has no {name}")
        return [_decoded(archive.read(member), float(member.comment)) for member in found]

    for scene in snapshot.synthetic:
        stacks = {
            n: np.array(layers(scene.path, n), np.float16) for n in ("reflectance", "shading", "highlights")
        }
        write_layers(scene.path, stacks | {"valid": layers(scene.path, "valid")[0] > 0})
    real = []
    for shot in snapshot.real:
        valid = [mask > 0 for mask in layers(shot.path, "valid0")]
        real.append(replace(shot, levels=write_real_scene(shot.path, layers(shot.path, "frames0"), valid)))
    return replace(snapshot, real=tuple(real))


def _encoded(layer: np.ndarray) -> tuple[float, bytes]:
    values = layer.astype(np.float32)
    # A lamp in view must not take the levels that the rest needs.
    white = max(min(float(values.max()), 4 * white_level(values)), 1e-6)
    levels = np.rint(255 * np.minimum(values / white, 1) ** (1 / _GAMMA)).astype(np.uint8)
    suffix, options = (".png", []) if layer.dtype == bool else (".jpg", _JPEG)
    return white, cv2.imencode(suffix, np.atleast_3d(levels)[..., ::-1], options)[1].tobytes()


def _decoded(encoded: bytes, white: float) -> np.ndarray:
    levels = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_UNCHANGED)
    values = (white * np.linspace(0, 1, 256, dtype=np.float32) ** _GAMMA)[levels]
    return values if values.ndim == 2 else np.ascontiguousarray(values[..., ::-1])
