"""From an architecture's name to its class: one of ours, or a user's own `module:Class`."""

import inspect
import pkgutil
import sys
from pathlib import Path
from typing import Any

from unshade.errors import UnshadeError
from unshade.models.context import ContextNet
from unshade.models.gates import GateNet
from unshade.models.network import Network
from unshade.models.paper import PaperNet

BUILT_IN: dict[str, type[Network]] = {"context": ContextNet, "gates": GateNet, "paper": PaperNet}


def network_class(name: str) -> type[Network]:
    """The class that the user named. Its module may be installed or lie in the current folder."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if ":" not in name:
        raise UnshadeError(f"there is no network {name!r}: name {', '.join(BUILT_IN)} or a module:Class")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise UnshadeError(
            f"the network {name} cannot be imported ({error}): write it as module:Class, without .py, "
            "and install the module or put it in the current folder"
        ) from error
    if not (isinstance(found, type) and issubclass(found, Network)):
        raise UnshadeError(f"{name} is not a network: derive the class from train.models.Trainable")
    return found


def default_settings(kind: type[Network]) -> dict[str, Any]:
    """The constructor's plain defaults. A card records them, so that changing one breaks no saved model."""
    return {
        name: parameter.default
        for name, parameter in inspect.signature(kind).parameters.items()
        if isinstance(parameter.default, int | float | str | tuple | list | None)
    }
