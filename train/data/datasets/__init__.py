"""Public data sets, read as they unpack. Training and evaluation use the same readers."""

from pathlib import Path

from train.data.datasets.cgintrinsics import cgintrinsics_examples
from train.data.datasets.example import Example, Layered
from train.data.datasets.hypersim import NO_SPLIT, hypersim_examples
from train.data.datasets.mit import mit_examples
from train.data.datasets.plain import plain_examples
from train.data.datasets.rooms import room_views
from train.data.datasets.sintel import sintel_examples
from unshade.cli.terminal import out
from unshade.errors import UnshadeError

__all__ = ["Example", "Layered", "layered_examples", "training_examples"]


def layered_examples(folder: Path, encoding: str | None = None) -> list[Example]:
    """Every example with true layers under `folder`, whose layout is recognised; none is decoded yet.

    An example that lacks a file is an error. `encoding` answers for a plain folder's untagged files.
    """
    if not folder.is_dir():
        raise UnshadeError(f"{folder} is not a folder: name the one that the data set unpacked into")
    for reader in (mit_examples, sintel_examples, hypersim_examples, cgintrinsics_examples):
        if examples := reader(folder):
            return examples
    return plain_examples(folder, encoding)


def training_examples(folder: Path, encoding: str | None = None) -> list[Example]:
    """The examples that may be trained on: all of them, or the training part of a standard split."""
    if room_views(folder):
        raise UnshadeError(f"{folder} is a set of rooms for `train evaluate`, which is never trained on")
    examples = layered_examples(folder, encoding)
    if not any(example.split for example in examples):
        if examples[0].kind == "hypersim":
            raise UnshadeError(f"{NO_SPLIT}, so that its test scenes can be kept out of training")
        return examples
    training = [example for example in examples if example.split == "train"]
    if left_out := len(examples) - len(training):
        out.print(
            f"Leaving out {left_out:,} synthetic image(s) that the set's standard split keeps for testing."
        )
    return training
