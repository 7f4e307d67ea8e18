"""The protocol for IIW, which has people's judgements in place of true layers."""

from functools import partial

import cv2
import numpy as np

from train.data.datasets.iiw import Photograph
from train.evaluate.protocol import Case, Protocol, Trial, Unscorable, content_hashes
from unshade.files import read_image
from unshade.image.colour import linear_to_srgb
from unshade.image.levels import white_level
from unshade.layers import Layers
from unshade.metrics import Judgements, disagreements, whdr


def iiw_protocol(photographs: list[Photograph], chosen_by: str) -> Protocol:
    rules = [
        f"Photographs: {chosen_by}, decoded from sRGB, at their own size.",
        "WHDR is the weighted percentage of people's judgements that a reflectance contradicts. A judgement "
        "counts if it has an answer and a positive weight, and both its points are opaque. A point's value "
        "is the RGB mean at [int(y*H), int(x*W)], and two are equal if their ratio is within 1.1. "
        "The table gives the mean and the median over the photographs.",
        "The linear columns follow the benchmark's definition (Bell et al. 2014). The sRGB columns score "
        "the sRGB-encoded reflectance, as some papers do, which gives figures several points lower. "
        "Check which one a published figure uses.",
    ]
    cases = [
        Case(p.name, [p.name], partial(content_hashes, [p.image]), partial(_read, p)) for p in photographs
    ]
    return Protocol("Intrinsic Images in the Wild", rules, "WHDR linear", cases, with_medians=True)


def _read(photograph: Photograph) -> Trial:
    judgements = photograph.judgements()
    if not len(judgements.weights):
        raise Unscorable("it has no usable judgement")
    image = read_image(photograph.image)
    return Trial([image], None, partial(_scores, judgements), marked=partial(_marked, judgements))


def _scores(judgements: Judgements, answers: list[Layers]) -> dict[str, float]:
    reflectance = answers[0].reflectance
    encoded = linear_to_srgb(reflectance / max(1.0, white_level(reflectance)))
    return {"WHDR linear": 100 * whdr(reflectance, judgements), "WHDR sRGB": 100 * whdr(encoded, judgements)}


def _marked(judgements: Judgements, picture: np.ndarray, answer: Layers) -> np.ndarray:
    wrong = judgements.points[disagreements(answer.reflectance, judgements)] * picture.shape[1::-1]
    return cv2.polylines(picture.copy(), list(wrong.astype(np.int32)), False, (1, 0, 0), 2)
