"""Making one surface come out alike in overlapping views.

A network judges each photograph by what else is in it, so two views of a wall get different shading.
Each new view is therefore matched with the earlier ones, first by SIFT features and a homography and then
by optical flow, and is given a smooth correction that brings it to them.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from unshade.image.colour import grey

_FEATURES, _PROBES = 400, 128
"""All of a view's features align it with another. The strongest few choose the views worth trying."""
_MOST_NEIGHBOURS = 4
_FEWEST_MATCHES = 10
_PARALLAX = 0.02
"""How far a match may lie from the homography, as a share of the long side."""
_SAME_LIGHT = 0.15
"""In log brightness, once the exposures are made equal."""
_SAME_TEXTURE = 0.9
"""A local correlation. It pairs up a surface whose light has changed, as on a turntable."""
_LEAST_SHARED = 1 / 3
"""If less of an overlap agrees, the views share only an object, such as a colour chart."""
_REACH = 0.4
"""The share of the long side over which a correction fades beyond the overlap, or a long set would drift."""


@dataclass(frozen=True)
class _View:
    points: np.ndarray
    descriptors: np.ndarray
    """RootSIFT, strongest first, so that a dot product is a similarity."""
    texture: np.ndarray
    """Local contrast without the light, as uint8. This and the following are at half size."""
    logs: np.ndarray
    log_gain: np.ndarray
    inside: np.ndarray


class OverlappingViews:
    def __init__(self) -> None:
        self._views: list[_View] = []

    def add(self, logs: np.ndarray, log_gain: np.ndarray, inside: np.ndarray) -> np.ndarray:
        """The gain for a photograph, corrected to agree with the earlier views. Both are logs, (H, W, 3)."""
        view = _describe(logs, log_gain, inside)
        if len(view.points) < _FEWEST_MATCHES:
            return log_gain
        sums = self._compare(view)
        distance = cv2.distanceTransform(np.uint8(sums[..., 3] == 0), cv2.DIST_L2, 3)
        fading = cv2.GaussianBlur(np.exp(-distance / (_REACH * max(distance.shape))), (0, 0), 2)
        correction = _filled(sums) * fading[..., None]
        # In half precision, because a set may have thousands of views.
        logs16, gain16 = (part.astype(np.float16) for part in (view.logs, view.log_gain + correction))
        self._views.append(replace(view, logs=logs16, log_gain=gain16))
        return log_gain + cv2.resize(correction, logs.shape[1::-1])

    def _compare(self, view: _View) -> np.ndarray:
        """The sum of `_differences` over a few earlier views, each chosen to cover what the others left."""
        sums = np.zeros((*view.texture.shape, 4), np.float32)
        best = [(view.descriptors[:_PROBES] @ earlier.descriptors.T).max(axis=1) for earlier in self._views]
        votes = np.maximum(np.array(best) - 0.9, 0)
        columns, rows = view.points[:_PROBES].astype(int).T
        for _ in range(min(_MOST_NEIGHBOURS, len(votes))):
            scores = votes @ np.where(sums[rows, columns, 3] > 0, 0.02, 1)
            earlier = self._views[chosen := scores.argmax()]
            votes[chosen] = -1
            if (homography := _homography(view, earlier)) is not None:
                sums += _differences(view, earlier, _places(view, earlier, homography))
        return sums


