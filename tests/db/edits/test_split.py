from tests.db.stores import add_scene, checked_scene, verdict


def sides(store):
    return {scene.name: scene.split for scene in store.scenes()}


def test_two_accepted_scenes_give_one_of_each_whatever_else_is_there(store):
    checked_scene(store, "virtual", virtual=True)
    checked_scene(store, "first")
    checked_scene(store, "bumped", shifted=[0])
    checked_scene(store, "second")
    assert sides(store) == {"virtual": "train", "first": "train", "bumped": None, "second": "validation"}


def test_a_side_never_changes_as_scenes_come_and_go(store):
    scenes = [checked_scene(store, f"scene{number}", frames=2) for number in range(20)]
    before = sides(store)
    assert list(before.values()).count("validation") == 3
    store.decide(scenes[:10], "rejected")
    checked_scene(store, "late")
    store.decide(scenes, "accepted")
    assert sides(store).items() >= before.items()


def test_a_given_side_is_kept(store):
    assert checked_scene(store, "everett", split="validation").split == "validation"


def test_near_duplicates_share_the_oldest_side(store):
    first, second = checked_scene(store, "first"), checked_scene(store, "second")
    third = add_scene(store, "third")
    store.link_duplicates([third.id, second.id])
    assert store.record_check(third, verdict(third)).split == "validation"
    store.link_duplicates([third.id, first.id])
    assert set(sides(store).values()) == {"train"}
    assert store.twins(store.reload(second)) == ["first", "third"]
    store.set_split([store.reload(third)], "validation")
    assert set(sides(store).values()) == {"validation"}


def test_undoing_a_move_never_parts_scenes_linked_since(store):
    first, second = checked_scene(store, "first"), checked_scene(store, "second")
    store.set_split([first], "validation")
    store.link_duplicates([first.id, second.id])
    store.undo()
    assert set(sides(store).values()) == {"train"}


def test_a_later_link_never_undoes_a_persons_move(store):
    old, _, moved, other = (checked_scene(store, name) for name in ("old", "held", "moved", "other"))
    store.set_split([moved], "validation")
    store.set_split([other], "train")
    store.link_duplicates([old.id, moved.id])
    assert sides(store) == {
        "old": "validation",
        "held": "validation",
        "moved": "validation",
        "other": "train",
    }
    store.link_duplicates([old.id, other.id])
    assert (sides(store)["moved"], sides(store)["other"]) == ("validation", "train")
