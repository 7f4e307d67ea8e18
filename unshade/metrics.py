"""The field's error measures, on linear NumPy images of shape (H, W) or (H, W, C).

The estimate always comes first and is the side that gets scaled, so that neither a
zero nor a dimmer estimate can lower an error. Masks are (H, W), true or non-zero where pixels count.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unshade.errors import UnshadeError
from unshade.image.colour import grey
from unshade.layers import Layers

MIT_WINDOW = 20
DETAIL_TILE = 16
WHDR_EQUAL_RATIO = 1.1
LIT_FRACTION = 0.02
"""A pixel is lit where it has this share of its frame's 99th percentile."""
_ROWS_AT_ONCE = 8
_SSIM_WINDOW, _SSIM_SIGMA = 11, 1.5


def si_mse(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """Mean squared error after one least-squares scale, shared by all channels."""
    cross, own, true, count = _products(estimate, truth, mask).sum(axis=(1, 2))
    return float(_residual(cross, own, true) / count)


def local_error(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """One layer's LMSE (Grosse et al. 2009): grey, a scale per window of 20, over the truth's energy."""
    cross, own, true, _ = _window_sums(_products(_grey(estimate), _grey(truth), mask), MIT_WINDOW)
    if not true.any():
        raise UnshadeError("the true layer is black in every window, so LMSE is undefined")
    return float(_residual(cross, own, true).sum() / true.sum())


def lmse(estimate: Layers, truth: Layers, mask: np.ndarray | None = None) -> float:
    """MIT Intrinsic's score: the mean of the two layers' `local_error`."""
    reflectance = local_error(estimate.reflectance, truth.reflectance, mask)
    return (reflectance + local_error(estimate.shading, truth.shading, mask)) / 2


def si_lmse(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """Sintel's local score: `si_mse` in windows of a tenth of the long side, at half-window steps."""
    window = max(2, max(truth.shape[:2]) // 10)
    cross, own, true, count = _window_sums(_products(estimate, truth, mask), window)
    if not count.any():
        raise UnshadeError("no whole window holds a valid pixel, so si-LMSE is undefined")
    return float(_residual(cross, own, true).sum() / count.sum())


def psnr(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """`si_mse` in decibels below a white of 1, up to 100."""
    return float(-10 * np.log10(max(si_mse(estimate, truth, mask), 1e-10)))


def ssim(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """Structural similarity (Wang et al. 2004) after one least-squares scale, for a white of 1.

    Windows are Gaussian and see only the mask's pixels. Those that cross the image's border are left out.
    """
    cross, own, _, _ = _products(estimate, truth, mask).sum(axis=(1, 2))
    inside, rim = _scored(mask, truth.shape[:2]), _SSIM_WINDOW // 2
    centres = np.pad(inside[rim:-rim, rim:-rim], rim)
    if not centres.any():
        raise UnshadeError(
            f"no window of {_SSIM_WINDOW} pixels is centred on a valid one, so SSIM is undefined"
        )
    guess, true = _masked_pair(estimate, truth, inside)
    guess = guess * (cross / own if own else 0)

    def blurred(values: np.ndarray) -> np.ndarray:
        return np.atleast_3d(cv2.GaussianBlur(values, (_SSIM_WINDOW, _SSIM_WINDOW), _SSIM_SIGMA))[centres]

    cover = blurred(inside.astype(np.float64))
    a, b, squares, product = (
        blurred(x) / cover for x in (guess, true.copy(), guess**2 + true**2, guess * true)
    )
    level = (2 * a * b + 0.01**2) / (a**2 + b**2 + 0.01**2)
    structure = (2 * (product - a * b) + 0.03**2) / (squares - a**2 - b**2 + 0.03**2)
    return float((level * structure).mean())


def brightness_error(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """The RMS error of log grey reflectance over the whole picture, with one free scale."""
    error, inside = _log_error(estimate, truth, mask)
    return float(error[inside].std())


def detail_error(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """`brightness_error` within tiles of 16 pixels, each with a scale of its own."""
    error, inside = _log_error(estimate, truth, mask)
    sums = np.stack([inside, error, error**2])
    for axis in (1, 2):
        sums = np.add.reduceat(sums, range(0, sums.shape[axis], DETAIL_TILE), axis)
    count, first, second = sums
    return float(np.sqrt(max((second - first**2 / np.maximum(count, 1)).sum(), 0) / count.sum()))


def colour_error(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None = None) -> float:
    """The mean angle between the estimated and the true RGB, in degrees. Black counts as grey."""
    guess, true, inside = _positive_pair(estimate, truth, mask)
    guess, true = (x[inside] / np.linalg.norm(x[inside], axis=1, keepdims=True) for x in (guess, true))
    return float(np.degrees(np.arccos(np.einsum("ic,ic->i", guess, true).clip(-1, 1))).mean())


@dataclass(frozen=True)
class Judgements:
    """People's comparisons of the reflectance at N pairs of points."""

    points: np.ndarray
    """(N, 2, 2): each pair's two (x, y), as fractions of the width and height."""
    darker: np.ndarray
    """(N,): 1 or 2 for the darker point, 0 where they are about equal."""
    weights: np.ndarray
    """(N,), positive."""


def disagreements(reflectance: np.ndarray, judgements: Judgements) -> np.ndarray:
    """(N,) bool: the comparisons that this reflectance gets wrong."""
    height, width = reflectance.shape[:2]
    columns = np.minimum((judgements.points[..., 0] * width).astype(int), width - 1)
    rows = np.minimum((judgements.points[..., 1] * height).astype(int), height - 1)
    values = np.atleast_3d(reflectance)[rows, columns].astype(np.float64).mean(axis=-1)
    first, second = np.maximum(values, 1e-10).T
    darker = np.select([second / first > WHDR_EQUAL_RATIO, first / second > WHDR_EQUAL_RATIO], [1, 2], 0)
    return darker != judgements.darker


def whdr(reflectance: np.ndarray, judgements: Judgements) -> float:
    """Weighted human disagreement rate (Bell et al. 2014), from 0 to 1, of the values as given."""
    return float(np.average(disagreements(reflectance, judgements), weights=judgements.weights))


@dataclass(frozen=True)
class Consistency:
    """How far one scene's log reflectance changes with the light, against how much there is of it."""

    spread: float
    contrast: float

    @property
    def inconsistency(self) -> float:
        """Spread over contrast; NaN for a flat reflectance, which has neither."""
        return self.spread / self.contrast if self.contrast > 1e-6 else float("nan")


def lit_everywhere(frames: Sequence[np.ndarray], valid: np.ndarray | None = None) -> np.ndarray:
    """(H, W) bool: valid pixels that are lit in every frame. `valid` is (H, W) or one mask a frame."""
    greys = np.stack([_grey(frame) for frame in frames])
    usable = np.logical_and.reduce(np.broadcast_to(True if valid is None else np.asarray(valid), greys.shape))
    if not usable.any():
        return usable
    white = np.percentile(greys[:, usable], 99, axis=1)
    return usable & (greys > LIT_FRACTION * white[:, None, None]).all(axis=0)


def consistency(
    reflectances: Sequence[np.ndarray], frames: Sequence[np.ndarray], valid: np.ndarray | None = None
) -> Consistency:
    """Compare the reflectances of a scene's registered frames, where all of them are lit."""
    lit = lit_everywhere(frames, valid)
    if not lit.any():
        raise UnshadeError("no pixel is lit in every frame, so consistency is undefined")
    logs = np.log(np.maximum([_grey(layer)[lit] for layer in reflectances], 1e-10), dtype=np.float64)
    logs -= logs.mean(axis=1, keepdims=True)
    return Consistency(spread=float(logs.std(axis=0).mean()), contrast=float(logs.mean(axis=0).std()))


def mpre(layers: Sequence[Layers], frames: Sequence[np.ndarray], valid: np.ndarray | None = None) -> float:
    """Mean pixel reconstruction error: each frame against its shading times every frame's reflectance."""
    inside = _scored(valid, frames[0].shape[:2])
    cross, own, true = np.zeros((3, len(frames), len(frames)))
    # Every pair's sums come from two matrix products, a band of rows at a time.
    for top in range(0, len(inside), _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        image, shading, reflectance = (
            _flattened(pictures, rows, inside)
            for pictures in (frames, [x.shading for x in layers], [x.reflectance for x in layers])
        )
        cross += (image * shading) @ reflectance.T
        own += shading**2 @ (reflectance**2).T
        true += np.einsum("ij,ij->i", image, image)[:, None]
    return float(_residual(cross, own, true).mean() / (3 * np.count_nonzero(inside)))


def _flattened(pictures: Sequence[np.ndarray], rows: slice, inside: np.ndarray) -> np.ndarray:
    """(N, values): these rows of each picture, in three channels, and 0 outside the mask."""
    band = np.empty((len(pictures), *inside[rows].shape, 3))
    for copy, picture in zip(band, pictures, strict=True):
        copy[:] = np.atleast_3d(picture[rows])
    band[:, ~inside[rows]] = 0
    return band.reshape(len(pictures), -1)


def _scored(mask: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.ones(shape, bool) if mask is None else np.asarray(mask, bool)
    if not mask.any():
        raise UnshadeError("the mask leaves no pixel to score")
    return mask


def _grey(image: np.ndarray) -> np.ndarray:
    return grey(np.atleast_3d(image))


def _masked_pair(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> Sequence[np.ndarray]:
    """Both as float64 (H, W, C) with the same channels, and 0 outside the mask."""
    if estimate.shape[:2] != truth.shape[:2]:
        raise UnshadeError(f"an estimate of {estimate.shape[:2]} cannot be scored against {truth.shape[:2]}")
    inside = [np.where(mask[..., None], np.atleast_3d(x), 0).astype(np.float64) for x in (estimate, truth)]
    return np.broadcast_arrays(*inside)


def _positive_pair(
    estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    inside = _scored(mask, truth.shape[:2])
    guess, true = (np.maximum(x, 0) + 1e-9 for x in _masked_pair(estimate, truth, inside))
    return guess, true, inside


def _log_error(
    estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """The error of each pixel, 0 outside the mask, and the mask. The offset keeps black from dominating."""
    guess, true, inside = _positive_pair(estimate, truth, mask)
    guess, true = grey(guess), grey(true)
    guess *= np.exp(np.median(np.log(true[inside] / guess[inside])))
    return np.log((guess + 0.01) / (true + 0.01)) * inside, inside


def _products(estimate: np.ndarray, truth: np.ndarray, mask: np.ndarray | None) -> np.ndarray:
    """(4, H, W): estimate x truth, estimate squared, truth squared and the count, summed over channels."""
    mask = _scored(mask, truth.shape[:2])
    guess, true = _masked_pair(estimate, truth, mask)
    sums = [np.einsum("ijc,ijc->ij", a, b) for a, b in ((guess, true), (guess, guess), (true, true))]
    return np.stack([*sums, mask * true.shape[2]])


def _window_sums(products: np.ndarray, window: int) -> np.ndarray:
    if min(products.shape[1:]) < window:
        raise UnshadeError(f"the image is smaller than the score's window of {window} pixels")
    step = window // 2
    return sliding_window_view(products, (window, window), axis=(1, 2))[:, ::step, ::step].sum(axis=(3, 4))


def _residual(cross: np.ndarray, own: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The squared error left by the best scale, which is zero for an all-zero estimate."""
    return np.maximum(true - cross**2 / np.where(own > 0, own, np.inf), 0)
