"""The protocols for sets with true layers."""

from collections.abc import Callable
from functools import partial

import numpy as np

from train.data.datasets import Example, Layered
from train.evaluate.protocol import Case, Protocol, Trial, Unscorable, content_hashes
from unshade.files import read_image
from unshade.image.colour import grey, linear_to_srgb
from unshade.layers import Layers
from unshade.metrics import local_error, psnr, si_lmse, si_mse, ssim

_SOURCES = {
    "sintel": "Input: albedo times coloured shading, both decoded from sRGB. Black albedo is not scored.",
    "cgintrinsics": "Input: the image decoded from gamma 2.2; true shading is that over the linear albedo. "
    "Masked, clipped and black pixels are not scored.",
    "hypersim": "Input: the colour pass, scaled to a white of 1. Glass, metal, "
    "gloss and lamps are not scored.",
    "folder": "Input: each image in linear light, or the product of its layers where it has no file. "
    "Masked pixels and black reflectance are not scored.",
}
_TITLES = {
    "sintel": "MPI Sintel",
    "cgintrinsics": "CGIntrinsics",
    "hypersim": "Hypersim",
    "folder": "True layers",
}
FIDELITY_RULE = (
    "PSNR and SSIM: of the reflectance, with white at 1, after one least-squares scale. SSIM has a Gaussian "
    "window of 11 px with a sigma of 1.5, and is averaged over channels and valid pixels."
)
_Scorer = Callable[[Layered, list[Layers]], dict[str, float]]


def mit_protocol(examples: list[Example]) -> Protocol:
    rules = [
        "Input: diffuse.png, linear, at its own size, with the object's mask. "
        "Layers are scored grey and linear.",
        "LMSE (Grosse et al. 2009): the squared error inside the mask, in whole windows of 20 px at steps of "
        "10, each with its own scale. It is divided by the truth's sum of squares, and averaged over the two "
        "layers and then over the objects.",
        "si-MSE: the mean squared error after one least-squares scale for each layer, "
        "with the truth's values running from 0 to 1.",
        FIDELITY_RULE,
        "Retinex's two thresholds were chosen on MIT objects, as the benchmark does.",
    ]
    cases = [_case(example, _mit_scores) for example in examples]
    return Protocol("MIT Intrinsic Images", rules, "LMSE", cases, has_lights=all(e.lights for e in examples))


def layered_protocol(examples: list[Example], encoded: bool) -> Protocol:
    kind = examples[0].kind
    values = (
        "sRGB-encoded values, the estimate being scaled to the truth first" if encoded else "linear values"
    )
    rules = [
        _SOURCES[kind],
        f"Images are at their own size, and methods get no mask. Scores are on {values}: "
        "reflectance in RGB, shading in grey.",
        "si-MSE: the mean squared error after one least-squares scale for each layer. si-LMSE: the same in "
        "windows of a tenth of the long side, at half-window steps, and not divided by the truth's sum of "
        "squares. Both are averaged over the images.",
        FIDELITY_RULE,
    ]
    cases = [_case(example, partial(_window_scores, encoded=encoded)) for example in examples]
    return Protocol(_TITLES[kind], rules, "si-MSE reflectance", cases)


def fidelity(estimate: np.ndarray, truth: np.ndarray, valid: np.ndarray) -> dict[str, float]:
    return {"PSNR": psnr(estimate, truth, valid), "SSIM": ssim(estimate, truth, valid)}


def _case(example: Example, scorer: _Scorer) -> Case:
    def read() -> Trial:
        true = example.read()
        if not true.valid.any():
            raise Unscorable("it has no valid pixel")
        return Trial(
            images=[true.image],
            masks=[true.valid] if example.kind == "mit" else None,
            score=partial(scorer, true),
            scored=true.valid,
            truth={"true reflectance": true.reflectance, "true shading": true.shading},
            lights=lambda: ([read_image(path, "force-linear") for path in example.lights], true.valid),
        )

    return Case(
        example.name, [example.name], lambda: {example.identifier} | content_hashes(example.photographs), read
    )


def _mit_scores(true: Layered, answers: list[Layers]) -> dict[str, float]:
    pairs = {
        "reflectance": (grey(answers[0].reflectance), grey(true.reflectance)),
        "shading": (grey(answers[0].shading), grey(true.shading)),
    }
    local = {f"LMSE {layer}": local_error(*pair, true.valid) for layer, pair in pairs.items()}
    whole = {f"si-MSE {layer}": si_mse(*pair, true.valid) for layer, pair in pairs.items()}
    return {"LMSE": sum(local.values()) / 2, **local, **whole, **fidelity(*pairs["reflectance"], true.valid)}


def _window_scores(true: Layered, answers: list[Layers], encoded: bool) -> dict[str, float]:
    pairs = {
        "reflectance": (answers[0].reflectance, true.reflectance),
        "shading": (grey(answers[0].shading), grey(true.shading)),
    }
    if encoded:
        pairs = {layer: _encoded(*pair, true.valid) for layer, pair in pairs.items()}
    metrics = {"si-MSE": si_mse, "si-LMSE": si_lmse}
    errors = {
        f"{name} {layer}": metric(*pair, true.valid)
        for name, metric in metrics.items()
        for layer, pair in pairs.items()
    }
    return errors | fidelity(*pairs["reflectance"], true.valid)


def _encoded(estimate: np.ndarray, truth: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sRGB curve is no pure power, so the scale has to be settled before it."""
    scale = truth[valid].mean() / max(estimate[valid].mean(), 1e-20)
    return linear_to_srgb(estimate * scale), linear_to_srgb(truth)
