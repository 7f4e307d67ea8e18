import errno
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel, Field, ValidationError, field_validator

from unshade.errors import explain, explain_os_error


class Settings(BaseModel, extra="forbid"):
    lights: int = Field(4, le=8)
    kind: Literal["raw", "jpeg"] = "raw"
    channels: list[int] = [1]
    folder: Path = Path()
    name: str = "a"

    @field_validator("name")
    @classmethod
    def refuse(cls, name):
        raise ValueError("it is taken")


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"lights": 9}, "lights must be at most 8"),
        ({"lights": 2.5}, "lights must be a whole number"),
        ({"kind": "gif"}, "kind must be 'raw' or 'jpeg'"),
        ({"channels": [1, "x"]}, "channels.1 must be a whole number"),
        ({"folder": 3}, "folder must be a path"),
        ({"name": "b"}, "name: it is taken"),
        ({"light": 1}, "light is not a known setting"),
        ([], "it must be a table of named values"),
    ],
)
def test_a_wrong_setting_is_named_in_plain_words(given, said):
    with pytest.raises(ValidationError) as raised:
        Settings.model_validate(given)
    assert explain(raised.value) == said


@pytest.mark.parametrize(
    ("error", "start"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "the disk is full. Free"),
        (
            OSError(errno.EDQUOT, "Disk quota exceeded", "out/a.exr"),
            "the disk that holds out/a.exr is full up",
        ),
        (OSError(errno.EACCES, "Permission denied", "out"), "out: Permission denied."),
    ],
)
def test_the_systems_errors_lose_their_numbers(error, start):
    assert explain_os_error(error).startswith(start)
