import pytest

from curate.checks.scene import check_scene
from db import Store
from tests.curate.day import shoot
from tests.db.stores import fingerprint, format_1_store


def test_merge_keeps_two_peoples_shots_of_one_scene_on_one_side(curate, store, tmp_path):
    theirs = Store.open(tmp_path / "kim.db", create=True)
    shoot(theirs, "clean", 0, bump=0.2, split="validation")
    curate("check", "--db", theirs.path)
    assert "clean is now clean-2" in curate("merge", theirs.path)
    assert store.scene("clean-2").split == store.scene("clean").split
    assert "No damage" in curate("verify")
    assert "Exported 2 scenes" in curate("export", "out")


def test_verify_fails_on_a_changed_original(curate, store):
    store.original(store.scene("clean").frames[0]).write_bytes(b"rot")
    assert "1 problem" in curate("verify", ok=False)


def test_an_emptied_index_fails_verify_and_is_recovered(curate, store):
    before = {scene.name: len(scene.frames) for scene in store.scenes() if scene.frames}
    assert "nothing to recover" in curate("recover")
    store.path.write_bytes(b"")
    assert "`curate recover`" in curate("verify", ok=False) and store.path.read_bytes() == b""
    assert f"Recovered {len(before)} scenes" in curate("recover")
    assert "No damage" in curate("verify")
    assert {scene.name: len(scene.frames) for scene in Store.open(store.path).scenes()} == before
    assert "no store at" in curate("recover", "--db", "typo.db", ok=False)


def test_a_backup_merges_into_a_lost_index_and_recovery_is_advised(curate, store, tmp_path):
    assert "recover" not in curate("merge", store.path, "--db", "backup.db")
    store.path.unlink()
    assert "`curate recover`" in " ".join(curate("merge", "backup.db").split())
    assert "No damage" in curate("verify")


@pytest.mark.parametrize("command", ["list", "show café", "stats", "split", "verify", "export out"])
def test_reading_leaves_an_older_store_in_its_format(curate, tmp_path, command):
    old = format_1_store(tmp_path)
    before = old.read_bytes()
    curate(*command.split(), "--db", old)
    assert old.read_bytes() == before and not (old.with_suffix(".files") / "catalogue.jsonl").exists()


def test_an_export_fills_the_stores_own_cache(curate, store, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    before = fingerprint(store.folder / "cache")
    curate("export", "out", "--size", 64)
    assert len(fingerprint(store.folder / "cache")) == len(before) + 3 and not fingerprint(tmp_path / "home")


def test_a_later_check_keeps_a_larger_size_unless_it_is_given_one(curate, store):
    def sizes():
        return [scene.checked_side for scene in store.scenes()]

    curate("check", "clean", "--size", 2048)
    curate("check", "nudged", "--size", 128)
    curate("check", "--all")
    assert sizes() == [2048, 1024, 1024]
    assert check_scene(store, store.scene("clean")).checked_side == 2048
    curate("check", "clean", "--size", 1024)
    assert sizes() == [1024] * 3
