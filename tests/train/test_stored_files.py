"""Files that commit 8c25dd2 wrote: a pack, and a run of each recipe that was stopped at step 10 of 14.

The networks have all but two channels at zero, so that the archive is small. `expected.npz` holds the shading
that the same commit found with each run's model, as it was stopped and once it had finished.
"""

import tarfile
from pathlib import Path

import numpy as np
import pytest

import unshade
from train.config.options import Options
from train.hybrid import train_hybrid


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_stopped_run_of_format_1_loads_and_resumes_to_the_same_model(stored, recipe):
    expected = np.load(stored / "expected.npz")

    def miss(moment):
        found = unshade.decompose(expected["image"], model=stored / recipe, coloured=False).shading
        return np.std(np.log(found / expected[f"{recipe}-{moment}"]))

    assert miss("stopped") < 1e-6
    apart = miss("finished")
    state = train_hybrid(Options(), stored / recipe, resume=True).state
    assert state.step == 14
    assert len({each.scores.flat_error for each in state.validations}) == 1, "scored on the same pictures"
    assert miss("finished") < apart / 10


def test_a_pack_and_a_snapshot_without_a_version_train(stored, tmp_path):
    for source in (stored / "pack.zip", stored / "paper" / "snapshot"):
        options = Options(snapshot=source, steps=2, network="gates", config={"crop": 32})
        training = train_hybrid(options, tmp_path / source.name)
        assert [scene.name for scene in training.snapshot.real] == ["a", "b"]
        assert training.state.best.scores.inconsistency > 0
