"""A store in numbers."""

from collections import Counter
from typing import Any

from db import Store


def store_stats(store: Store) -> dict[str, dict[Any, int]]:
    with store.transaction(write=False):
        scenes, frames, runs = store.outlines(), store.frame_counts(), store.runs()
    accepted = [scene for scene in scenes if scene.status == "accepted"]
    return {
        "scenes": Counter(scene.status for scene in scenes),
        "frames": frames,
        "kind": Counter("virtual" if scene.virtual else "real" for scene in scenes),
        "split": Counter(scene.split for scene in accepted),
        "flags": dict(Counter(flag for scene in scenes for flag in scene.flags).most_common()),
        "tags": dict(Counter(tag for scene in scenes for tag in scene.tags).most_common()),
        "runs": {"training": len(runs)} if runs else {},
    }
