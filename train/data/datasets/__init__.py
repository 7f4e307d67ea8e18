"""Public data sets, read as they unpack. Training and evaluation use the same readers."""

from pathlib import Path

from train.data.datasets.cgintrinsics import cgintrinsics_examples
from train.data.datasets.example import Example, Layered
from train.data.datasets.hypersim import hypersim_examples
from train.data.datasets.mit import mit_examples
from train.data.datasets.plain import plain_examples
from train.data.datasets.sintel import sintel_examples
from unshade.errors import UnshadeError

__all__ = ["Example", "Layered", "layered_examples"]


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
