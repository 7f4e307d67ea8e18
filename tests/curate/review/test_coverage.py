import numpy as np
import pytest

from curate.review.coverage import light_coverage
from tests.curate.review.balls import DARK_PAINT, lit_balls, shading


@pytest.mark.parametrize(("lamps", "side"), [((-70, -40), "right"), ((30, 65), "left"), ((-60, 60), "front")])
def test_the_next_lamp_goes_opposite_the_others(lamps, side):
    assert light_coverage([lit_balls(lamp) for lamp in lamps]).next_lamp == side


def test_only_what_no_lamp_reached_is_shadow_whatever_the_paint_and_exposure(with_encoder):
    black = np.random.default_rng(0).normal(0, 1e-4, lit_balls(0).shape).astype(np.float32)
    found = light_coverage([lit_balls(-70), 0.2 * lit_balls(-50), black]).shadow
    light = np.maximum(shading(-70), shading(-50))
    assert found[light < 0.05].mean() > 0.7 and found[light > 0.4].mean() < 0.01
    assert found[DARK_PAINT].mean() < 0.1


def test_a_black_backdrop_is_not_shadow(with_encoder):
    frames = [
        np.pad(lit_balls(lamp), [(0, 100), (0, 0), (0, 0)], constant_values=1e-3) for lamp in (-70, -50)
    ]
    shadow = light_coverage(frames).shadow
    assert shadow[:-100].mean() > 0.02 and not shadow[-95:].any()


@pytest.mark.parametrize("shape", [(1, 1, 3), (40, 60, 3)])
def test_black_frames_give_finite_pictures(shape):
    assert np.isfinite(light_coverage([np.zeros(shape, np.float32)] * 2).brightest).all()
