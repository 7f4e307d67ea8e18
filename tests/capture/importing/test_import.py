import errno
import mmap
import platform
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import tifffile

from capture.importing.layouts import find_frames
from capture.importing.run import import_folders
from capture.importing.workers import release_memory
from db import Store
from db.originals import file_hash
from tests.db.stores import fingerprint, verdict
from tests.unshade.files.pictures import encoded, exif, lit, save, save_png
from unshade import UnshadeError
from unshade.files import write_dng, write_image, write_mask


@pytest.fixture
def db(tmp_path):
    return tmp_path / "store/scenes.db"


@pytest.fixture
def bring(db):
    return lambda *folders, **options: import_folders(folders, db, **{"check": False, **options})


def shoot(folder, scene=0, lights=range(3), pattern="{}.png"):
    for light in lights:
        save(folder / pattern.format(light), lit(light, scene))
    return folder


def names(db):
    return {scene.name: [frame.name for frame in scene.frames] for scene in Store.open(db).scenes()}


def decoded_afresh(db):
    """The first scene's pixels as the store decodes them, which must be what the import cached."""
    store = Store.open(db)
    frames = store.scenes()[0].frames
    cached = [store.working(frame).pixels for frame in frames]
    shutil.rmtree(store.folder / "cache")
    fresh = [store.working(frame).pixels for frame in frames]
    np.testing.assert_allclose(cached, fresh, atol=1e-6)
    return fresh


def test_each_folder_with_photographs_is_a_scene(tmp_path, db, bring):
    shoot(tmp_path / "in/2024/Café table", lights=[10, 2, 1], pattern="é {}.JPG")
    shoot(tmp_path / "in/[red]$(x)", scene=1, lights=range(11))
    assert bring(tmp_path / "in") == []
    assert names(db) == {
        "Café table": ["é 1.JPG", "é 2.JPG", "é 10.JPG"],
        "[red]$(x)": [f"{light}.png" for light in range(11)],
    }


def test_litter_sidecars_links_and_the_store_itself_are_passed_over(tmp_path, db, bring):
    desk = shoot(tmp_path / "desk")
    for name in (".DS_Store", "._0.png", "Thumbs.db", "0.xmp", "0.png.pp3", "scene.json", "notes.txt"):
        (desk / name).write_text("litter")
    for name in ("__MACOSX", ".thumbnails", "@eaDir"):
        shoot(desk / name, scene=1)
    (desk / "loop").symlink_to(tmp_path)
    assert bring(tmp_path, desk / "notes.txt") == bring(tmp_path) == []
    assert names(db) == {"desk": ["0.png", "1.png", "2.png"]}


def test_the_working_folder_is_named_after_itself(tmp_path, db, bring, monkeypatch):
    monkeypatch.chdir(shoot(tmp_path / "desk"))
    bring(Path())
    assert list(names(db)) == ["desk"]


def test_raw_and_jpeg_twins_are_one_linear_frame(tmp_path, db, bring):
    desk = shoot(tmp_path / "desk", pattern="img_{}.jpg")
    for light in range(3):
        write_dng(desk / f"IMG_{light}.DNG", lit(light), iso=200)
    assert bring(desk) == []
    frames = Store.open(db).scene("desk").frames
    assert [(f.name, f.linear, f.settings["iso"]) for f in frames] == [
        (f"IMG_{n}.DNG", True, 200) for n in range(3)
    ]


@pytest.mark.parametrize(
    ("kept", "twin"),
    [
        ("a.NEF", "A.tif"),
        ("a.HEIC", "a.JPG"),
        ("a.CR2", "a.dng"),
        ("P.RAW-02.ORIGINAL.dng", "P.RAW-01.COVER.jpg"),
    ],
)
def test_the_better_twin_is_kept(kept, twin):
    assert [shot.path.name for shot in find_frames([Path(twin), Path(kept)])] == [kept]


def test_display_files_are_marked_as_not_truly_linear(tmp_path, db, bring, capsys):
    bring(shoot(tmp_path / "desk", pattern="{}.jpg"))
    assert not any(frame.linear for frame in Store.open(db).scene("desk").frames)
    assert "not truly linear" in capsys.readouterr().out


