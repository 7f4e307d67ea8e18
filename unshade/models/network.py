"""What every network offers, so that decomposing, scoring and export need to know no architecture."""

from typing import ClassVar

from torch import Tensor, nn

LayerPair = tuple[Tensor, Tensor]
"""Linear, positive reflectance (B, 3, H, W) and shading (B, 1, H, W), or (B, 3, H, W) if it is coloured."""


class Network(nn.Module):
    """A network that splits photographs. A subclass has to write only `layers`.

    Images are linear, (B, 3, H, W), of any size, with their white near 1. Masks are (B, 1, H, W), 1 where
    the image counts and 0 elsewhere. The constructor's keyword arguments are the architecture's settings,
    which the model's file records. That file holds the `state_dict` and nothing else of the network.
    """

    undivided: ClassVar[bool] = False
    """Whether the two layers are separate predictions, whose product is only near the image."""
    absolute_scale: ClassVar[bool] = False
    """Whether the reflectance is at its true level. If not, `decompose` scales its brightest paint to 0.9."""
    knows_colour: ClassVar[bool] = False
    """Whether it finds the colour of the light well enough for its shading to be coloured by default."""
    encoder_folder: str | None = None
    """Where the user keeps the pretrained encoder, for a network that reads one."""

    def layers(self, image: Tensor, mask: Tensor) -> LayerPair:
        """Reflectance and shading in one pass. This is what the ONNX export holds."""
        raise NotImplementedError(f"{type(self).__name__} must define layers(image, mask)")

    def predict(self, image: Tensor, mask: Tensor, *, coloured: bool, quick: bool) -> LayerPair:
        """The best layers for one image, which is black outside its mask. This is what `decompose` uses.

        Override it to spend more than one pass. Colour in the shading may be skipped unless it is to be
        `coloured`, and validation asks for a `quick` answer.
        """
        return self.layers(image, mask)

    def noise_floor(self, image: Tensor, mask: Tensor) -> float:
        """The level to which `predict` raises the darkest pixels, if `decompose` is to fill them in."""
        return 0

    def predict_set(self, frames: Tensor, valid: Tensor) -> Tensor:
        """The one reflectance (1, 3, H, W) of a scene's registered frames (N, 3, H, W) and their masks.

        Unless it is overridden, it splits the frames' mean, in which the shadows are faint.
        """
        seen = valid.sum(0, keepdim=True)
        mean = (frames * valid).sum(0, keepdim=True) / seen.clamp_min(1)
        return self.predict(mean, seen.clamp_max(1), coloured=True, quick=False)[0]
