import cv2
import numpy as np
import torch

from unshade.image.colour import srgb_to_linear
from unshade.solver import photo_guide


def batch(picture):
    return torch.from_numpy(srgb_to_linear(picture / 255)).permute(2, 0, 1)[None]


def test_is_opencvs_luv_of_the_displayed_picture():
    picture = np.random.default_rng(0).integers(256, size=(60, 60, 3), dtype=np.uint8)
    picture[:20] //= 8
    picture[-3:] = 255
    guide = photo_guide(batch(picture))[0].permute(1, 2, 0).numpy()
    difference = guide - (cv2.cvtColor(picture, cv2.COLOR_RGB2Luv) + 0.5)
    assert np.abs(difference).max() <= 2
    assert np.abs(difference).mean() < 0.6


def test_neither_exposure_nor_a_black_surround_matters():
    image = torch.rand(1, 3, 4, 4, generator=torch.Generator().manual_seed(0))
    guides = photo_guide(torch.cat([image, image / 64]))
    assert torch.equal(guides[0], guides[1])
    assert torch.equal(photo_guide(torch.nn.functional.pad(image, (0, 50, 0, 50)))[0, :, :4, :4], guides[0])


def test_black_and_negative_pixels_are_black():
    guide = photo_guide(torch.tensor([0.0, -1]).expand(1, 3, 1, 2))
    assert guide.flatten().tolist() == [0.5, 0.5, 97.5, 97.5, 136.5, 136.5]
