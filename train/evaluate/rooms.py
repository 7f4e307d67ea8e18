"""The protocol for rendered rooms, which scores a reflectance's brightness, detail and colour."""

from functools import partial

import cv2
import numpy as np

from train.data.datasets.rooms import RoomView
from train.evaluate.layered import FIDELITY_RULE, fidelity
from train.evaluate.protocol import Case, Protocol, Trial, Unscorable, content_hashes
from unshade.image.colour import linear_to_srgb, srgb_to_linear
from unshade.layers import Layers
from unshade.metrics import brightness_error, colour_error, detail_error


def rooms_protocol(views: list[RoomView]) -> Protocol:
    rules = [
        "Input: each lighting by itself, linear, at its own size, with no mask. Lighting 0 is first turned "
        "into a camera's JPEG: exposed to put the 97th percentile at 0.8, clipped, and saved at quality 92.",
        "Scores are taken inside the mask, and averaged over lightings and views.",
        "Brightness and detail: the estimate is scaled by its median ratio to the truth, and the error is "
        "that of log(grey + 0.01). Brightness is its standard deviation over the picture, and detail the "
        "same within tiles of 16 px. Colour is the mean angle between the two RGB values, in degrees.",
        FIDELITY_RULE,
    ]
    cases = [
        Case(
            view.name,
            [f"{view.name}/{path.stem}" for path in view.lightings],
            partial(content_hashes, view.lightings),
            partial(_read, view),
        )
        for view in views
    ]
    return Protocol("Rendered rooms", rules, "brightness", cases, has_lights=len(views[0].lightings) > 1)


def as_jpeg(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The linear image as it comes back from a camera's JPEG."""
    shown = linear_to_srgb((image * 0.8 / np.percentile(image[mask], 97)).clip(0, 1))
    levels = (shown[..., ::-1] * 255 + 0.5).astype(np.uint8)
    _, packed = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, 92])
    return srgb_to_linear(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB) / 255)


def _read(view: RoomView) -> Trial:
    frames, reflectance, valid = view.read()
    if not frames[0][valid].any():
        raise Unscorable("it has no valid pixel that is lit")
    return Trial(
        images=[as_jpeg(frames[0], valid), *frames[1:]],
        masks=None,
        score=partial(_scores, reflectance, valid),
        scored=valid,
        truth={"true reflectance": reflectance},
        lights=lambda: (frames, None),
    )


def _scores(truth: np.ndarray, valid: np.ndarray, answers: list[Layers]) -> dict[str, float]:
    metrics = {"brightness": brightness_error, "detail": detail_error, "colour": colour_error}
    found = [
        {name: metric(answer.reflectance, truth, valid) for name, metric in metrics.items()}
        | fidelity(answer.reflectance, truth, valid)
        for answer in answers
    ]
    return {name: float(np.mean([scores[name] for scores in found])) for name in found[0]}
