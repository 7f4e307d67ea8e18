"""Getting Sweet Home 3D's free furniture libraries, for the renderer to furnish scenes with."""

import shutil
import subprocess
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from unshade.errors import UnshadeError
from unshade.render import Assets

CREDITS = "CREDITS.txt"
_PACKAGE = "sweethome3d-furniture"
_CREDITS = """\
These models and textures are the furniture libraries of Sweet Home 3D, gathered by Emmanuel Puybaret, eTeks.

Scopia            Scopia Visual Interfaces Systems    CC BY 3.0
KatorLegaz        Andrew Kator and Jennifer Legaz     CC BY 3.0 US
Reallusion        Reallusion                          CC BY 3.0 US
BlendSwap-CC-BY   BlendSwap's contributors            CC BY 3.0
BlendSwap-CC-0    BlendSwap's contributors            CC0

Each library's PluginFurnitureCatalog.properties gives its licence and names the maker of every model.
"""


def fetch_furniture(folder: Path) -> int:
    """Unpack the libraries in `folder`, after downloading them if it has none. Gives the number of models."""
    folder.mkdir(parents=True, exist_ok=True)
    if not any(folder.glob("*.sh3f")):
        _download(folder)
    for library in folder.glob("*.sh3f"):
        try:
            with zipfile.ZipFile(library) as archive:
                archive.extractall(library.with_suffix(""))
        except zipfile.BadZipFile as error:
            raise UnshadeError(f"{library} is damaged: delete it and get it again") from error
    (folder / CREDITS).write_text(_CREDITS, "utf-8")
    return len(Assets(folder).models)


def _download(folder: Path) -> None:
    by_hand = f"put the .sh3f furniture libraries from sweethome3d.com in {folder}, and run this again"
    if not shutil.which("apt-get"):
        raise UnshadeError(f"this system has no apt to download {_PACKAGE} with: {by_hand}")
    with TemporaryDirectory(dir=folder) as scratch:
        got = subprocess.run(["apt-get", "download", _PACKAGE], cwd=scratch, capture_output=True, text=True)
        if got.returncode:
            raise UnshadeError(
                f"apt could not get {_PACKAGE} ({got.stderr.strip()}): run `apt-get update`, or {by_hand}"
            )
        subprocess.run(["dpkg-deb", "--extract", next(Path(scratch).glob("*.deb")), scratch], check=True)
        for library in Path(scratch).rglob("*.sh3f"):
            library.rename(folder / library.name)