def test_multi_illumination_as_it_unpacks(tmp_path, db, bring):
    room = shoot(tmp_path / "set/everett_kitchen4", pattern="dir_{}_mip2.jpg")
    shoot(room, pattern="dir_{}_mip5.jpg")
    shoot(room / "probes", pattern="dir_{}_chrome256.jpg")
    for light in range(3):
        write_image(room / f"dir_{light}_mip2.exr", lit(light))
    for name in ("materials_mip2.png", "thumb.jpg"):
        save(room / name, lit(9))
    assert bring(tmp_path / "set") == []
    assert names(db) == {"everett_kitchen4": [f"dir_{light}_mip2.exr" for light in range(3)]}


def test_bigtime_as_it_unpacks(tmp_path, db, bring):
    valid = np.arange(64)[:, None].repeat(96, axis=1) > 20
    for scene in (1, 2):
        folder = shoot(tmp_path / f"set/000{scene}/data", scene)
        for light in range(4):
            write_mask(folder / f"{light}_mask.png", valid)
    assert bring(tmp_path / "set") == []
    assert names(db) == {name: ["0.png", "1.png", "2.png"] for name in ("0001", "0002")}
    store = Store.open(db)
    assert (store.prepared(store.scene("0002").frames[1])[1] == valid).all()


def test_one_mask_can_serve_a_folder_and_a_photograph_of_a_mask_is_a_frame(tmp_path, db, bring):
    desk = shoot(tmp_path / "desk", pattern="{}_mask.png")
    write_mask(desk / "mask.png", np.eye(32, 48, dtype=bool))
    bring(desk)
    assert [bool(frame.imported_mask) for frame in Store.open(db).scene("desk").frames] == [True] * 3


def test_one_white_balance_and_one_way_up_for_raw(tmp_path, db, bring):
    tags = [((1, 1, 1), 8), ((2, 1, 1.5), 1), ((1.2, 1, 3), 3), ((1, 1, 1), 1)]
    for light, (balance, orientation) in enumerate(tags):
        write_dng(tmp_path / f"{light}.dng", lit(0) * balance, balance=balance, orientation=orientation)
    assert bring(tmp_path) == []
    first, *others = decoded_afresh(db)
    assert first.shape == (64, 96, 3) and len(others) == 3
    np.testing.assert_allclose(others, [first] * 3, atol=1e-4)


def write_cropped_dng(path, light):
    """96 x 64 sites, of which the default crop shows 80 x 56."""
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    tags += [(50719, "H", 2, (8, 4)), (50720, "H", 2, (80, 56))]
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, (lit(light)[..., 1] * 60000).astype("u2"), photometric="cfa", extratags=tags)
    return path


def test_a_new_scene_is_cropped_and_one_from_format_1_stays_whole_as_it_grows(tmp_path, db, bring):
    store, desk = Store.open(db, create=True), tmp_path / "desk"
    old = store.add_scene("desk", source=str(desk), orientation=1, legacy=True)
    paths = [write_cropped_dng(desk / f"{light}.dng", light) for light in range(3)]
    for path in paths[:2]:
        store.add_frame(old, path, path.name, size=(96, 64))
    for light in (3, 4):
        write_cropped_dng(tmp_path / f"shelf/{light}.dng", light)
    write_mask(tmp_path / "shelf/mask.png", np.tri(56, 80, dtype=bool))
    assert bring(desk, tmp_path / "shelf") == []
    shutil.rmtree(store.folder / "cache")
    whole, cropped = ([store.prepared(frame)[1] for frame in scene.frames] for scene in store.scenes())
    assert np.shape(whole) == (3, 64, 96)
    np.testing.assert_array_equal(cropped, [np.tri(56, 80)] * 2)


def test_wrong_tags_are_overruled_and_really_turned_files_are_not(tmp_path, db, bring):
    stored = [(0, 1), (0, 1), (0, 3), (0, 6), (2, 3), (1, 6), (0, 1)]
    for light, (quarter_turns, tag) in enumerate(stored):
        save(tmp_path / f"{light}.jpg", np.rot90(lit(light), quarter_turns), exif=exif(tag))
    assert bring(tmp_path) == []
    np.testing.assert_allclose(decoded_afresh(db), [lit(light) for light in range(7)], atol=0.04)


