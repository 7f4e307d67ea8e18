"""The `capture` command with one stored render in place of the renderer, to save its time."""

import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import unshade.render
from capture.virtual.scene import SIZE

SEED = 1
render_scene = unshade.render.render_scene


@cache
def stored_render():
    """The render, and a file of it for other processes that lasts as long as this one."""
    render, folder = render_scene(SEED, size=SIZE, lights=4, kind="tabletop"), TemporaryDirectory()
    np.savez(Path(folder.name, "render.npz"), **vars(render))
    return render, folder


def render_file():
    return Path(stored_render()[1].name, "render.npz")


def renderer_of(render):
    return lambda seed, *, size, lights, kind: unshade.render.Render(
        render.reflectance, render.shading[:lights]
    )


def use_render_file(path):
    unshade.render.render_scene = renderer_of(unshade.render.Render(**np.load(path)))


def command(*arguments):
    """The line that runs `capture scene --camera virtual` in another process."""
    return [
        sys.executable,
        __file__,
        str(render_file()),
        "scene",
        "--camera",
        "virtual",
        *map(str, arguments),
    ]


if __name__ == "__main__":
    from capture.cli import app

    use_render_file(sys.argv.pop(1))
    app()
