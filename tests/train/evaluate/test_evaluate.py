import hashlib
import json
import re
from base64 import b64decode

import cv2
import numpy as np
import pytest
import torch

from curate.export.dataset import export
from db import Store
from tests.db.stores import checked_scene
from tests.train.sets import annotation, layers, make_iiw, make_mit, make_sintel, save
from train.config.options import Options
from train.config.recipes import Recipe
from train.config.schedule import make_schedule
from train.data.datasets import training_examples
from train.evaluate.report import as_json, as_text, write_page
from train.evaluate.request import Request
from train.evaluate.solver_search import PAPER, descend, search_solver, settings_at
from train.runs.folder import Record, RunFolder
from unshade import UnshadeError, load_model, write_image
from unshade.image.colour import to_display
from unshade.models.card import ModelCard
from unshade.models.model import MODEL_FILE, Model


def rows(**options):
    return {row["name"]: row for row in json.loads(as_json(Request(**options).run()))["rows"]}


def make_run(folder, *trained_on):
    torch.manual_seed(0)
    Model.untrained(ModelCard("default", "gates", trained_on=trained_on), torch.device("cpu")).save(
        folder / MODEL_FILE
    )
    return folder


@pytest.fixture
def store(tmp_path):
    store = Store.open(tmp_path / "scenes.db", create=True)
    for name, split in [("seen", "train"), ("unseen", "validation")]:
        checked_scene(store, name, split=split)
    checked_scene(store, "made up", split="validation", virtual=True)
    return store


def test_the_measured_table_is_reproduced(data):
    table = rows(data=data / "mit", methods=["retinex", "weiss", "tappen"])
    lmse = {name: row["scores"]["LMSE"] for name, row in table.items()}
    assert (round(lmse["flat reflectance"], 4), round(lmse["flat shading"], 4)) == (0.0727, 0.0556)
    assert (lmse["retinex"], lmse["weiss"]) == pytest.approx((0.0262, 0.0191), rel=0.05)
    assert lmse["tappen"] <= 0.026
    for name, flat in {
        "apple": (0.02051, 0.01343),
        "box": (0.04063, 0.06086),
        "dinosaur": (0.19119, 0.07488),
    }.items():
        found = [table[row]["cases"][name]["LMSE"] for row in ("flat reflectance", "flat shading")]
        assert found == pytest.approx(flat, abs=5e-6)


def test_the_command_prints_only_json_and_keeps_an_earlier_page(run, tmp_path):
    make_iiw(tmp_path / "iiw")
    (tmp_path / "ids").write_text("10\n")
    save(tmp_path / "theirs/10-s.png", np.ones((30, 40)))
    line = [
        "train",
        "evaluate",
        "iiw",
        "--ids",
        "ids",
        "--results",
        "theirs",
        "--json",
        "--html",
        "page.html",
    ]
    scores = [row["scores"] for row in json.loads(run(*line).stdout)["rows"]]
    assert [(s["WHDR linear"], s["WHDR sRGB"]) for s in scores] == [(75, 75), (25, 0), (25, 0)]
    assert "comparisons it gets wrong" in (tmp_path / "page.html").read_text()
    assert "--overwrite" in run(*line, ok=False).stderr


def test_a_photograph_with_no_judgement_is_left_out_aloud(tmp_path):
    (make_iiw(tmp_path) / "data/7.json").write_text(json.dumps(annotation() | {"intrinsic_comparisons": []}))
    text = as_text(Request(tmp_path, methods=["retinex"], split="all").run())
    assert "1 scored" in text and "7 is left out" in text and "WHDR sRGB, median" in text


@pytest.mark.parametrize("encoded", [False, True])
def test_true_layers_at_any_scale_score_zero(tmp_path, encoded):
    for seed in (1, 2):
        for layer, values in zip(("reflectance", "shading"), layers(seed), strict=True):
            write_image(tmp_path / f"theirs/alley_2_frame_000{seed}_{layer}.exr", values / 20)
    table = rows(data=make_sintel(tmp_path / "sintel"), results=[tmp_path / "theirs"], encoded=encoded)
    flat, _, theirs = table.values()
    assert list(theirs["cases"]) == ["alley_2/frame_0001", "alley_2/frame_0002"]
    assert theirs["scores"].pop("PSNR") > 50 and theirs["scores"].pop("SSIM") > 0.999
    assert max(theirs["scores"].values()) < 1e-5 and min(flat["scores"].values()) > 1e-3