def test_bad_files_are_named_and_the_rest_imported(tmp_path, db, bring):
    desk = shoot(tmp_path / "desk", lights=[1, 3, 5])
    save(desk / "0.png", lit(0, width=48))
    (desk / "00.png").write_bytes((desk / "1.png").read_bytes()[:200])
    (desk / "2.cr2").write_bytes(b"")
    (desk / "4.png").symlink_to("gone")
    save(desk / "6.png", np.rot90(lit(6)))
    problems = bring(desk)
    named = sorted(Path(line.split(": ")[0]).name for line in problems)
    assert named == ["0.png", "00.png", "2.cr2", "4.png", "6.png"]
    assert names(db) == {"desk": ["1.png", "3.png", "5.png"]}


def test_one_usable_frame_makes_no_scene_and_no_store(tmp_path, db, bring):
    desk = shoot(tmp_path / "desk", lights=[0])
    assert "0.png is the only" in bring(desk)[0]
    (desk / "1.png").write_bytes((desk / "0.png").read_bytes()[:200])
    assert "two or more" in bring(desk)[-1]
    assert not db.parent.exists()


def test_a_missing_or_empty_folder_or_a_file_is_refused(tmp_path, db, bring):
    desk = shoot(tmp_path / "desk")
    (tmp_path / "empty").mkdir()
    for folders, said in [
        ([desk, tmp_path / "typo"], "typo"),
        ([tmp_path / "empty"], "no photo"),
        ([desk / "0.png"], "is a file"),
    ]:
        with pytest.raises(UnshadeError, match=said):
            bring(*folders)
    assert not db.exists()


def test_16_bit_waits_for_an_encoding_and_only_force_changes_it(tmp_path, db, bring):
    for light in range(3):
        save_png(tmp_path / f"deep/{light}.png", encoded(lit(light), 65535))
    (problem,) = bring(tmp_path / "deep")
    assert "--encoding" in problem and not db.exists()
    assert bring(tmp_path / "deep", encoding="linear") == bring(tmp_path / "deep") == []
    assert "--force-encoding srgb" in bring(tmp_path / "deep", encoding="srgb")[0]
    assert bring(tmp_path / "deep", encoding="force-srgb") == []
    store = Store.open(db)
    frame = store.scene("deep").frames[2]
    np.testing.assert_allclose(store.working(frame).pixels, lit(2), atol=1e-4)
    assert not frame.linear


def test_importing_again_adds_only_what_is_new(tmp_path, db, bring):
    desk = shoot(tmp_path / "card/desk")
    bring(desk)
    before = db.read_bytes()
    bring(desk, shutil.copytree(desk, tmp_path / "backup/desk"))
    assert db.read_bytes() == before
    bring(shoot(desk, lights=[3]))
    (tmp_path / "card").rename(tmp_path / "moved")
    bring(shoot(tmp_path / "moved/desk", lights=[4]))
    assert names(db) == {"desk": [f"{light}.png" for light in range(5)]}


def test_importing_again_restores_originals(tmp_path, db, bring, capsys):
    bring(desk := shoot(tmp_path / "desk"))
    store = Store.open(db)
    first, second, _ = map(store.original, store.scene("desk").frames)
    first.unlink()
    second.write_bytes(b"rot")
    assert bring(desk) == [] and store.verify().problems == []
    assert capsys.readouterr().out.endswith("desk: restored 2 missing or damaged originals\n")


@pytest.mark.parametrize("name", ["mask.png", "1_mask.png"])
def test_a_mask_added_later_is_taken_as_if_it_had_been_there(tmp_path, db, bring, name):
    for light, tag in enumerate([1, 3, 1]):  # The second is tagged wrongly, so its mask is upside down.
        save(tmp_path / f"desk/{light}.jpg", lit(light), exif=exif(tag))
    bring(tmp_path / "desk")
    store = Store.open(db)
    store.record_check(store.scene("desk"), verdict(store.scene("desk")))
    write_mask(tmp_path / "desk" / name, np.tri(64, 96, dtype=bool))
    bring(tmp_path / "desk")
    (scene,) = store.unchecked_scenes()
    np.testing.assert_array_equal(store.working(scene.frames[1]).valid, np.tri(64, 96)[::-1, ::-1])
    bring(tmp_path / "desk")
    assert store.reload(scene) == scene


