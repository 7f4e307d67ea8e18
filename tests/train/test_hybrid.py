import json
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

import unshade
from db import Store
from train.cli import app
from train.config import recipes
from train.config.options import Data, Options, RecipeName
from train.config.schedule import make_schedule
from train.data import sources
from train.engine import loop, monitor
from train.engine.learner import Learner
from train.engine.validation import Scores
from train.hybrid import train_hybrid
from train.models.gates import TrainableGateNet
from train.runs.folder import Record, RunFolder, State, Validation
from train.runs.report import verdict
from unshade import decomposition
from unshade.errors import UnshadeError
from unshade.models.card import ModelCard
from unshade.models.model import Model

EVERY_CHECKPOINT = "import train.engine.loop; train.engine.loop.CHECKPOINT_SECONDS = 0"


@pytest.fixture(autouse=True)
def every_checkpoint(monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("start") / "model.safetensors"
    Model.untrained(ModelCard("default", "gates"), torch.device("cpu")).save(path)
    return path


def from_scratch(options, network, steps):
    recipe = {"recipe": RecipeName.paper} if network == "paper" else {"network": network}
    return replace(options, start=None, steps=steps, **recipe)


@pytest.fixture
def options(shot, renders, start, tmp_path):
    """They start from the smallest network, since these tests are of the loop and not of a model."""
    (tmp_path / "small.toml").write_text("crop = 32")
    return Options(db=shot, synthetic=renders, steps=2, start=start, config={"crop": 32})


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


# The paper's pair loss flattens what stage 1 has learnt, until it has run for far longer than a test can.
@pytest.mark.parametrize(("recipe", "steps", "crop", "stage"), [("gates", 160, 48, 2), ("paper", 100, 32, 1)])
def test_a_short_run_lowers_held_out_error(options, tmp_path, recipe, steps, crop, stage):
    run, options = tmp_path / "run", replace(options, config={"crop": crop})
    state = train_hybrid(from_scratch(options, recipe, steps), run).state
    assert state.step == steps
    assert [validation.stage for validation in state.validations] == [0, 1, 2]
    assert state.validations[stage].scores.error < 0.9 * state.validations[0].scores.error
    image = np.random.default_rng(0).random((50, 70, 3), np.float32)
    layers = unshade.decompose(image, model=run)
    np.testing.assert_allclose(layers.reflectance * layers.shading, image, rtol=1e-5)
    assert (layers.undivided is not None) == (recipe == "paper")
    assert (run / "report.html").read_text().count("data:image/jpeg") == 8
    assert list((run / "tensorboard").iterdir())
    with Store.open(options.db) as store:
        trained = {frame.sha256 for name in "ac" for frame in store.scene(name).frames}
        assert [each.path for each in store.runs()] == [run]
    assert set(unshade.load_model(run).trained_on) == trained


@pytest.mark.parametrize(
    ("changes", "terms"),
    [
        ({"data": Data.synthetic}, {"synthetic"}),
        ({"data": Data.real}, {"real"}),
        ({"solver": True}, {"synthetic", "real"}),
    ],
)
def test_ablations_train_on_what_they_name(options, tmp_path, changes, terms):
    state = train_hybrid(replace(options, **changes), tmp_path / "run").state
    assert {name for _, means in state.losses for name in means} == terms
    assert (unshade.load_model(tmp_path / "run").card.solver is not None) == ("solver" in changes)


@pytest.mark.parametrize("recipe", RecipeName)
def test_a_killed_run_resumes_to_where_an_unbroken_one_ends(options, tmp_path, recipe):
    start = ["--start", options.start] if recipe == "default" else []
    options = replace(options, steps=40) if start else from_scratch(options, "paper", 40)
    train_hybrid(options, tmp_path / "whole")
    line = [
        "hybrid",
        "--db",
        options.db,
        "--synthetic",
        options.synthetic,
        "--recipe",
        recipe,
        "--steps",
        "40",
    ]
    script = f"{EVERY_CHECKPOINT}\nimport train.cli\ntrain.cli.app()"
    folder = RunFolder(tmp_path / "broken")
    with subprocess.Popen(
        [
            sys.executable,
            "-c",
            script,
            *line,
            *start,
            "--config",
            tmp_path / "small.toml",
            "--out",
            folder.path,
        ]
    ) as process:
        while process.poll() is None and not (
            folder.checkpoint.exists() and folder.read_checkpoint()[0].step > 9
        ):
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert folder.read_checkpoint()[0].step < 40
    train_hybrid(Options(), folder.path, resume=True)
    for file in ("model.safetensors", "checkpoint.safetensors"):
        assert same(load_file(folder.path / file), load_file(tmp_path / "whole" / file))


def test_two_processes_see_different_data_and_end_alike(options, tmp_path):
    (tmp_path / "rank.py").write_text(
        """
import os, sys, torch
from pathlib import Path
from train.hybrid import train_hybrid
from train.engine.learner import Learner
from train.config.options import Options
seen, step = [], Learner.step
Learner.step = lambda self, batch, rate: seen.append(batch.synthetic.image) or step(self, batch, rate)
options = Options(synthetic=Path(sys.argv[1]), steps=6, network="gates", config={"crop": 32})
done = train_hybrid(options, Path("run"))
torch.save((torch.cat(seen), done.learner.model.network.state_dict()), os.environ["RANK"] + ".pt")
"""
    )
    torchrun = [
        Path(sys.executable).with_name("torchrun"),
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
    ]
    line = [*torchrun, "--local-addr=127.0.0.1", "--nproc-per-node=2", "rank.py", options.synthetic]
    subprocess.run(line, cwd=tmp_path, check=True, timeout=300)
    (ours, weights), (theirs, their_weights) = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    assert ours.shape == theirs.shape and not torch.equal(ours, theirs)
    assert same(weights, their_weights)
    assert not same(weights, load_file(tmp_path / "run" / "start.safetensors"))


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(options, tmp_path, monkeypatch):
    calls, losses = iter(range(100)), TrainableGateNet.losses

    def failing(*arguments):
        terms = losses(*arguments)
        return {name: term * (torch.nan if next(calls) > 22 else 1) for name, term in terms.items()}

    monkeypatch.setattr(TrainableGateNet, "losses", failing)
    with pytest.raises(UnshadeError, match="finite by step 20"):
        train_hybrid(replace(options, steps=40), tmp_path / "run")
    state, tensors = RunFolder(tmp_path / "run").read_checkpoint()
    assert state.step == 10
    assert all(tensor.isfinite().all() for tensor in tensors.values())


def test_a_run_never_overwrites_another(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [train_hybrid(options).folder.path.name for _ in range(2)] == ["001", "002"]
    assert json.loads(Path("runs/001/run.json").read_text())["options"]["seed"] == 0
    with pytest.raises(UnshadeError, match="--resume"):
        train_hybrid(options, Path("runs/001"))
    with pytest.raises(UnshadeError, match="no run to resume"):
        train_hybrid(Options(), Path("runs/01"), resume=True)
    kept = Path("runs/001/model.safetensors").read_bytes()
    Path("runs/001/model.safetensors").write_bytes(b"saved after the last checkpoint")
    train_hybrid(replace(options, db=Path("scenes.db")), Path("runs/001"), resume=True)
    assert Path("runs/001/model.safetensors").read_bytes() == kept
    with pytest.raises(UnshadeError, match="another --steps"):
        train_hybrid(replace(options, steps=9), Path("runs/001"), resume=True)


def test_a_held_out_scene_that_the_start_has_seen_is_named(options, tmp_path, capsys):
    train_hybrid(options, tmp_path / "first")
    with Store.open(options.db) as store:
        store.set_split([store.scene("c")], "validation")
    train_hybrid(replace(options, start=tmp_path / "first"), tmp_path / "second")
    assert "trained on c, so" in capsys.readouterr().err


def test_a_time_budget_includes_preparing_validation_and_the_report(options, tmp_path, monkeypatch):
    """On a clock that only the work moves: 1 s a step or a decomposition, and 30 s to read a scene."""
    clock = [0.0]

    def taking(seconds, owner, name):
        work = getattr(owner, name)

        def slowly(*arguments, **named):
            clock[0] += seconds
            return work(*arguments, **named)

        monkeypatch.setattr(owner, name, slowly)

    taking(1, Learner, "step")
    taking(1, decomposition, "shrunk_inside")
    taking(30, sources, "write_real_scene")
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    training = train_hybrid(replace(options, steps=None, minutes=2), tmp_path / "run")
    assert [validation.stage for validation in training.state.validations] == [0, 1, 2]
    assert len(training.snapshot.real) == 2
    assert clock[0] == pytest.approx(120, abs=3)


def test_a_finished_run_without_its_checkpoint_is_not_restarted(options, tmp_path):
    folder = train_hybrid(options, tmp_path / "run").folder
    model = folder.model.read_bytes()
    folder.checkpoint.unlink()
    with pytest.raises(UnshadeError, match=r"without its checkpoint.*--start"):
        train_hybrid(Options(), folder.path, resume=True)
    assert folder.model.read_bytes() == model
    page = folder.report.read_text()
    assert "barely trained" in page and "the starting model" in page and "lower is better" in page
    assert page.count('class="best"') == 1 and "Training loss" not in page


@pytest.mark.parametrize(("errors", "kept"), [([0.9, 0.92], 2), ([0.9, 0.96], 1), ([0.9, 0.93, 0.96], 2)])
def test_the_latest_model_is_kept_unless_it_is_clearly_worse(tmp_path, monkeypatch, errors, kept):
    state, scores = State(), iter([1, *errors])
    monkeypatch.setattr(monitor, "validate", lambda *_: Scores(next(scores), 2, None, None))
    schedule = make_schedule(Options(), recipes.Recipe(), 3)
    with monitor.Monitor(RunFolder(tmp_path), schedule, None, state, shown=True) as watching:
        for step in range(len(errors) + 1):
            state.step, state.stage = step, 2 * bool(step)
            watching.validate(SimpleNamespace(save=lambda _: None), 0)
    assert state.best.step == kept


def test_resuming_refuses_another_value_even_if_it_is_the_default(options, tmp_path):
    folder = RunFolder(tmp_path / "run")
    folder.write_record(Record(replace(options, seed=5), make_schedule(options, recipes.Recipe(), 2)))
    done = CliRunner().invoke(app, ["hybrid", "--out", str(folder.path), "--resume", "--seed", "0"])
    assert "another --seed" in str(done.exception)


def test_without_an_accepted_scene_it_says_what_to_do_and_makes_nothing(shot, run, tmp_path):
    with Store.open(shot) as store:
        store.decide(store.scenes(), "rejected")
    assert "capture scene" in run("train", "hybrid", ok=False).stderr
    assert not (tmp_path / "runs").exists()


def test_without_a_renderer_it_says_what_to_do_and_makes_nothing(shot, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.setattr(sources, "user_cache_path", lambda _: tmp_path / "empty")
    with pytest.raises(UnshadeError, match=r"rendering needs Numba.*--synthetic"):
        train_hybrid(Options(db=shot, steps=2), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_short_run_gives_weights_halfway_from_those_it_started_with(options, tmp_path):
    training = train_hybrid(options, tmp_path / "run")
    start, kept = (load_file(file) for file in (training.folder.start_model, training.folder.model))
    assert not same(start, kept)
    for name, trained in training.learner.model.network.state_dict().items():
        torch.testing.assert_close(2 * kept[name], start[name] + trained, rtol=1e-6, atol=1e-7)


def test_a_pack_trains_where_no_store_decoder_or_renderer_loads(options, run, tmp_path):
    run("train", "pack", "pack.zip", "--synthetic", options.synthetic)
    (tmp_path / "small.toml").write_text("crop = 64")  # this run starts from the shipped model
    absent = ["rawpy", "sqlite_utils", "numba", "gphoto2", "imagecodecs", "pillow_heif", "OpenEXR"]
    script = f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
    script += "import train.cli; train.cli.app()"
    line = [
        sys.executable,
        "-c",
        script,
        "hybrid",
        "--snapshot",
        "pack.zip",
        "--steps",
        "2",
        "--config",
        "small.toml",
    ]
    subprocess.run(line, cwd=tmp_path, check=True)
    assert unshade.load_model(tmp_path / "runs/001").recipe == "default"


@pytest.mark.parametrize(
    ("scores", "beaten"),
    [
        (Scores(0.02, 0.07, 0.3, 0.5), True),
        (Scores(0.02, 0.07, 0.5, 0.5), False),
        (Scores(0.01999, 0.07, 0.399, 0.5), False),
        (Scores(0.024, 0.07, 0.2, 0.5), False),
        (Scores(0.02, 0.07, 0.3, 0.1), False),
    ],
)
def test_the_verdict_weighs_accuracy_consistency_and_collapse(scores, beaten):
    start, end = Validation(0, 0, 0, Scores(0.02, 0.07, 0.4, 0.5)), Validation(9, 2, 1, scores)
    record = Record(Options(), make_schedule(Options(), recipes.Recipe(), 3))
    assert ("did not beat" not in verdict(record, State(validations=[start, end], best=end))) == beaten