def test_results_must_be_whole_and_of_the_right_shape(tmp_path):
    request = Request(make_mit(tmp_path / "mit"), results=[tmp_path / "theirs"])
    save(tmp_path / "theirs/cup/diffuse_reflectance.png", to_display(layers(0, (80, 120))[0]))
    with pytest.raises(UnshadeError, match="owl_reflectance"):
        request.run()
    save(tmp_path / "theirs/owl/albedo.png", to_display(layers(1, (40, 40))[0]))
    with pytest.raises(UnshadeError, match="40x40"):
        request.run()
    save(tmp_path / "theirs/owl/albedo.png", to_display(layers(1)[0]))
    report = request.run()
    assert report.rows[2].summary(False)["LMSE"] < 1e-4 and "resampled" in as_text(report)


def test_it_says_when_a_model_has_seen_what_it_is_scored_on(tmp_path):
    mit = make_mit(tmp_path / "mit", ["cup", "owl", "pig"])
    imported_light = hashlib.sha256((mit / "pig/light02.png").read_bytes()).hexdigest()
    model = make_run(tmp_path / "run", "dataset:mit:cup", "dataset:sintel:owl", imported_light)
    report = Request(mit, models=[model]).run()
    assert report.rows[2].trained_on == ["cup", "pig"]
    assert "was trained on 2 of the 3" in as_text(report)


def test_a_store_is_scored_on_its_real_held_out_scenes(store, tmp_path):
    model = make_run(tmp_path / "run", store.scene("seen").frames[0].sha256)
    table = rows(db=store.path, models=[model], methods=["weiss", "net-set"])
    assert table["net-set"]["scores"]["spread"] == pytest.approx(0, abs=1e-9)
    assert list(table[str(model)]["cases"]) == ["unseen"] and not table[str(model)]["trained_on"]
    flat = {"MPRE": 0, "inconsistency": None, "spread": 0, "contrast": 0}
    assert table["flat reflectance"]["scores"] == pytest.approx(flat, abs=1e-9)
    assert table["flat shading"]["scores"]["inconsistency"] > 1 > table["weiss"]["scores"]["inconsistency"]
    assert rows(db=store.path, models=[model], split="all")[str(model)]["trained_on"] == ["seen"]


