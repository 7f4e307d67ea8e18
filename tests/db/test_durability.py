import errno
import itertools
import os
import random
import shutil
import signal
import stat
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from db import Store
from tests.db.stores import SIZE, checked_scene
from unshade.errors import UnshadeError

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs fork and SIGKILL")


class Writer:
    """Forks from one interpreter, so that a hundred kills cost one start-up."""

    def __init__(self, process):
        self.process = process

    def start(self, path, prefix, scenes, die_at=0):
        print(path, prefix, scenes, die_at, file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def finish(self):
        """What it reported as saved, and its exit status."""
        saved = []
        while (words := self.process.stdout.readline().split())[0] != "ended":
            saved.append(tuple(words))
        return saved, int(words[1])


@pytest.fixture(scope="module")
def writers():
    options = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
        "cwd": Path(__file__).parents[2],
    }
    with ExitStack() as stack:
        command = [sys.executable, "-m", "tests.db.writer"]
        yield [Writer(stack.enter_context(subprocess.Popen(command, **options))) for _ in range(2)]


def assert_sound(path, saved):
    store = Store.open(path)
    assert store.verify().problems == []
    scenes = store.scenes()
    held = {(scene.name, frame.sha256) for scene in scenes for frame in scene.frames}
    assert held | {(scene.name, scene.decision) for scene in scenes} >= set(saved)


def test_killed_after_every_step_from_creation_to_decision(tmp_path, writers):
    for call in itertools.count(1):
        path = tmp_path / str(call) / "scenes.db"
        writers[0].start(path, "desk", 1, die_at=call)
        saved, status = writers[0].finish()
        if path.exists():
            assert_sound(path, saved)
        if status == 0:
            break
        assert status == -signal.SIGKILL
    assert call > 100 and len(saved) == 3


def test_killed_at_random_moments_which_reach_inside_commits(tmp_path, writers):
    path, saved, delays = tmp_path / "scenes.db", [], random.Random(0)
    store = Store.open(path, create=True)
    for _ in range(30):
        child = writers[0].start(path, "desk", 10_000)
        time.sleep(delays.uniform(0.005, 0.06))
        os.kill(child, signal.SIGKILL)
        saved += writers[0].finish()[0]
        assert_sound(path, saved)
    checked_scene(store, "after")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["scenes.db", "scenes.files"]


def test_a_reader_that_comes_first_after_a_kill_puts_the_store_right(store, tmp_path_factory):
    scene, copy = checked_scene(store, "desk"), tmp_path_factory.mktemp("killed")
    store.connection.execute("PRAGMA cache_size = 1")
    with store.transaction():
        store.set_note(scene, "x" * 1_000_000)
        shutil.copytree(store.path.parent, copy, dirs_exist_ok=True)
    assert (copy / "scenes.db-journal").exists()
    assert Store.open(copy / "scenes.db", read_only=True).scenes() == [scene]
    assert not (copy / "scenes.db-journal").exists()


def test_two_shoot_while_one_reviews_and_one_trains(tmp_path, writers):
    path = tmp_path / "scenes.db"
    for writer, prefix in zip(writers, ("desk", "shelf"), strict=True):
        writer.start(path, prefix, 15)
    reviewer, trainer = Store.open(path, create=True), Store.open(path, read_only=True)
    own = checked_scene(reviewer, "own")
    for turn in range(30):
        reviewer.tag([own], add=[f"tag{turn}"])
        for scene in trainer.accepted_scenes():
            assert len(scene.frames) >= 2 and all(trainer.original(frame).exists() for frame in scene.frames)
    for writer in writers:
        saved, status = writer.finish()
        assert (len(saved), status) == (45, 0)
        assert_sound(path, saved)
    assert len(reviewer.reload(own).tags) == 30


def test_a_full_disk_is_one_line_and_keeps_what_was_saved(store):
    scene = checked_scene(store, "desk")
    store.connection.execute("PRAGMA max_page_count = 1")
    with pytest.raises(UnshadeError, match="free some space"):
        store.add_frame(scene, b"late", "late.png", size=SIZE, settings={"padding": "x" * 100_000})
    assert store.reload(scene) == scene
    assert store.verify().problems == []


def test_a_file_system_that_cannot_sync_a_folder_takes_originals(store, monkeypatch):
    def sync_files_only(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", sync_files_only)
    assert store.original(store.keep(b"light", "0.png")).read_bytes() == b"light"


def test_a_commit_is_flushed_through_to_the_drive(store):
    flushing = {"synchronous": 3, "fullfsync": 1, "journal_mode": "delete"}
    assert {name: store.connection.execute(f"PRAGMA {name}").fetchone()[0] for name in flushing} == flushing
