import shutil

import pytest
from safetensors.numpy import load_file

from tests.unshade.render.furniture import library
from train.data import renders
from train.data.furniture import CREDITS, fetch_furniture
from unshade import UnshadeError


def test_a_set_resumes_and_extends(tmp_path, monkeypatch):
    monkeypatch.setattr(renders, "SIZE", (48, 32))
    (first,) = renders.render_set(tmp_path, 1)
    written = first.stat().st_mtime_ns
    assert renders.render_set(tmp_path, 2) == renders.rendered_files(tmp_path)
    assert first.stat().st_mtime_ns == written
    assert load_file(first)["reflectance"].shape == (renders.PAINTS, 32, 48, 3)


def test_libraries_put_in_the_folder_are_unpacked_and_credited_without_a_download(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnshadeError, match=r"no apt.*\.sh3f"):
        fetch_furniture(tmp_path / "assets")
    packed = shutil.make_archive(tmp_path / "packed", "zip", library(tmp_path / "made"))
    shutil.move(packed, tmp_path / "assets/Tables.sh3f")
    assert fetch_furniture(tmp_path / "assets") == 1
    assert "CC BY" in (tmp_path / "assets" / CREDITS).read_text()
