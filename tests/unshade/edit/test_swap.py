import numpy as np

from tests.unshade.cli.pictures import scene
from unshade import Layers, swap_lighting


def test_swapping_gives_the_other_frame_whatever_the_layers_scales():
    one, other = scene(), scene(light=-1)
    swapped = swap_lighting(one, Layers(other.reflectance * 5, other.shading / 5))
    np.testing.assert_allclose(swapped, [each.reflectance * each.shading for each in (other, one)], rtol=1e-5)
