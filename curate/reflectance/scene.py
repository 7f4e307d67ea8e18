"""A stored scene's reflectance and shadings, at the working size or at the originals'."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from curate.reflectance.registration import FineRegistration, moved
from db import Frame, Scene, Store
from unshade.sets.decomposition import MOST_AT_ONCE, require_set, working_reflectance
from unshade.sets.frames import SetFrame, spread
from unshade.sets.merge import frame_weight, merged_reflectance

if TYPE_CHECKING:
    from unshade.models.model import Model

# Originals are decoded ahead, while the network runs, as long as they hold no more pixels than this.
_PIXELS_AHEAD = 75_000_000


def scene_reflectance(store: Store, scene: Scene, model: "Model | None" = None) -> np.ndarray:
    """Linear (H, W, 3) at the working size, in the scene's coordinates. The default model is the shipped one.

    It uses the frames that this record holds and that are not rejected.
    """
    kept = spread([frame for frame in scene.frames if frame.status != "rejected"], MOST_AT_ONCE)
    require_set(len(kept), "net", has_model=False)
    frames = [SetFrame(*store.aligned(frame)) for frame in kept]
    reflectance = working_reflectance(frames, model=model)
    return merged_reflectance(reflectance, frames, (frame_weight(frame, reflectance) for frame in frames))


class FullSizeScene:
    """Reads the originals as a stream, so memory does not grow with their number."""

    def __init__(self, store: Store, frames: Sequence[Frame], on_frame: Callable[[], None]) -> None:
        self._store, self._on_frame = store, on_frame
        # The first sets the coordinates, so it should be one that stood still.
        self._frames = sorted(frames, key=lambda frame: frame.to_reference != np.eye(3).tolist())
        self._scale = max(frames[0].size) / store.working_side
        self._registration = FineRegistration(math.ceil(1.5 * self._scale) + 1)
        self._moves: dict[int, np.ndarray | None] = {}

    def reflectance(self, method: str, load_model: "Callable[[], Model] | None") -> np.ndarray:
        with ThreadPoolExecutor(1) as reader:
            originals = self._originals(reader)
            model = load_model() if load_model else None
            some = spread(self._frames, MOST_AT_ONCE)
            reflectance = working_reflectance([self._small(frame) for frame in some], method, model)
            weights = (frame_weight(self._small(frame), reflectance) for frame in self._frames)
            return merged_reflectance(reflectance, originals, weights)

    def shadings(self, reflectance: np.ndarray) -> Iterator[tuple[Frame, np.ndarray]]:
        """Each frame, registered, over the reflectance."""
        with ThreadPoolExecutor(1) as reader:
            for frame, (pixels, _, _) in zip(self._frames, self._originals(reader), strict=True):
                yield frame, np.divide(pixels, reflectance, out=pixels)

    def _originals(self, reader: ThreadPoolExecutor) -> Iterator[SetFrame]:
        """Starts reading at once, and keeps a few frames ahead."""
        ahead = min(max(1, _PIXELS_AHEAD // math.prod(self._frames[0].size)), 4)
        jobs = deque(reader.submit(self._read, frame) for frame in self._frames[:ahead])

        def stream() -> Iterator[SetFrame]:
            for upcoming in range(ahead, ahead + len(self._frames)):
                original = jobs.popleft().result()
                if upcoming < len(self._frames):
                    jobs.append(reader.submit(self._read, self._frames[upcoming]))
                yield original
                del original
                self._on_frame()

        return stream()

    def _small(self, frame: Frame) -> SetFrame:
        return SetFrame(*self._store.aligned(frame))

    def _read(self, frame: Frame) -> SetFrame:
        original = SetFrame(*self._store.aligned(frame, full_size=True))
        if frame.id not in self._moves:
            self._moves[frame.id] = self._registration.measure(original) if self._scale > 1 else None
        return moved(original, self._moves[frame.id])
