"""Which protocol a folder calls for, and which of its cases."""

from dataclasses import replace
from pathlib import Path

from train.data.datasets import Example, layered_examples
from train.data.datasets.hypersim import NO_SPLIT
from train.data.datasets.iiw import chosen_photographs, iiw_photographs
from train.data.datasets.rooms import room_views
from train.evaluate.judged import iiw_protocol
from train.evaluate.layered import layered_protocol, mit_protocol
from train.evaluate.protocol import Protocol, decoding
from train.evaluate.rooms import rooms_protocol
from unshade.errors import UnshadeError

_SPLITS = {"sintel": "Narihira et al.'s scene split", "hypersim": "the official split"}


def folder_protocol(
    folder: Path,
    *,
    split: str | None = None,
    ids: Path | None = None,
    encoded: bool = False,
    encoding: str | None = None,
) -> Protocol:
    """An option that the set's protocol has no use for is refused, not ignored."""
    if photographs := iiw_photographs(folder):
        _refuse("IIW is always scored in both conventions", "--encoded", encoded)
        _refuse("--ids names the photographs", "--split", ids and split)
        split = split or "test"
        chosen_by = (
            f"those in {ids.name}" if ids else f"the standard split's {split} part (test is every fifth id)"
        )
        chosen_by = "all in the folder" if split == "all" else chosen_by
        return iiw_protocol(chosen_photographs(photographs, split, ids), chosen_by)
    if views := room_views(folder):
        _refuse(f"{folder} is not IIW", "--ids", ids)
        _refuse(f"{folder} has no standard split", "--split", split not in (None, "all"))
        _refuse("rooms are scored on linear values", "--encoded", encoded)
        return rooms_protocol(views)
    examples = layered_examples(folder, encoding)
    _refuse(f"{folder} is not IIW", "--ids", ids)
    if examples[0].kind in _SPLITS:
        return _part_of_split(examples, split or "test", encoded)
    _refuse(f"{folder} has no standard split", "--split", split not in (None, "all"))
    if examples[0].kind == "mit":
        _refuse("MIT Intrinsic is scored on linear values", "--encoded", encoded)
        return mit_protocol(examples)
    protocol = layered_protocol(examples, encoded)
    if examples[0].kind == "folder":
        return replace(protocol, rules=[f"Files are {decoding(encoding)}.", *protocol.rules])
    return protocol


def thinned(protocol: Protocol, limit: int | None) -> Protocol:
    """At most `limit` cases, evenly spread."""
    count = len(protocol.cases)
    if limit is None or limit >= count:
        return protocol
    cases = [protocol.cases[index * count // limit] for index in range(limit)]
    note = f"Only {limit} of {count} cases are scored: do not compare these figures with published ones."
    return replace(protocol, cases=cases, notes=[*protocol.notes, note])


def _part_of_split(examples: list[Example], split: str, encoded: bool) -> Protocol:
    if split != "all" and not any(example.split for example in examples):
        raise UnshadeError(f"{NO_SPLIT}, or add --split all")
    chosen = [example for example in examples if split in ("all", example.split)]
    if not chosen:
        raise UnshadeError(
            f"this copy of the set has no {split} scene of the standard split: try --split all"
        )
    protocol = layered_protocol(chosen, encoded)
    scenes = ", ".join(sorted({example.scene for example in chosen}))
    return replace(
        protocol, rules=[f"Scenes ({split}, of {_SPLITS[examples[0].kind]}): {scenes}.", *protocol.rules]
    )


def _refuse(reason: str, option: str, given: object) -> None:
    if given:
        raise UnshadeError(f"{reason}: leave out {option}")
