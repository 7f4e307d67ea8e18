import numpy as np
import pytest

from db import Store
from tests.db.stores import checked_scene
from train.tappen.boosting import adaboost, boost_trees
from train.tappen.images import from_frames
from train.tappen.learn import train_tappen
from train.tappen.real import RealScenes
from train.tappen.simplex import minimise
from train.tappen.surfaces import Surface, light_surface
from unshade import UnshadeError, decompose, read_image
from unshade.tappen import TappenOptions
from unshade.tappen.filters import CASCADES
from unshade.tappen.model import load_tappen
from unshade.tappen.trees import vote


def test_adaboost_weighs_a_stump_by_its_error_and_adds_up_to_a_band():
    responses = np.random.default_rng(0).random((3, 4000))
    paint = (responses[1] > 0.25) & (responses[1] < 0.875)
    stumps = adaboost(responses, paint, CASCADES, 30)
    first = stumps[0]
    assert first.cascade == CASCADES[1] and first.threshold == pytest.approx(0.25, abs=0.02)
    error = np.mean((responses[1] > first.threshold) != paint)
    assert first.vote == pytest.approx(np.log((1 - error) / error) / 2, abs=0.01)
    total = sum(s.vote * np.sign(responses[CASCADES.index(s.cascade)] - s.threshold) for s in stumps)
    assert np.mean((total > 0) == paint) > 0.96


def test_trees_learn_the_odds_of_cues_that_interact():
    rng = np.random.default_rng(0)
    measures = dict(zip("ab", rng.random((2, 5000), np.float32), strict=True))
    share = np.where((measures["a"] > 0.5) & (measures["b"] > 0.25), 0.9, 0.2)
    evidence = vote(boost_trees(measures, share, 25, rng), measures, np.ones(5000, bool))
    assert np.abs(1 / (1 + np.exp(-evidence)) - share).mean() < 0.02


@pytest.mark.parametrize(("degrees", "shadowed", "lit"), [(0, (64, 46), (64, 82)), (90, (82, 64), (46, 64))])
def test_shadows_fall_away_from_the_light(degrees, shadowed, lit):
    height = np.pad(np.full((56, 56), 0.5, np.float32), 100)
    up = np.broadcast_to(np.float32([0, 0, 1]), (256, 256, 3))
    black = np.zeros((128, 128, 3), np.float32)
    shading = light_surface(Surface(height, up, height > 0), black, degrees, np.random.default_rng(0))
    assert shading[shadowed].mean() < shading[lit].mean() / 2


def test_what_stays_under_every_light_is_paint_and_what_changes_is_shading():
    x = np.indices((20, 60, 3))[1]
    frames = [
        np.float32(np.where(x < 10, 0.8, 0.4) * np.where(x < edge, 1, 0.5)) for edge in (20, 30, 40, 50)
    ]
    valid = np.ones((4, 20, 60), bool)
    valid[2:, :5] = False
    first = next(from_frames(frames, list(valid)))
    assert (first.paint[10, 9], first.paint[10, 19]) == pytest.approx((1, 0), abs=1e-4)
    assert first.weight[10, [9, 19]].all() and not first.weight[:5].any()


def test_training_learns_from_accepted_real_training_scenes_only(tmp_path, renders):
    store, out = Store.open(tmp_path / "scenes.db", create=True), tmp_path / "model"
    checked_scene(store, "pair", frames=2, split="train")
    with pytest.raises(UnshadeError, match="3 or more frames"):
        RealScenes(store)
    used = checked_scene(store, "used", split="train")
    checked_scene(store, "held out", split="validation")
    checked_scene(store, "made up", split="train", virtual=True)
    store.decide([checked_scene(store, "bad", split="train")], "rejected")
    real = RealScenes(store)
    scores = train_tappen(out, synthetic=renders, real=real, surfaces=4)

    assert len(real.left_out) == 2
    assert load_tappen(out).trained_on == sorted(frame.sha256 for frame in used.frames)
    assert len({score.inconsistency for score in scores}) == 4 and scores[-1].error < 0.1
    assert read_image(out / "filters.png").std() > 0.1
    image = read_image(out / "examples.png")[:128, :128]
    own = decompose(image, "tappen", tappen=TappenOptions(model=out)).shading
    assert not np.allclose(own, decompose(image, "tappen").shading)
    with pytest.raises(UnshadeError, match="--overwrite"):
        train_tappen(out)


def test_the_simplex_search_finds_a_minimum_and_keeps_to_its_bounds():
    simplex, bounds = np.array([[0, 0], [0.1, 0], [0, 0.1]]), np.array([(-5, 5), (-5, 1)])
    found = minimise(lambda point: np.square(point - [-2, 3]).sum(), simplex, bounds, 150)
    np.testing.assert_allclose(found, [-2, 1], atol=1e-2)
