import numpy as np
import pytest

from curate.review import display
from tests.curate.day import lit_frames, slid
from unshade.image.colour import to_display


def test_half_a_pixel_shows_as_colour_and_a_change_of_light_does_not():
    own, *others = lit_frames(0)

    def colourfulness(frame):
        shown = to_display(display.overlay(display.edges(frame), [display.edges(other) for other in others]))
        return np.percentile(np.abs(shown[..., 0] - shown[..., 2].astype(int)), 95)

    assert colourfulness(slid(own, 0.5)) > max(100, 4 * colourfulness(own))


@pytest.mark.parametrize("shape", [(1, 1, 3), (40, 60, 3)])
@pytest.mark.parametrize("level", [0, -1, 1e6])
def test_a_featureless_frame_can_be_shown(shape, level):
    frame = np.full(shape, level, np.float32)
    edges = display.edges(frame)
    shown = [
        display.exposed(frame),
        display.even(frame),
        display.overlay(edges, [edges]),
        display.sharpest_corner([edges]),
    ]
    assert all(np.isfinite(picture).all() for picture in shown)


def test_a_black_frame_does_not_move_the_loupe_off_the_shared_corner():
    lit = np.full((60, 90, 3), 0.1, np.float32)
    lit[20:, 55:] = 0.8
    spot = display.sharpest_corner([display.edges(frame) for frame in (0 * lit, lit, lit)])
    assert spot == pytest.approx((55, 20), abs=7)


def test_the_histogram_follows_the_srgb_curve():
    counts = display.histogram(np.full((8, 8, 3), (-1, 0.22, 5), np.float32))
    assert [channel.index(16) for channel in counts] == [0, 32, 63]
