"""The ways to split one photograph."""

from enum import StrEnum


class Method(StrEnum):
    NET = "net"
    TAPPEN = "tappen"
    RETINEX = "retinex"
