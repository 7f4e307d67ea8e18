import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.unshade.cli.pictures import scene
from unshade import Layers
from unshade.files.layers import Squeeze, fit_16_bits
from unshade.image.colour import to_16_bit


@given(seed=st.integers(0, 999), channels=st.sampled_from([1, 3]), spread=st.floats(0, 8))
def test_any_layers_fit_16_bits_with_their_product_kept(seed, channels, spread):
    random = np.random.default_rng(seed)
    image = random.uniform(-0.1, 1.1, (70, 5, 3)).clip(0, 1).astype(np.float32) ** 3
    shading = np.exp(spread * random.standard_normal((70, 5, channels), np.float32))
    fitted, squeeze = fit_16_bits(image, Layers(image / shading, shading))
    stored = to_16_bit(fitted.reflectance) / 65535 * to_16_bit(fitted.shading) / 65535
    assert np.abs(stored - image).max() < 1e-5
    assert squeeze.clipped == 0


def test_layers_that_can_fit_are_only_scaled():
    true = scene()
    image = true.reflectance * true.shading
    fitted, squeeze = fit_16_bits(image, Layers(true.reflectance * 50, true.shading / 50))
    ratio = fitted.shading / true.shading
    np.testing.assert_allclose(ratio, ratio.mean(), rtol=2e-4)
    assert squeeze == Squeeze(0, 0)
