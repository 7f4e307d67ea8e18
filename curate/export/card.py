"""The data-set card of an export."""

import re
from textwrap import dedent

from unshade.dataset.manifest import SceneEntry

_PIXELS = {
    "exr": "32-bit float OpenEXR; values may exceed 1",
    "png": "16-bit PNG; divide by 65535, then multiply by the scene's `scale`",
}


def data_set_card(scenes: list[SceneEntry], image_format: str) -> str:
    frames = [frame for scene in scenes for frame in scene.frames]
    cameras = sorted(
        {_plain(str(frame.settings["camera"])) for frame in frames if "camera" in frame.settings}
    )
    sides = sorted(max(scene.width, scene.height) for scene in scenes)
    return dedent(f"""\
        # Still scenes under changing light

        Each scene is one view under several lightings, so its frames share a reflectance and differ
        in shading. There is no ground truth for either. Written by `curate export` from unshade.

        | split | real scenes | virtual (rendered) scenes | frames |
        |---|---|---|---|
        {_row(scenes, "train")}
        {_row(scenes, "validation")}

        The split is by scene. Near-duplicate scenes are on one side of it, unless a person parted them.

        ## Files

            manifest.json                     every scene and frame
            <split>/<scene>/scene.json        that scene's entry
            <split>/<scene>/000.{image_format}           a frame
            <split>/<scene>/000_mask.png      white where the frame is to be trusted

        - Frames: linear RGB with sRGB primaries, as {_PIXELS[image_format]}.
        - A gap in a scene's numbers is a frame that was not accepted.
        - Long side: {sides[0]} to {sides[-1]} pixels.
        - Masks leave out what moved, what was clipped, and the borders that registration brought in.
        - `capture import` on this folder, or on any part of it, takes masks and splits back.
        {_reflectance_line(scenes)}

        ## Reading it

            from unshade import SceneDataset

            scene = SceneDataset("path/to/this/folder", split="train")[0]
            scene["frames"], scene["masks"]

        ## Origin and limits

        - Cameras: {", ".join(cameras) or "not recorded"}.
        - Not truly linear: {sum(not frame.linear for frame in frames)} frames, marked `"linear": false`.
          Their display curve was undone, but a camera's tone mapping cannot be.
        - Resampled to register them: {sum(frame.registered for frame in frames)} frames.
        - Accepted by a person: {sum(frame.decided for frame in frames)} frames.
          The rest passed the automatic checks.
        - Masked pixels are still in the pictures.

        ## Licence

        None is stated. Whoever publishes this set should name its photographers and licence here.
        """)


def _reflectance_line(scenes: list[SceneEntry]) -> str:
    if not (name := scenes[0].reflectance):
        return "- No reflectance is included."
    return (
        f"- `{name}`, beside each scene's frames, is a model's estimate from all of them, and no "
        "measurement. It is linear, and `scale` does not apply to it."
    )


def _row(scenes: list[SceneEntry], split: str) -> str:
    side = [scene for scene in scenes if scene.split == split]
    virtual = sum(scene.virtual for scene in side)
    return f"| {split} | {len(side) - virtual} | {virtual} | {sum(len(scene.frames) for scene in side)} |"


def _plain(text: str) -> str:
    """A file's metadata must not become markup."""
    return re.sub(r"[^\w.,+-]+", " ", text).strip()
