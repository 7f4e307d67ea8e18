"""The one error that users are meant to see, and other libraries' errors in plain words."""

import errno
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

DISK_FULL = (errno.ENOSPC, errno.EDQUOT)

# By the type of pydantic's error. Its other messages read well once "Input should" is "must".
_PROBLEMS = {
    "missing": "is missing",
    "extra_forbidden": "is not a known setting",
    "unexpected_keyword_argument": "is not a known setting",
    "greater_than": "must be more than {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be less than {lt:g}",
    "less_than_equal": "must be at most {le:g}",
    "too_short": "must have at least {min_length} entries",
    "too_long": "must have at most {max_length} entries",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "must have at most {max_length} characters",
    "json_invalid": "is not valid JSON ({error})",
}
# By the first word of the type, as in int_parsing and int_type.
_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "string": "text",
    "path": "a path",
    **dict.fromkeys(("list", "tuple", "set"), "a list"),
    **dict.fromkeys(("dict", "model", "dataclass"), "a table of named values"),
}


class UnshadeError(ValueError):
    """Bad input or a missing piece. The message is one line: what is wrong, and what to do."""


def explain(error: "ValidationError") -> str:
    """The first problem as a clause that names the setting, such as "lights must be at most 8"."""
    first = error.errors()[0]
    name, kind, context = ".".join(map(str, first["loc"])), first["type"], first.get("ctx", {})
    if kind == "value_error":
        return f"{name}: {context['error']}".removeprefix(": ")
    if kind in _PROBLEMS:
        problem = _PROBLEMS[kind].format(**context)
    elif kind.endswith(("_type", "_parsing", "_from_float")) and kind.partition("_")[0] in _KINDS:
        problem = f"must be {_KINDS[kind.partition('_')[0]]}"
    else:
        problem = (
            "must " + first["msg"].partition(" should ")[2] if " should " in first["msg"] else "is wrong"
        )
    return f"{name or 'it'} {problem}"


def explain_os_error(error: OSError) -> str:
    """A sentence without the error's number."""
    if error.errno in DISK_FULL:
        disk = f"the disk that holds {error.filename}" if error.filename else "the disk"
        state = "is full" if error.errno == errno.ENOSPC else "is full up to your quota"
        return f"{disk} {state}. Free some space, then run the command again."
    cause = error.strerror or str(error)
    return f"{error.filename}: {cause}." if error.filename else cause
