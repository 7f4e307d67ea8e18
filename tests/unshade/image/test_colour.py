import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unshade.files.pictures import encoded, ramp
from unshade.image.colour import grey, linear_to_srgb, srgb_to_linear, to_display
from unshade.image.resize import shrink, shrink_mask


def test_the_srgb_curve_has_its_published_values():
    assert srgb_to_linear(np.array([0, 0.04, 0.5, 1])) == pytest.approx([0, 0.003096, 0.214041, 1], abs=1e-6)


@given(st.floats(-1, 8))
def test_the_two_curves_undo_each_other(value):
    assert srgb_to_linear(linear_to_srgb(value)) == pytest.approx(value, rel=1e-5, abs=1e-6)


def test_every_8_bit_level_survives_display():
    levels = np.arange(256)
    assert (to_display(srgb_to_linear(levels / 255)) == levels).all()
    assert np.abs(to_display(ramp()).astype(int) - encoded(ramp())).max() <= 1


def test_display_clips_what_it_cannot_show():
    assert to_display(np.array([-1, np.nan, 7, np.inf])).tolist() == [0, 0, 255, 255]


def test_grey_is_the_mean():
    np.testing.assert_allclose(grey(ramp()), ramp().mean(axis=2), atol=1e-6)


def test_shrinking_keeps_light_and_channels_and_never_enlarges():
    image = ramp(100, 50)[..., :1]
    assert shrink(image, 200) is image
    assert shrink(image, 30).shape == (15, 30, 1)
    assert shrink(image, 30).mean() == pytest.approx(image.mean(), rel=1e-5)


def test_one_masked_pixel_survives_shrinking():
    mask = np.zeros((60, 120), bool)
    mask[31, 61] = True
    assert np.argwhere(shrink_mask(mask, 20)).tolist() == [[5, 10]]
