import numpy as np

from unshade import Layers, read_image, write_image
from unshade.files import write_mask

HEIGHT, WIDTH = 32, 48


def scene(seed=0, light=1):
    """Coloured patches under a light that fades to one side."""
    paint = np.random.default_rng(seed).uniform(0.1, 0.9, (4, 6, 3)).repeat(8, axis=0).repeat(8, axis=1)
    shading = np.tile(np.geomspace(0.3, 1, WIDTH)[::light, None], (HEIGHT, 1, 1))
    return Layers(paint.astype(np.float32), shading.astype(np.float32))


def save_photo(path, seed=0, light=1):
    layers = scene(seed, light)
    write_image(path, layers.reflectance * layers.shading, None if str(path).endswith("exr") else "srgb")
    return read_image(path)


def save_mask(path, shape=(HEIGHT, WIDTH)):
    mask = np.zeros(shape, bool)
    mask[4:24, 10:40] = True
    write_mask(path, mask)
    return mask


def product(name, suffix="exr"):
    return read_image(f"{name}_reflectance.{suffix}") * read_image(f"{name}_shading.{suffix}")
