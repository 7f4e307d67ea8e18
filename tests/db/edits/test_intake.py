import pickle
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from db import Store
from tests.db.stores import SIZE, add_scene, checked_scene, picture, png
from unshade.errors import UnshadeError


def test_an_original_is_kept_byte_for_byte_and_once(store, tmp_path):
    source = tmp_path / "IMG_1.PNG"
    source.write_bytes(png(picture(0)))
    scene = store.add_scene("desk")
    first = store.add_frame(scene, source, source.name, size=SIZE, light=2, settings={"iso": 100})
    assert store.add_frame(scene, source, source.name, size=SIZE) == first
    store.add_frame(store.add_scene("shelf"), source, "other.png", size=SIZE)
    assert [path.read_bytes() for path in (store.folder / "originals").iterdir()] == [source.read_bytes()]
    assert (first.name, first.light, first.settings) == ("IMG_1.PNG", 2, {"iso": 100})
    assert [scene.name for scene in store.scenes_holding(first.sha256)] == ["desk", "shelf"]


def test_a_camera_that_repeats_a_name_loses_no_frame(store):
    scene = store.add_scene("desk")
    names = [store.add_frame(scene, png(picture(n)), "capt.png", size=SIZE).name for n in range(3)]
    assert names == ["capt.png", "capt-2.png", "capt-3.png"]


def test_a_frame_of_another_size_is_refused(store):
    scene = add_scene(store, "desk")
    with pytest.raises(UnshadeError, match=r"big.png is 60 x 40"):
        store.add_frame(scene, b"", "big.png", size=(60, 40))
    assert store.reload(scene) == scene


def test_a_name_is_taken_once_however_its_accents_are_spelt(store):
    scene = store.add_scene(unicodedata.normalize("NFD", "café"))
    with pytest.raises(UnshadeError, match="already has a scene"):
        store.add_scene("café")
    assert store.free_name("café") == "café-2"
    assert store.find("café") == scene


@given(
    name=st.text(min_size=1).filter(str.strip)
    | st.sampled_from(["../../up", "'; DROP TABLE scenes; --", "caf\udce9"])
)
def test_names_stay_text(tmp_path_factory, name):
    folder = tmp_path_factory.mktemp("names")
    store = Store.open(folder / "scenes.db", create=True)
    frame = store.add_frame(store.add_scene(name), b"content", name, size=SIZE)
    assert store.scene(name).frame(name) == frame
    assert store.original(frame).parent == folder / "scenes.files" / "originals"


def test_a_watcher_is_told_only_of_what_has_changed(store):
    desk, _ = add_scene(store, "desk"), add_scene(store, "shelf")
    seen = store.revision()
    store.decide([desk], "accepted")
    assert [outline.name for outline in store.outlines(seen)] == ["desk"]


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(KeyboardInterrupt), store.transaction():
        add_scene(store, "desk")
        raise KeyboardInterrupt
    assert store.scenes() == []


def test_another_encoding_needs_another_check_and_decode(store):
    scene = checked_scene(store, "desk")
    store.working(scene.frames[0])
    scene = store.set_encoding(scene, "force-linear", linear=True)
    assert scene.status == "unchecked"
    assert store.working(scene.frames[0]).pixels == pytest.approx(picture(("desk", 0)) / 255, abs=1e-6)


def test_a_store_serves_threads_and_survives_pickling(store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: checked_scene(store, f"scene{number}"), range(8)))
    assert len(pickle.loads(pickle.dumps(store)).accepted_scenes()) == 8


def test_a_run_is_noted_once_and_added_to(store, tmp_path):
    store.record_run(tmp_path / "run", {"recipe": "paper"})
    store.record_run(tmp_path / "run", {"steps": 10})
    assert [(run.path, run.details) for run in store.runs()] == [
        (tmp_path / "run", {"recipe": "paper", "steps": 10})
    ]
