"""CPU seconds and peak memory of each public function, and of the commands that edit, small and large.

    python benchmarks/library_speed.py [--megapixels 0.3 24] [--frames 3 8 100] [--only WORD]

Each cell is a process of its own, whose peak includes Python, the libraries and the inputs. A function's
seconds are those of one call, after a tiny one has loaded what it needs. A command's are the whole process's.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

UNSHADE = Path(sys.executable).with_name("unshade")
TINY, SCENE = 0.01, 0.3


class Inputs:
    """Each is made when first asked for, so that a cell's memory holds only what it uses."""

    def __init__(self, folder, megapixels, count=2):
        self.folder, self.count = Path(folder, f"{megapixels:g}"), count
        unit = round((megapixels * 1e6 / 6) ** 0.5)
        self.size = 3 * unit, 2 * unit

    def frame(self, number):
        import cv2
        from import_speed import lighting

        return cv2.resize(lighting(number % 25), self.size)

    def save(self):
        import unshade
        from unshade.files import write_mask

        for number in range(2):
            unshade.write_image(self.folder / f"{number}.jpg", self.frame(number))
        write_mask(self.folder / "mask.png", self.mask)

    @cached_property
    def mask(self):
        import cv2
        import numpy as np

        width, height = self.size
        return (
            cv2.circle(np.zeros((height, width), np.uint8), (width // 2, height // 2), height // 3, 1, -1) > 0
        )

    def layers(self, number):
        from unshade import Layers

        frame = self.frame(number)
        return Layers(frame, frame[..., 1:2] + 0.1)


def by_size(inputs):
    """By name, what prepares a call on one or two pictures."""
    import unshade

    folder, frame, layers = inputs.folder, inputs.frame, inputs.layers

    def decomposing(**options):
        return partial(unshade.decompose, frame(0), **options)

    def solving():
        import torch

        from unshade.solver import photo_guide

        image = torch.from_numpy(frame(0)).permute(2, 0, 1)[None]
        return partial(unshade.bilateral_solve, image, photo_guide(image))

    return {
        "read_image, JPEG": lambda: partial(unshade.read_image, folder / "0.jpg"),
        "write_image, EXR": lambda: partial(unshade.write_image, folder / "out.exr", frame(0)),
        "write_image, sRGB PNG": lambda: partial(unshade.write_image, folder / "out.png", frame(0), "srgb"),
        "decompose": decomposing,
        "decompose, masked and grey": lambda: decomposing(mask=inputs.mask, coloured=False),
        "decompose, Tappen": lambda: decomposing(method="tappen"),
        "decompose, Retinex": lambda: decomposing(method="retinex"),
        "retexture": lambda: partial(unshade.retexture, layers(0), inputs.mask, frame(1)[:500, :500]),
        "swap_lighting": lambda: partial(unshade.swap_lighting, layers(0), layers(1)),
        "bilateral_solve": solving,
    }


def by_count(inputs):
    """The same for a scene's frames."""
    from unshade.metrics import mpre
    from unshade.weiss import weiss_reflectance

    def scoring():
        layers = list(map(inputs.layers, range(inputs.count)))
        return partial(mpre, layers, [each.reflectance for each in layers], inputs.mask)

    return {
        "weiss_reflectance": lambda: partial(
            weiss_reflectance, list(map(inputs.frame, range(inputs.count))), inputs.mask
        ),
        "metrics.mpre": scoring,
    }


COMMANDS = {
    "unshade retexture": "retexture 0.jpg --mask mask.png --texture 1.jpg --out new.png --overwrite",
    "unshade swap": "swap 0.jpg 1.jpg --out swapped --overwrite",
}


def child(folder, name, megapixels, count):
    inputs = Inputs(folder, float(megapixels), int(count))
    if name == "save":
        return inputs.save()
    for each in (Inputs(folder, TINY), inputs):
        call = (by_size(each) | by_count(each))[name]()
        start = time.process_time()
        call()
    return print(time.process_time() - start)


def cell(folder, name, megapixels, count=2):
    if name in COMMANDS:
        command, where = [UNSHADE, *COMMANDS[name].split()], Inputs(folder, megapixels).folder
    else:
        command, where = (
            [sys.executable, __file__, "--child", folder, name, str(megapixels), str(count)],
            None,
        )
    with subprocess.Popen(command, cwd=where, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed at {megapixels} MP")
    seconds = usage.ru_utime + usage.ru_stime if name in COMMANDS else float(printed or 0)
    return f"{seconds:.2f} s, {usage.ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10):.0f} MB"


def print_table(names, columns):
    """`columns` gives, by heading, what measures a row's cell."""
    if names:
        print("\n| |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    for name in names:
        print("|", " | ".join([name, *(measure(name) for measure in columns.values())]), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megapixels", type=float, nargs="+", default=[0.3, 24])
    parser.add_argument("--frames", type=int, nargs="+", default=[3, 8, 100])
    parser.add_argument("--only", default="", help="the rows with this in their name")
    parser.add_argument("--child", nargs=4, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return child(*options.child)
    with TemporaryDirectory() as folder:
        sizes, counts, tiny = options.megapixels, options.frames, Inputs(folder, TINY)
        for megapixels in (TINY, *sizes):
            cell(folder, "save", megapixels)
        print_table(
            [name for name in (*by_size(tiny), *COMMANDS) if options.only in name],
            {f"{size:g} MP": partial(cell, folder, megapixels=size) for size in sizes},
        )
        print_table(
            [name for name in by_count(tiny) if options.only in name],
            {f"{n} frames of {SCENE} MP": partial(cell, folder, megapixels=SCENE, count=n) for n in counts},
        )
    return None


if __name__ == "__main__":
    main()
