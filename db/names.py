"""Users' text as the store keeps it, and the numbering of names that clash."""

import itertools
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import PurePath


def stored_text(text: str) -> str:
    """One spelling for accents, whichever system made them; bytes that are not UTF-8 as escapes."""
    return unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())


def stored_tags(tags: Iterable[str]) -> set[str]:
    return {stored_text(tag).strip() for tag in tags} - {""}


def first_free(name: str, taken: Callable[[str], bool], *, keep_suffix: bool = False) -> str:
    """The first of desk, desk-2, desk-3... that is not taken."""
    suffix = PurePath(name).suffix if keep_suffix else ""
    numbered = (f"{name.removesuffix(suffix)}-{number}{suffix}" for number in itertools.count(2))
    return next(free for free in itertools.chain([name], numbered) if not taken(free))
