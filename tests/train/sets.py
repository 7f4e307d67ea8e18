"""Small data sets in the public layouts."""

import json

import cv2
import numpy as np

from unshade.image.colour import to_display


def layers(seed, shape=(40, 60)):
    """A blocky reflectance and a smooth grey shading."""
    rng = np.random.default_rng(seed)
    reflectance = cv2.resize(rng.uniform(0.2, 0.9, (4, 5, 3)), shape[::-1], interpolation=cv2.INTER_NEAREST)
    shading = cv2.resize(rng.uniform(0.3, 1, (3, 3)), shape[::-1])
    return reflectance.astype(np.float32), np.dstack([shading] * 3).astype(np.float32)


def save(path, values, dtype=np.uint8):
    """Untagged, as data sets are. Floats from 0 to 1 fill the type's range."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if values.dtype.kind == "f":
        values = np.rint(values * np.iinfo(dtype).max).astype(dtype)
    path.write_bytes(cv2.imencode(".png", np.atleast_3d(values)[..., ::-1])[1].tobytes())


def make_mit(folder, names=("cup", "owl")):
    for seed, name in enumerate(names):
        reflectance, shading = layers(seed)
        files = {"diffuse": reflectance * shading, "reflectance": reflectance, "shading": shading[..., 0]}
        files |= {f"light0{n}": reflectance * layers(10 * n)[1] for n in (1, 2, 3)}
        for stem, values in {**files, "mask": np.ones(shading.shape[:2])}.items():
            save(folder / name / f"{stem}.png", values, np.uint16)
    return folder


def make_sintel(folder, albedo="albedo"):
    for scene in ("alley_1", "alley_2"):
        for seed in (1, 2):
            reflectance, shading = layers(seed)
            reflectance[:3] = 0
            save(folder / albedo / scene / f"frame_000{seed}.png", to_display(reflectance))
            save(folder / "shading" / scene / f"out_017{seed}.png", to_display(shading))
    return folder


def annotation():
    """For `make_iiw`'s image, the image itself has a WHDR of 25 % linear, and none in sRGB."""
    points = [{"id": n, "x": n / 4 + 0.1, "y": 0.5, "opaque": n < 3} for n in range(4)]
    said = [
        (0, 1, "E", 1),
        (0, 2, "1", 2.5),
        (2, 1, "2", 0.5),
        (0, 3, "2", 9),
        (0, 2, None, 9),
        (0, 2, "E", None),
    ]
    keys = ("point1", "point2", "darker", "darker_score")
    comparisons = [dict(zip(keys, row, strict=True)) for row in [*said, (0, 2, "E", 0), (0, 2, "2", -1)]]
    return {"intrinsic_points": points, "intrinsic_comparisons": comparisons}


def make_iiw(folder, ids=(7, 10)):
    stripes = np.broadcast_to(np.repeat([0.3, 0.35, 0.8, 0.5], 10)[:, None], (30, 40, 3))
    for number in ids:
        save(folder / "data" / f"{number}.png", to_display(stripes))
        (folder / "data" / f"{number}.json").write_text(json.dumps(annotation()))
    return folder
