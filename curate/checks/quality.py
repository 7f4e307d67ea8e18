"""Whether a frame is well taken. Masks cope with some clipping and darkness, so those may only inform."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import Any

import cv2
import numpy as np

from curate.checks import flags
from curate.checks.align.edges import quantile
from curate.checks.features import Features
from db import Flag

CLIPPED_NOTED, CLIPPED_MORE_THAN_OTHERS, CLIPPED_HOPELESS = 0.02, 0.6, 0.9
# In per cent of the picture. Lamps and glints clip less than this.
CLIPPED_WORTH_A_RETAKE = 10
# Highlights as a share of full scale, and as a share of the other frames'. Raking light is dim by nature.
DARK_NOTED, DARKER_NOTED, DARKER_HELD = 0.015, 1 / 8, 1 / 48
# Sharpness as a share of the other frames'. A blur of 1 px leaves about 0.45.
SOFTER_NOTED, SOFTER_HELD = 0.62, 0.5
SOFT_THROUGHOUT, SHARPEST = 0.09, 0.7
LEAST_LIGHT_CHANGE = 0.03
# Looking back only this many frames keeps a long time-lapse linear in time.
LIGHTS_COMPARED = 100

# Each setting's name, and how it is written.
_SETTINGS = {
    "aperture": ("aperture", "f/{:g}"),
    "focal_length": ("focal length", "{:g} mm"),
    "iso": ("ISO", "{:g}"),
    "shutter": ("shutter", "{:.3g} s"),
}


@dataclass(frozen=True)
class Quality:
    clipped: float
    highlights: float
    sharpness: float | None
    """Energy in the finest band of edges over that in the next; None where there are no edges."""
    lighting: np.ndarray
    """(24, 24, 3): the log of a tiny picture, NaN where it is clipped or outside the frame."""
    settings: Mapping[str, Any]


def measure_quality(features: Features, view: Features) -> Quality:
    """From a frame as shot, and the same frame aligned with the others."""
    fine, broad = features.energies.reshape(-1, 2).T
    strongest = broad >= quantile(broad, 0.9)
    sharpness = quantile(fine[strongest] / (broad[strongest] + 1e-12), 0.5)
    colour, spoiled = (
        cv2.resize(image, (24, 24), interpolation=cv2.INTER_AREA)
        for image in (view.colour, 1 - view.usable + view.clipped)
    )
    return Quality(
        clipped=float(features.clipped.sum() / max(features.usable.sum(), 1)),
        highlights=features.highlights,
        # Anything sharper is noise, which would make a clean frame look soft by comparison.
        sharpness=float(np.clip(sharpness, 1e-3, SHARPEST)) if features.has_detail else None,
        lighting=np.where(spoiled[..., None] < 0.1, np.log(colour + 0.01), np.nan),
        settings=features.settings,
    )


def quality_flags(
    frame: Quality, earlier: Sequence[Quality], later: Sequence[Quality], lightings: Sequence[Quality]
) -> list[Flag]:
    """Judge a frame beside the others of its scene. `lightings` are the frames that it must not repeat."""
    others = [*earlier, *later]
    return [
        *_clipping(frame, others),
        *_darkness(frame, others),
        *_blur(frame, others),
        *_changed_settings(frame, [*earlier, frame, *later]),
        *_same_light(frame, lightings),
    ]


def held_on_set(flag: Flag) -> Flag:
    """While the scene still stands a retake is cheap, so even a flag that only informs holds the frame."""
    slight = flag.name == flags.CLIPPED and (flag.figure or 0) < CLIPPED_WORTH_A_RETAKE
    return flag._replace(holds=flag.holds or not slight)


def _clipping(frame: Quality, others: Sequence[Quality]) -> Iterator[Flag]:
    if frame.clipped > CLIPPED_NOTED:
        # A white backdrop clips in every frame, and the subject in front of it is still usable.
        usual = min((other.clipped for other in others), default=frame.clipped)
        holds = frame.clipped > min(usual + CLIPPED_MORE_THAN_OTHERS, CLIPPED_HOPELESS)
        reason = f"{frame.clipped:.0%} of it is clipped, and training leaves out those pixels"
        yield Flag(flags.CLIPPED, 100 * frame.clipped, reason, holds)


def _darkness(frame: Quality, others: Sequence[Quality]) -> Iterator[Flag]:
    usual = median_high([other.highlights for other in others] or [frame.highlights])
    level = max(frame.highlights, 0)
    if level < max(DARK_NOTED, DARKER_NOTED * usual):
        reason = f"its brightest parts reach only {level:.2%} of white"
        reason += f", while the other frames reach {usual:.1%}" if others else ""
        yield Flag(flags.DARK, 100 * level, reason, level <= DARKER_HELD * usual)


def _blur(frame: Quality, others: Sequence[Quality]) -> Iterator[Flag]:
    if frame.sharpness is None:
        return
    share = frame.sharpness / median_high([o.sharpness for o in others if o.sharpness] or [frame.sharpness])
    if share < SOFTER_NOTED:
        reason = f"its edges have {share:.0%} of the other frames' fine detail"
        reason += ", so the camera shook or the focus moved"
        yield Flag(flags.BLURRED, 100 * share, reason, share < SOFTER_HELD)
    elif frame.sharpness < SOFT_THROUGHOUT:
        share = frame.sharpness / SHARPEST
        reason = f"its edges have {share:.0%} of a sharp picture's fine detail, so it may be out of focus"
        yield Flag(flags.BLURRED, 100 * share, reason, holds=False)


def _changed_settings(frame: Quality, scene: Sequence[Quality]) -> Iterator[Flag]:
    changes, stops = [], 0.0
    for key, (name, form) in _SETTINGS.items():
        if value := frame.settings.get(key):
            ((usual, _),) = Counter(filter(None, (one.settings.get(key) for one in scene))).most_common(1)
            if abs(np.log2(value / usual)) > 0.02:
                changes.append(f"{name} {form.format(value)} instead of {form.format(usual)}")
                stops = max(stops, abs(np.log2(value / usual)) * (2 if key == "aperture" else 1))
    if changes:
        yield Flag(flags.SETTINGS_CHANGED, float(stops), ", ".join(changes), holds=False)


def _same_light(frame: Quality, earlier: Sequence[Quality]) -> Iterator[Flag]:
    change = _light_changes(frame, earlier[-LIGHTS_COMPARED:]).min() if earlier else np.inf
    if change < LEAST_LIGHT_CHANGE:
        reason = f"it repeats the light of an earlier frame: their shading differs by only {change:.1%}"
        yield Flag(flags.SAME_LIGHT, 100 * float(change), reason, holds=False)


def _light_changes(frame: Quality, others: Sequence[Quality]) -> np.ndarray:
    """How much the ratio to each other frame varies over the picture. A brighter or bluer lamp gives 0."""
    ours, theirs = frame.lighting.reshape(-1, 3), np.array([o.lighting.reshape(-1, 3) for o in others])
    ratio = ours - theirs
    lit = (np.maximum(ours, theirs).max(2, keepdims=True) > np.log(0.04)).astype(np.float32)
    count = np.maximum(lit.sum(1, keepdims=True), 1)
    ratio = np.nan_to_num(ratio) * lit
    spread = (ratio - ratio.sum(1, keepdims=True) / count) * lit
    return np.where(count.ravel() >= 12, np.sqrt((spread**2 / count).sum((1, 2)) / 3), np.inf)