@pytest.mark.parametrize("lights", [[0, 1, 2], [0, 1], [0, 1, 2, 3]])
def test_a_rejected_scene_stays_so_when_its_folder_is_renamed(tmp_path, db, bring, lights):
    bring(shoot(tmp_path / "desk"))
    store = Store.open(db)
    store.decide(store.scenes(), "rejected")
    shutil.rmtree(tmp_path / "desk")
    assert bring(shoot(tmp_path / "old/table", lights=lights)) == []
    assert [(scene.name, scene.status) for scene in store.scenes()] == [("desk", "rejected")]


def test_a_folder_that_shares_most_files_with_one_still_there_is_its_own_scene(tmp_path, db, bring):
    bring(shoot(tmp_path / "desk", lights=[0, 1, 2, 3]), shoot(tmp_path / "table", lights=[0, 1, 2, 4]))
    assert list(names(db)) == ["desk", "table"]


def test_imports_at_once_make_each_scene_once(tmp_path, db, bring):
    for scene in range(4):
        shoot(tmp_path / f"in/{scene}", scene, lights=range(5))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(bring, [tmp_path / "in"] * 3)) == [[]] * 3
    assert names(db) == {str(scene): [f"{light}.png" for light in range(5)] for scene in range(4)}


def test_every_picture_and_video_that_is_left_out_is_named(tmp_path, bring, capsys):
    desk = shoot(tmp_path / "desk", pattern="{}.jpg")
    write_dng(desk / "0.dng", lit(0))
    (tmp_path / "clips").mkdir()
    for name in ("desk/1.MOV", "desk/layers.psd", "clips/walk.mp4", "loose.jpg"):
        (tmp_path / name).write_bytes(b"")
    problems = bring(desk, tmp_path / "clips", tmp_path / "loose.jpg")
    assert [Path(line.split()[0]).name for line in problems] == ["loose.jpg", "layers.psd:", "walk.mp4:"]
    assert "as extras: 0.jpg, 1.MOV\n" in capsys.readouterr().out


def test_a_file_that_reads_differently_twice_is_not_stored(tmp_path, db, bring, monkeypatch):
    desk, read = shoot(tmp_path / "desk"), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"!" * (path.name == "1.png"))
    (problem,) = bring(desk)
    assert "1.png: it changed" in problem and names(db) == {"desk": ["0.png", "2.png"]}


def test_different_folders_of_one_name_never_merge(tmp_path, db, bring):
    bring(shoot(tmp_path / "monday/desk"), shoot(tmp_path / "tuesday/desk", lights=[2, 3, 4]))
    bring(shoot(tmp_path / "monday/desk", scene=1))  # A card that was filled again.
    bring(tmp_path / "monday", tmp_path / "tuesday")
    first = ["0.png", "1.png", "2.png"]
    assert names(db) == {"desk": first, "desk-2": ["2.png", "3.png", "4.png"], "desk-3": first}


