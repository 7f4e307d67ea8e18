"""How the checks grow with frames and scenes, on drawn frames at the working size.

python -m benchmarks.alignment_scale
"""

import time
import tracemalloc

import numpy as np

from curate.checks.duplicates import GRID, as_vectors, likeness
from curate.checks.features import extract_features
from curate.checks.frames import check_frames
from curate.checks.live import LiveCheck
from tests.curate.sets import geometry, knock, lighting, moved, noisy, wall
from unshade.files import Photo, PhotoInfo

SIZE = (1024, 683)
VALID = np.ones(SIZE[::-1], bool)
LIGHTS = [noisy(wall(0, SIZE) * lighting(light, SIZE), light) for light in range(10)]
BUMPED = moved(LIGHTS[1], knock(6, -3, 0.2, SIZE))


def scene(count: int) -> None:
    def run() -> list:
        images = [LIGHTS[0], BUMPED, *(LIGHTS[number % 10] for number in range(2, count))]
        return check_frames(lambda number: extract_features(images[number], ~VALID, VALID, {}), count).results

    start = time.perf_counter()
    assert geometry(run()) == [(1, "shifted")]
    seconds = time.perf_counter() - start
    tracemalloc.start()
    run()
    print(f"{count} frames: {seconds:.2f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at most")
    tracemalloc.stop()


def on_set() -> None:
    live, times = LiveCheck(), []
    for image in [*LIGHTS[2:9], BUMPED]:
        start = time.perf_counter()
        live.keep(live.judge(Photo(image, ~VALID, VALID, PhotoInfo(*SIZE))))
        times.append(f"{1000 * (time.perf_counter() - start):.0f}")
    print(f"on set, frames 1 to 8, the last one bumped: {', '.join(times)} ms")


def duplicates(count: int = 10_000) -> None:
    vectors = as_vectors([np.random.default_rng(0).bytes(count * 2 * GRID**2)])
    start = time.perf_counter()
    likeness(vectors[:1], vectors)
    print(f"one scene against {count}: {1000 * (time.perf_counter() - start):.0f} ms")


if __name__ == "__main__":
    for frames in (2, 8, 25, 100):
        scene(frames)
    on_set()
    duplicates()
