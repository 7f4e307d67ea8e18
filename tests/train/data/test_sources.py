import json
import shutil
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import load_file

from db import Store
from tests.train.conftest import shoot
from tests.train.sets import make_mit
from train.config.options import Options
from train.data import renders as rendering
from train.data.allowance import Allowance, held_out_renders, held_out_scenes
from train.data.packs import pack, unpack
from train.data.snapshot import Snapshot, SyntheticScene
from train.hybrid import train_hybrid
from train.runs.prepare import find_source, write_pack
from unshade import UnshadeError


@pytest.mark.parametrize(
    ("choose", "name"), [(held_out_renders, "render-3-{:06}.safetensors"), (held_out_scenes, "scene {}")]
)
def test_other_scenes_never_move_one_between_training_and_validation(choose, name):
    names = [name.format(number) for number in range(100)]
    before = choose(names)
    assert 6 < len(before) < 20
    assert choose(["render-0-000000.safetensors", *names[::-1]]) & set(names) == before
    assert choose(names[3:60]) == before & set(names[3:60])
    assert len(choose(names[2:4])) == 1


def test_a_short_run_copies_a_sample_and_a_longer_one_adds_to_it(tmp_path, capsys):
    with Store.open(tmp_path / "scenes.db", create=True) as store:
        shoot(store, "long", frames=24)
    source = find_source(Options(db=store.path, synthetic=make_mit(tmp_path / "mit", map(str, range(50)))))
    short, long = (source.freeze(tmp_path / f"{steps}", Allowance(0, steps)) for steps in (2, 160))
    assert [len(each.real[0].frames) for each in (short, long)] == [8, 24]
    assert [len(each.synthetic_files(held_out=False)) for each in (short, long)] == [32, 40]
    assert {(s.identifier, s.held_out) for s in short.synthetic} < {
        (s.identifier, s.held_out) for s in long.synthetic
    }
    assert "Using 8 of the 24 training frames" in capsys.readouterr().out


def test_a_snapshot_that_will_not_fit_is_refused_early_and_removed(shot, renders, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6, total=10**9))
    with pytest.raises(UnshadeError, match=r"needs about 0\.3 GB more"):
        train_hybrid(Options(db=shot, synthetic=renders, steps=2), tmp_path / "run")
    assert not (tmp_path / "run" / "snapshot").exists()


@pytest.fixture
def repacked(shot, renders, tmp_path):
    """Unpacks a pack after changing its manifest."""
    write_pack(Options(db=shot, synthetic=renders), 0, tmp_path / "pack.zip")

    def repacked(change):
        with zipfile.ZipFile(tmp_path / "pack.zip") as old, zipfile.ZipFile(tmp_path / "new.zip", "w") as new:
            for member in old.infolist():
                content = old.read(member)
                new.writestr(
                    member, change(content.decode()) if member.filename == "snapshot.json" else content
                )
        return unpack(tmp_path / "new.zip", tmp_path / "there")

    return repacked


def test_a_pack_with_the_backslashes_of_windows_unpacks(repacked):
    snapshot = repacked(lambda manifest: manifest.replace("/", "\\\\"))
    assert [file.name for file in snapshot.files() if file.exists()][:2] == [
        "000000.safetensors",
        "000001.safetensors",
    ]


def test_a_pack_carries_every_layer_of_a_render(tmp_path, monkeypatch):
    monkeypatch.setattr(rendering, "SIZE", (48, 32))
    (file,) = rendering.render_set(tmp_path / "synthetic", 1)
    pack(Snapshot(64, (), (SyntheticScene(file, False),)), tmp_path / "pack.zip")
    ours, theirs = load_file(file), load_file(unpack(tmp_path / "pack.zip", tmp_path / "there").files()[0])
    assert {n: (x.shape, x.dtype) for n, x in ours.items()} == {
        n: (x.shape, x.dtype) for n, x in theirs.items()
    }
    for name, layer in ours.items():
        assert np.abs(layer.astype(float) - theirs[name]).mean() <= 0.08 * layer.astype(float).mean(), name
    assert np.array_equal(ours["cover"] == 1, theirs["cover"] == 1)


def test_a_newer_or_incomplete_pack_is_named(repacked):
    with pytest.raises(UnshadeError, match="newer"):
        repacked(lambda _: json.dumps({"format": 99}))
    with pytest.raises(UnshadeError, match="damaged"):
        repacked(lambda manifest: manifest.replace("000001", "000077"))
