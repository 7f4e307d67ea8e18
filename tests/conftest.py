import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    # Tests need no network, and the few that want the pretrained encoder ask for it.
    os.environ["UNSHADE_ENCODER"] = "none"
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    """The folder of real photographs, which the project does not ship."""
    folder = Path(os.environ.get("UNSHADE_DATA", "unset")).resolve()
    if not folder.is_dir():
        pytest.skip("UNSHADE_DATA names no folder of real photographs")
    return folder


@pytest.fixture
def with_encoder(monkeypatch):
    """Let the shipped model have its pretrained encoder, which is downloaded."""
    from unshade.models.context.encoder import VARIABLE, encoder_file

    if encoder_file(None) is None:
        pytest.skip("the encoder cannot be downloaded")
    monkeypatch.delenv(VARIABLE)


@pytest.fixture
def run(tmp_path):
    """Run an installed command in tmp_path: run("curate", "list", "--json"). ok=False expects a refusal."""

    def run(command, *arguments, ok=True, **options):
        line = [Path(sys.executable).with_name(command), *map(str, arguments)]
        done = subprocess.run(line, **{"cwd": tmp_path, "capture_output": True, "text": True, **options})
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stdout + done.stderr
        return done

    return run