@pytest.fixture
def card(tmp_path):
    """Three scenes of three, whose numbers roll over."""
    for shot in range(9):
        taken = datetime(2024, 1, 1) + timedelta(minutes=10 * (shot // 3), seconds=20 * shot)
        tags = exif(DateTimeOriginal=taken.strftime("%Y:%m:%d %H:%M:%S"))
        save(tmp_path / f"card/{(9998 + shot) % 10000:04}.jpg", lit(shot, shot // 3), exif=tags)
    return tmp_path / "card"


@pytest.mark.parametrize("rule", [{"count": 3}, {"gap": 60}])
def test_a_card_is_split_in_the_order_of_shooting(card, db, bring, rule):
    (card / "0002.jpg").write_bytes(b"")
    assert len(bring(card, **rule)) == len(bring(card, **rule)) == 1
    assert names(db) == {
        "card-01": ["9998.jpg", "9999.jpg", "0000.jpg"],
        "card-02": ["0001.jpg", "0003.jpg"],
        "card-03": ["0004.jpg", "0005.jpg", "0006.jpg"],
    }


def test_a_card_imported_whole_by_mistake_can_still_be_split(card, db, bring):
    bring(card)
    bring(card, count=3)
    bring(card, gap=60)
    assert list(names(db)) == ["card", "card-01", "card-02", "card-03"]


def test_a_dry_run_lists_scenes_and_leftovers_and_stores_nothing(card, db, bring, capsys):
    assert "0006.jpg is the only" in bring(card, count=4, dry_run=True)[0]
    assert "card-02: 4 frames: 0002.jpg, 0003.jpg, 0004.jpg, 0005.jpg" in capsys.readouterr().out
    assert not db.parent.exists()


def test_gaps_need_times(tmp_path, bring):
    with pytest.raises(UnshadeError, match=r"0\.png does not say when.*--split-count"):
        bring(shoot(tmp_path / "desk"), gap=60)


def test_the_command_checks_and_reports_a_broken_file_in_its_status(tmp_path, run):
    desk = shoot(tmp_path / "desk\x1b[2J")
    run("capture", "import", desk, "--no-check")
    assert Store.open(tmp_path / "scenes.db").scenes()[0].status == "unchecked"
    (desk / "broken.jpg").write_text("no picture")
    done = run("capture", "import", desk, ok=False)
    assert done.stderr.count("\n") == 1 and "broken.jpg" in done.stderr
    assert done.stdout.endswith("Not everything was imported: see 1 error above.\n")
    assert "\x1b" not in done.stdout + done.stderr
    assert Store.open(tmp_path / "scenes.db").scenes()[0].status != "unchecked"


def test_a_file_on_a_failing_card_is_named_and_the_rest_imports(tmp_path, db, bring, monkeypatch):
    def failing(path):
        if path.name == "1.png":
            raise OSError(errno.EIO, "Input/output error")
        return file_hash(path)

    monkeypatch.setattr("capture.importing.importer.file_hash", failing)
    (problem,) = bring(shoot(tmp_path / "desk"))
    assert "1.png: Input/output error" in problem and names(db) == {"desk": ["0.png", "2.png"]}


def test_a_full_disk_stops_an_import_before_any_scene_is_made(tmp_path, db, bring, monkeypatch):
    def full(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    desk = shoot(tmp_path / "desk")
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match="No space"):
        bring(desk)
    assert names(db) == {}


def test_memory_does_not_grow_with_the_frames(tmp_path, bring):
    def peak(count):
        for light in range(count):
            save(tmp_path / f"{count}/{light}.bmp", lit(light, count, width=384, height=256))
        tracemalloc.start()
        bring(tmp_path / str(count))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(64) < 1.5 * peak(16)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is asked to")
def test_freed_memory_goes_back_to_the_system():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    blocks = [b"x" * size for size in [64_000] * 1000]
    # Those that stay lie among the rest, and keep the heap from shrinking.
    blocks = blocks[49::50]
    before = resident()
    release_memory()
    assert resident() < before - 40_000_000


def test_killed_at_any_point_it_keeps_what_it_reported_and_can_be_run_again(tmp_path):
    shoot(tmp_path / "photographs/desk", lights=range(6))
    shoot(tmp_path / "photographs/shelf", scene=1)
    subprocess.run(
        [sys.executable, Path(__file__).with_name("killed_import.py"), "30"], cwd=tmp_path, check=True
    )
    whole, states = names(tmp_path / "whole/scenes.db"), set()
    for folder in tmp_path.glob("killed-*"):
        db = folder / "scenes.db"
        held = names(db) if db.exists() else {}
        states.add(tuple(map(len, held.values())))
        for line in (folder / "printed").read_text().splitlines():
            assert held[line.partition(":")[0]] == whole[line.partition(":")[0]]
        assert not db.exists() or not Store.open(db).verify().problems
        assert import_folders([tmp_path / "photographs"], db, check=False) == []
        assert names(db) == whole
    assert {(), (4,), (6,)} <= states <= {(), (4,), (6,), (6, 3)}


@pytest.mark.parametrize("left", [None, b"", b"\n"])
def test_a_lost_index_stops_the_import_until_it_is_recovered(tmp_path, db, bring, left):
    bring(shoot(tmp_path / "desk"))
    db.unlink()
    if left is not None:
        db.write_bytes(left)
    before = fingerprint(db.parent)
    with pytest.raises(UnshadeError, match="curate recover"):
        bring(shoot(tmp_path / "shelf", scene=1))
    assert fingerprint(db.parent) == before
    Store.open(db, rebuild=True).recover()
    assert bring(tmp_path / "shelf") == [] and list(names(db)) == ["desk", "shelf"]