def _describe(logs: np.ndarray, log_gain: np.ndarray, inside: np.ndarray) -> _View:
    brightness = grey(logs)
    detail = brightness - cv2.GaussianBlur(brightness, (0, 0), 6)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), 6) + 0.05**2)
    texture = np.clip(128 + 45 * detail / contrast, 0, 255).astype(np.uint8)
    found, descriptors = cv2.SIFT_create(_FEATURES).detectAndCompute(texture, inside.astype(np.uint8))
    order = np.argsort([-point.response for point in found]).astype(int)
    descriptors = descriptors[order] if found else np.zeros((0, 128), np.float32)
    half = tuple(max(side // 2, 16) for side in texture.shape[::-1])
    scale = np.divide(half, texture.shape[::-1])
    return _View(
        (np.reshape([found[index].pt for index in order], (-1, 2)) + 0.5) * scale - 0.5,
        np.sqrt(descriptors / np.maximum(descriptors.sum(axis=1, keepdims=True), 1)),
        *(
            cv2.resize(part, half, interpolation=cv2.INTER_AREA)
            for part in (texture, logs, log_gain, inside * np.uint8(255))
        ),
    )


def _homography(view: _View, earlier: _View) -> np.ndarray | None:
    """From `view` to `earlier`, or None if they do not overlap."""
    similarity = view.descriptors @ earlier.descriptors.T
    nearest, ours = similarity.argmax(axis=1), np.arange(len(similarity))
    second, first = np.partition(similarity, -2, axis=1)[:, -2:].T
    # Mutual, and passing Lowe's ratio test on squared distances.
    good = (similarity.argmax(axis=0)[nearest] == ours) & (1 - first < 0.8**2 * (1 - second))
    if good.sum() < _FEWEST_MATCHES:
        return None
    homography, fitting = cv2.findHomography(
        view.points[good], earlier.points[nearest[good]], cv2.USAC_MAGSAC, _PARALLAX * max(view.texture.shape)
    )
    return homography if homography is not None and fitting.sum() >= _FEWEST_MATCHES else None


def _places(view: _View, earlier: _View, homography: np.ndarray) -> np.ndarray:
    """(h, w, 2): where each pixel of `view` lies in `earlier`. Optical flow adds the parallax."""
    size = view.texture.shape[::-1]
    # Where the earlier view ends this one's texture is left, so that its border attracts no flow.
    texture = cv2.warpPerspective(
        earlier.texture,
        homography,
        size,
        view.texture.copy(),
        cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        cv2.BORDER_TRANSPARENT,
    )
    optical_flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    optical_flow.setFinestScale(0)
    pixels = np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size)))
    return cv2.perspectiveTransform(pixels + optical_flow.calc(view.texture, texture, None), homography)


def _differences(view: _View, earlier: _View, places: np.ndarray) -> np.ndarray:
    """(h, w, 4): the earlier result minus this one, then 1; but all 0 where they show different surfaces."""
    texture, logs, log_gain, inside = (
        cv2.remap(part, places, None, cv2.INTER_LINEAR)
        for part in (earlier.texture, np.float32(earlier.logs), np.float32(earlier.log_gain), earlier.inside)
    )
    overlap = np.minimum(inside, view.inside) == 255
    ratio = logs - view.logs
    exposure = np.median(ratio[overlap], axis=0) if overlap.any() else np.float32(0)
    ratio -= exposure
    same_light = grey(ratio * ratio) < _SAME_LIGHT**2
    shared = overlap & (same_light | (_correlation(view.texture, texture) > _SAME_TEXTURE))
    shared &= shared.sum() > _LEAST_SHARED * overlap.sum()
    # Only brightness is taken from the pixels, because a slight misalignment would bleed their colours.
    difference = log_gain - view.log_gain + exposure + grey(ratio)[..., None]
    return np.dstack([difference, np.ones_like(shared)]) * shared[..., None]


def _correlation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    one, other = (texture - np.float32(128) for texture in (first, second))
    both, ones, others = (cv2.blur(product, (7, 7)) for product in (one * other, one * one, other * other))
    return both / np.sqrt(ones * others + 1e3)


def _filled(sums: np.ndarray) -> np.ndarray:
    """The local weighted mean, taken over ever wider areas where there is little weight (push-pull)."""
    if max(sums.shape[:2]) <= 2:
        return np.tile(sums[..., :3].sum((0, 1)) / max(sums[..., 3].sum(), 1e-6), (*sums.shape[:2], 1))
    broad = cv2.resize(_filled(cv2.pyrDown(sums)), sums.shape[1::-1])
    local = cv2.GaussianBlur(sums, (0, 0), 1)
    return (local[..., :3] + 0.1 * broad) / (local[..., 3:] + 0.1)
