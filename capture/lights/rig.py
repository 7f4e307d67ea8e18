"""A rig: which lamps make each lighting, and what switches them."""

import shlex
import tomllib
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from unshade.errors import UnshadeError, explain

Seconds = Annotated[float, Field(ge=0, le=600)]
Lamps = Annotated[list[PositiveInt], Field(min_length=1)]


class Rig(BaseModel):
    model_config = ConfigDict(extra="forbid")

    lightings: Annotated[list[Lamps], Field(min_length=3)] | None = None
    """The lamps that are on in each. Without it, lighting n is lamp n alone."""
    command: Annotated[list[str], Field(min_length=1)] | None = None
    serial: Annotated[str, Field(min_length=1)] | None = None
    baud: PositiveInt = 9600
    boot: Seconds = 2.0
    """An Arduino restarts when its port is opened, and hears nothing until it is up."""
    settle: Seconds = 0.5

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, command: Any) -> Any:
        return shlex.split(command) if isinstance(command, str) else command

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.command and self.serial:
            raise ValueError("give a command or a serial port, not both")
        if self.lightings and len({frozenset(lamps) for lamps in self.lightings}) < len(self.lightings):
            raise ValueError("two lightings have the same lamps: remove one")
        return self

    @property
    def automatic(self) -> bool:
        return bool(self.command or self.serial)

    def lamps(self, light: int) -> list[int]:
        """Those that are on for a light. Lights count from 1, and 0 is the lights-off frame."""
        if light == 0:
            return []
        return self.lightings[light - 1] if self.lightings else [light]


def load_rig(path: Path | None, **options: Any) -> Rig:
    """The rig in a TOML file. Options that are not None override it."""
    given = {key: value for key, value in options.items() if value is not None}
    try:
        return Rig.model_validate((_read(path) if path else {}) | given)
    except ValidationError as error:
        raise UnshadeError(f"{path or 'the light options'}: {explain(error)}") from None


def _read(path: Path) -> dict[str, Any]:
    try:
        # Text that is pasted from a web page has no-break spaces.
        table = tomllib.loads(path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " "))
    except OSError as error:
        raise UnshadeError(f"{path}: {error.strerror}: give --rig a TOML file") from None
    except UnicodeDecodeError:
        raise UnshadeError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UnshadeError(f"{path} is not valid TOML: {error}") from None
    if not table:
        raise UnshadeError(f"{path} is empty: list its lightings, such as lightings = [[1], [2], [1, 2]]")
    return table
