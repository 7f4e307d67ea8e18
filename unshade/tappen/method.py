"""From an image to the labels of its derivatives, and from those to shading."""

import cv2
import numpy as np

from unshade.image.colour import srgb_to_linear
from unshade.image.gradients import Pair, both_inside, derivatives
from unshade.image.resize import WORKING_SIDE, shrink, shrink_mask
from unshade.tappen.contours import along_contours
from unshade.tappen.measures import measure
from unshade.tappen.model import Refined, TappenModel, load_tappen
from unshade.tappen.options import TappenOptions
from unshade.tappen.slides import slides_evidence
from unshade.tappen.trees import vote
from unshade.tappen.view import LogImage

_SMALLEST_SIDE = 3
_VISIBLE_STEP = 0.05
_FINE_SHARE, _COARSE_SHARE = 0.7, 0.45
_DOUBT = 0.07
"""A derivative counts half in the integration when its shading is this uncertain."""
_ITERATIONS = 6


def tappen_shading(image: np.ndarray, mask: np.ndarray, options: TappenOptions | None = None) -> np.ndarray:
    """Log grey shading (H, W) of a linear (H, W, 3) image, judged inside the (H, W) mask."""
    options = options or TappenOptions()
    view = LogImage.of(image, mask, options.light)
    return labelled_shading(view, paint_labels(view, load_tappen(options.model), options))


def labelled_shading(view: LogImage, paint: Pair) -> np.ndarray:
    """Log shading (H, W) from the shares of paint. Doubtful derivatives count less, so errors stay local."""
    import torch

    from unshade.poisson import integrate

    slopes, weights = [], []
    for step, share, inside in zip(derivatives(view.log_grey), paint, both_inside(view.mask), strict=True):
        doubt = np.abs(step) * np.sqrt(np.maximum(share * (1 - share), 0))
        slopes.append(torch.from_numpy(step * (1 - share)).float()[None, None])
        weights.append(torch.from_numpy(inside / (1 + doubt / _DOUBT)).float()[None, None])
    # The weights alone need only a few iterations, but a mask needs the solve to converge.
    iterations = _ITERATIONS if view.mask.all() else None
    return integrate(slopes[0], slopes[1], (weights[0], weights[1]), iterations)[0, 0].numpy()


def label_map(
    image: np.ndarray, mask: np.ndarray | None = None, options: TappenOptions | None = None
) -> np.ndarray:
    """A linear picture at the working size: white for paint, black for shading, grey for no change."""
    options = options or TappenOptions()
    image = shrink(image, WORKING_SIDE)
    mask = np.ones(image.shape[:2], bool) if mask is None else ~shrink_mask(~mask, WORKING_SIDE)
    view = LogImage.of(image, mask, options.light)
    dx, dy = derivatives(view.log_grey)
    paint_x, paint_y = paint_labels(view, load_tappen(options.model), options)
    size_x, size_y = np.abs(dx) * view.inside, np.abs(dy) * both_inside(mask)[1]

    def at_pixels(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.pad(x, ((0, 0), (0, 1))) + np.pad(y, ((0, 1), (0, 0)))

    lean = at_pixels(size_x * (paint_x - 0.5), size_y * (paint_y - 0.5))
    shown = 0.5 + lean / np.maximum(at_pixels(size_x, size_y), _VISIBLE_STEP)
    return np.repeat(srgb_to_linear(shown)[..., None], 3, axis=2)


def paint_labels(view: LogImage, model: TappenModel, options: TappenOptions) -> Pair:
    """How much of each x and y derivative is paint: 0 or 1 by the slides, else a share between them."""
    if min(view.mask.shape) < _SMALLEST_SIDE or not view.mask.any():
        return derivatives(np.zeros_like(view.log_grey))
    x, y = (view_labels(way, model, options) for way in view.both_ways())
    return x, y.T


def refined_evidence(view: LogImage, model: Refined, options: TappenOptions) -> np.ndarray:
    """Log odds of paint for each x derivative. The image at half its size adds those of softer edges."""
    colour = options.colour and (view.has_colour or not options.form)
    trees = model.both if colour and options.form else model.colour if colour else model.form
    fine = vote(trees, measure(view, colour=colour, form=options.form), view.inside)
    if min(view.mask.shape) < 2 * _SMALLEST_SIDE:
        return fine
    half = view.halved()
    found = vote(trees, measure(half, colour=colour, form=options.form), half.inside)
    coarse, cover = (cv2.resize(x, fine.shape[::-1]) for x in (found, half.inside.astype(np.float32)))
    return (fine * (1 + (_FINE_SHARE - 1) * cover) + _COARSE_SHARE * coarse) * view.inside


def view_labels(view: LogImage, model: TappenModel, options: TappenOptions) -> np.ndarray:
    """The labels of the x derivatives alone."""
    if options.slides:
        evidence, compatibility = slides_evidence(view, model.slides, options), model.slides.compatibility
    else:
        evidence, compatibility = refined_evidence(view, model.refined, options), model.refined.compatibility
    if options.propagation or (options.propagation is None and options.slides):
        paint = along_contours(evidence, view, compatibility)
    else:
        paint = (1 + np.tanh(evidence / 2)) / 2
    return (paint > 0.5).astype(np.float32) if options.slides else paint
