import pytest

from tests.db.stores import SIZE, checked_scene, fixed, masked_by_a_fix, picture, png, rows, verdict
from unshade.errors import UnshadeError


def check_with_a_later_frame(store, scene):
    store.add_frame(scene, png(picture("late")), "late.png", size=SIZE)
    store.record_check(store.reload(scene), verdict(store.reload(scene), [0]))


@pytest.mark.parametrize(
    "later_work",
    [
        lambda store, scene: store.record_fix(scene, fixed(scene)),
        lambda store, scene: store.set_encoding(scene, "force-linear", linear=True),
        lambda store, scene: store.set_imported_mask(scene.frames[1], rows(0, 20)),
        lambda store, scene: store.paint_mask(scene.frames[1], rows(0, 2)),
        lambda store, scene: store.at_size(2048).record_check(scene, verdict(scene, [0])),
        check_with_a_later_frame,
    ],
)
def test_a_check_or_fix_that_started_earlier_never_overwrites_later_work(store, later_work):
    earlier = checked_scene(store, "desk", shifted=[0])
    later_work(store, earlier)
    later = store.reload(earlier)
    assert store.record_check(earlier, verdict(earlier, [0, 1])) == later
    with pytest.raises(UnshadeError, match="fix it again"):
        store.record_fix(earlier, fixed(earlier))
    assert store.reload(earlier) == later


def test_a_tag_or_decision_meanwhile_does_not_make_a_check_stale(store):
    scene = checked_scene(store, "desk")
    store.tag([scene], ["wood"])
    store.decide_frames(scene.frames[2:], "rejected")
    assert store.record_check(scene, verdict(scene, [0])).status == "review"


def test_a_fix_stands_only_while_its_mask_does(store):
    scene = masked_by_a_fix(store, "desk")
    for mask, status in [
        (rows(2, 9), "accepted"),
        (rows(5, 9), "review"),
        (None, "accepted"),
        (rows(0, 0), "review"),
    ]:
        store.paint_mask(scene.frames[0], mask)
        now, flags = store.reload(scene), ["moved-object"] * (status == "review")
        assert (now.status, now.frames[0].flag_names, store.outlines()[0].flags) == (status, flags, flags)
    assert store.accepted_scenes() == [] and store.verify().problems == []
    store.undo()
    assert store.reload(scene).frames == scene.frames
