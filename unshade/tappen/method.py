"""From an image to the labels of its derivatives, and from those to shading."""

import numpy as np

from unshade.image.colour import srgb_to_linear
from unshade.image.gradients import Pair, both_inside, derivatives, shading_without
from unshade.image.resize import WORKING_SIDE, shrink, shrink_mask
from unshade.tappen.contours import along_contours
from unshade.tappen.measures import measure
from unshade.tappen.model import Refined, TappenModel, load_tappen
from unshade.tappen.options import TappenOptions
from unshade.tappen.slides import slides_evidence
from unshade.tappen.trees import vote
from unshade.tappen.view import View

_SMALLEST_SIDE = 3
_VISIBLE_STEP = 0.05


def tappen_shading(image: np.ndarray, mask: np.ndarray, options: TappenOptions | None = None) -> np.ndarray:
    """Log grey shading (H, W) of a linear (H, W, 3) image, judged inside the (H, W) mask."""
    options = options or TappenOptions()
    view = View.of(image, mask, options.light)
    return shading_without(paint_labels(view, load_tappen(options.model), options), view.log_grey, mask)


def label_map(
    image: np.ndarray, mask: np.ndarray | None = None, options: TappenOptions | None = None
) -> np.ndarray:
    """A linear picture at the working size: white for paint, black for shading, grey for no change."""
    options = options or TappenOptions()
    image = shrink(image, WORKING_SIDE)
    mask = np.ones(image.shape[:2], bool) if mask is None else ~shrink_mask(~mask, WORKING_SIDE)
    view = View.of(image, mask, options.light)
    dx, dy = derivatives(view.log_grey)
    paint_x, paint_y = paint_labels(view, load_tappen(options.model), options)
    size_x, size_y = np.abs(dx) * view.inside, np.abs(dy) * both_inside(mask)[1]

    def at_pixels(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.pad(x, ((0, 0), (0, 1))) + np.pad(y, ((0, 1), (0, 0)))

    lean = at_pixels(size_x * (paint_x - 0.5), size_y * (paint_y - 0.5))
    shown = 0.5 + lean / np.maximum(at_pixels(size_x, size_y), _VISIBLE_STEP)
    return np.repeat(srgb_to_linear(shown)[..., None], 3, axis=2)


def paint_labels(view: View, model: TappenModel, options: TappenOptions) -> Pair:
    """How much of each x and y derivative is paint: 0 or 1 by the slides, else a share between them."""
    if min(view.mask.shape) < _SMALLEST_SIDE or not view.mask.any():
        return derivatives(np.zeros_like(view.log_grey))
    x, y = (view_labels(way, model, options) for way in view.both_ways())
    return x, y.T


def refined_evidence(view: View, model: Refined, options: TappenOptions) -> np.ndarray:
    """Log odds of paint for each x derivative."""
    colour = options.colour and (view.has_colour or not options.form)
    trees = model.both if colour and options.form else model.colour if colour else model.form
    return vote(trees, measure(view, colour=colour, form=options.form), view.inside)


def view_labels(view: View, model: TappenModel, options: TappenOptions) -> np.ndarray:
    """The labels of the x derivatives alone."""
    if options.slides:
        evidence, compatibility = slides_evidence(view, model.slides, options), model.slides.compatibility
    else:
        evidence, compatibility = refined_evidence(view, model.refined, options), model.refined.compatibility
    if options.propagation:
        paint = along_contours(evidence, view, compatibility)
    else:
        paint = (1 + np.tanh(evidence / 2)) / 2
    return (paint > 0.5).astype(np.float32) if options.slides else paint
