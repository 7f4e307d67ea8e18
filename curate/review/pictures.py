"""The pictures that the review page shows, and the figures that go with them."""

import threading
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np
from starlette.responses import JSONResponse, Response

import unshade
from curate.review import display
from curate.review.coverage import Coverage, light_coverage
from curate.review.payload import comparison_frames, kept_frames, pixel_key, training_key
from db import Frame, Scene, Store
from db.pixels.geometry import to_reference_at, warp_pixels, warp_valid
from db.records import FEWEST_FRAMES
from unshade.errors import UnshadeError
from unshade.files import encode_image


@dataclass(frozen=True)
class FrameKey:
    """A frame as a cache's key: equal to any other record of it that has the same pixels."""

    key: tuple[object, ...]
    frame: Frame = field(compare=False)


class Pictures:
    def __init__(self, store: Store, device: str | None = None) -> None:
        self.store = store
        self._model = cache(lambda: unshade.load_model(device=device))
        self._cached_edges = lru_cache(maxsize=32)(
            lambda key, registered: display.edges(self._pixels(key.frame, registered))
        )
        self._cached_coverage = lru_cache(maxsize=4)(
            lambda *keys: light_coverage([store.prepared(key.frame)[0] for key in keys], self._model())
        )
        # An original or the network can take a gigabyte, so they take turns.
        self._heavy_work = threading.Lock()

    def of_frame(self, scene: Scene, frame: Frame, kind: str, registered: bool) -> Response:
        registered = registered and frame.to_reference is not None
        match kind:
            case "photo":
                return _jpeg(display.exposed(self._pixels(frame, registered)))
            case "even":
                return _jpeg(display.even(self._pixels(frame, registered)))
            case "edges":
                return _jpeg(display.overlay(self._edges(frame, registered), self._other_edges(scene, frame)))
            case "mask":
                moved = self.store.excluded(frame, self.store.working(frame).valid.shape)
                return _png(display.tint(_placed(moved, frame, registered), display.RED))
            case "ignored":
                _, clipped, valid = self.store.working(frame)
                return _png(display.tint(_placed(clipped | ~valid, frame, registered), display.BLUE))
            case "spot":
                return JSONResponse(self._spot(scene, frame))
            case "exposure":
                return _jpeg(self.store.working(frame).pixels)
            case "clipping":
                return _png(display.tint(self.store.working(frame).clipped, display.RED, opacity=0.85))
            case "histogram":
                pixels, clipped, _ = self.store.working(frame)
                return JSONResponse({"channels": display.histogram(pixels), "clipped": float(clipped.mean())})
            case "original":
                with self._heavy_work:
                    return _jpeg(self.store.decode(frame, full_size=True).pixels)
        raise _unknown(kind)

    def of_scene(self, scene: Scene, kind: str) -> Response:
        scene = replace(scene, frames=tuple(kept_frames(scene)))
        if len(scene.frames) < FEWEST_FRAMES:
            raise UnshadeError(f"{scene.name!r} has fewer than two frames left: restore one, or shoot more")
        with self._heavy_work:
            match kind:
                case "reflectance":
                    from curate.reflectance.scene import scene_reflectance

                    return _jpeg(scene_reflectance(self.store, scene, self._model()))
                case "shadows":
                    coverage = self._coverage(scene)
                    return _jpeg(display.shadow_map(coverage.brightest, coverage.shadow))
                case "next-lamp":
                    coverage = self._coverage(scene)
                    return JSONResponse({"side": coverage.next_lamp, "shadow": float(coverage.shadow.mean())})
        raise _unknown(kind)

    def _spot(self, scene: Scene, frame: Frame) -> tuple[float, float]:
        """Where the loupe starts: on what moved, or else on a corner."""
        own = self._edges(frame, frame.registered)
        moved = self.store.excluded(frame, own.shape)
        if moved.any():
            return display.busiest_point(moved, own)
        return display.sharpest_corner([own, *self._other_edges(scene, frame)])

    def _coverage(self, scene: Scene) -> Coverage:
        return self._cached_coverage(*(FrameKey(training_key(frame), frame) for frame in scene.frames))

    def _edges(self, frame: Frame, registered: bool) -> np.ndarray:
        return self._cached_edges(FrameKey(pixel_key(frame, registered), frame), registered)

    def _other_edges(self, scene: Scene, frame: Frame) -> list[np.ndarray]:
        return [self._edges(other, other.registered) for other in comparison_frames(scene, frame)]

    def _pixels(self, frame: Frame, registered: bool) -> np.ndarray:
        pixels = self.store.working(frame).pixels
        return warp_pixels(pixels, to_reference_at(frame, pixels.shape)) if registered else pixels


def _placed(mask: np.ndarray, frame: Frame, registered: bool) -> np.ndarray:
    return ~warp_valid(~mask, to_reference_at(frame, mask.shape)) if registered else mask


def _jpeg(linear: np.ndarray) -> Response:
    return Response(encode_image(linear, ".jpg"), media_type="image/jpeg")


def _png(linear: np.ndarray) -> Response:
    return Response(encode_image(linear, ".png", "srgb"), media_type="image/png")


def _unknown(kind: str) -> UnshadeError:
    return UnshadeError(f"there is no picture called {kind!r}: reload the page")