def test_the_page_is_self_contained_and_names_stay_text(tmp_path):
    names = ["<script>x", "\x1b[2Jb", "c", "d", "e"]
    report = Request(make_mit(tmp_path / "mit", names), methods=["retinex"]).run(pictures=True)
    write_page(report, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;x" in page
    assert re.findall('src="(.{10})', page) == ["data:image"] * 20
    row = report.rows[2]
    assert [name for _, name, _ in row.worst] == sorted(names, key=lambda n: -row.cases[n]["LMSE"])[:4]


@pytest.mark.parametrize(
    "options",
    [
        {"split": "test"},
        {"encoded": True},
        {"ids": "x"},
        {"db": "other.db"},
        {"solver": True, "methods": ["retinex"]},
    ],
)
def test_an_option_that_would_do_nothing_is_refused(tmp_path, options):
    with pytest.raises(UnshadeError, match=f"--{next(iter(options))}"):
        Request(make_mit(tmp_path), **options).run()


def test_a_run_given_as_the_data_set_is_pointed_to_its_option(tmp_path):
    with pytest.raises(UnshadeError, match="as --model"):
        Request(make_run(tmp_path)).run()


def test_the_search_finds_a_minimum_far_from_the_papers_values():
    goal = (100, 16, 3, 5)
    assert descend(lambda point: np.abs(np.log(point) - np.log(goal)).sum()) == goal


def test_the_search_saves_a_model_with_what_it_found(tmp_path):
    (tmp_path / "ids").write_text("7")
    run, out = make_run(tmp_path / "run"), tmp_path / "tuned"
    search = search_solver(make_iiw(tmp_path / "iiw"), run, ids=tmp_path / "ids", out=out)
    assert search.tried[search.best] == min(search.tried.values()) <= search.tried[PAPER]
    assert load_model(out).card.solver == settings_at(search.best)
    assert rows(data=tmp_path / "iiw", ids=tmp_path / "ids", models=[out])[str(out)]["trained_on"] == ["7"]


def make_rooms(folder):
    for seed in (1, 2):
        reflectance = layers(seed)[0]
        write_image(folder / f"room-{seed}/reflectance.exr", reflectance)
        save(folder / f"room-{seed}/mask.png", (np.indices((40, 60))[1] >= 20) * 1.0)
        for light in range(4):
            write_image(folder / f"room-{seed}/{light}.exr", reflectance * layers(10 + light)[1])
    return folder


def test_rooms_get_the_published_scores(data):
    table = rows(data=data / "rooms", methods=["retinex"])
    for name, expected in {"flat shading": [0.669, 0.313, 7.0], "retinex": [0.615, 0.277, 7.0]}.items():
        found = [table[name]["scores"][score] for score in ("brightness", "detail", "colour")]
        assert [round(value, places) for value, places in zip(found, (3, 3, 1), strict=True)] == expected


def test_rooms_are_scored_from_arrays_in_any_layout_and_never_trained_on(tmp_path):
    forms = [lambda x: x / 7, lambda x: x.transpose(2, 0, 1)[None], to_display, np.float16]
    for seed in (1, 2):
        (tmp_path / f"theirs/room-{seed}").mkdir(parents=True)
        for light, form in enumerate(forms):
            np.save(tmp_path / f"theirs/room-{seed}/{light}_albedo.npy", form(layers(seed)[0]))
    request = Request(make_rooms(tmp_path / "rooms"), results=[tmp_path / "theirs"])
    report = request.run(pictures=True)
    scores = report.rows[2].summary(False)
    assert scores["brightness"] < 0.002 and scores["colour"] < 0.1 and scores["PSNR"] > 50
    assert scores["SSIM"] > 0.999 and report.ranking()[0] is report.rows[2]

    write_page(report, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "theirs (best)" in page and "higher is better" in page and "standard errors" in page
    shown = cv2.imdecode(np.frombuffer(b64decode(re.search('base64,(.*?)"', page)[1]), np.uint8), 1)
    blue, green, red = shown[:, :16].mean((0, 1))
    assert min(red, blue) > green + 20

    for spoilt, said in [
        (np.full((40, 60), np.nan), "NaN"),
        (np.array([{}]), "plain"),
        (np.ones(9), "one image"),
    ]:
        np.save(tmp_path / "theirs/room-1/0_albedo.npy", spoilt)
        with pytest.raises(UnshadeError, match=said):
            request.run()
    with pytest.raises(UnshadeError, match="never trained on"):
        training_examples(tmp_path / "rooms")


def exported_as_results(store, folder):
    """Each frame as its own reflectance, which scores as flat shading does if it is rightly paired."""
    export(store, folder)
    for path in list(folder.rglob("*.exr")):
        path.rename(path.with_stem(f"{path.stem}_reflectance"))
    return folder


def assert_rightly_paired(store, folder, count):
    _, flat, theirs = (row["cases"] for row in rows(db=store.path, results=[folder]).values())
    assert len(theirs) == count
    assert all(theirs[name] == pytest.approx(flat[name], rel=1e-3) for name in flat)


def test_results_are_found_under_the_names_that_an_export_gives(store, tmp_path):
    for name in ("CON", "x" * 60 + "a", "x" * 60 + "b"):
        checked_scene(store, name, split="validation")
    theirs = exported_as_results(store, tmp_path / "theirs")
    assert_rightly_paired(store, theirs, 4)
    store.decide([store.scene("x" * 60 + "a")], "rejected")
    assert_rightly_paired(store, theirs, 3)


def test_results_stay_with_their_frames_when_others_are_dropped_or_restored(store, tmp_path):
    frames = checked_scene(store, "desk", frames=4, split="validation").frames
    store.decide_frames([frames[2]], "rejected")
    theirs = exported_as_results(store, tmp_path / "theirs")
    store.decide_frames([frames[0]], "rejected")
    assert_rightly_paired(store, theirs, 2)
    store.decide_frames([frames[2]], None)
    with pytest.raises(UnshadeError, match=r"desk/002_reflectance.*`curate export`"):
        rows(db=store.path, results=[theirs])


def test_a_run_is_scored_beside_the_model_that_it_started_from(tmp_path):
    first, second = (make_run(tmp_path / name) for name in ("first", "second"))
    RunFolder(second).write_record(Record(Options(start=first), make_schedule(Options(), Recipe(), 1)))
    mit = make_mit(tmp_path / "mit", ["cup"])
    assert list(rows(data=mit, models=[second]))[2:] == [str(second), str(first)]
    assert list(rows(data=mit, models=[first, second]))[2:] == [str(first), str(second), "net"]
    kept = RunFolder(first).model.rename(RunFolder(second).start_model)
    assert list(rows(data=mit, models=[second]))[2:] == [str(second), str(kept)]
