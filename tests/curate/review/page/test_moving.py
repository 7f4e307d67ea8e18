"""Going from scene to scene without losing one's place or one's typing."""

from playwright.sync_api import expect

from curate.checks.scene import check_scene
from tests.curate.day import shoot
from tests.curate.review.page.browsing import choose, colourfulness, idle, press, settled, shows


def test_next_goes_on_after_another_terminal_decides_the_open_scene(page, store):
    store.decide([store.scene("knocked")], "rejected")
    expect(page.locator("#facts")).to_contain_text("Rejected")
    page.keyboard.press("n")
    shows(page, "nudged")


def test_a_skipped_scene_comes_before_the_accepted_ones(page):
    for key, name in [("n", "nudged"), ("n", "knocked"), ("j", "nudged"), ("j", "clean"), ("p", "nudged")]:
        page.keyboard.press(key)
        shows(page, name)
    press(page, "r", until="Rejected nudged")
    shows(page, "knocked")


def test_a_reload_keeps_the_place_and_a_note_being_typed(page, store):
    page.select_option("#flag-filter", "shifted")
    choose(page, "nudged")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("3wwindow light")
    page.reload()
    shows(page, "nudged")
    expect(page.locator("#stage figcaption")).to_have_text(["2.png"])
    expect(page.locator(".row .name")).to_have_text(["knocked", "nudged"])
    expect(page.locator("#note")).to_be_focused()
    page.keyboard.type(" crept in\n")
    idle(page)
    assert store.scene("nudged").note == "window light crept in"


def test_escape_cancels_what_was_typed(page, store):
    page.keyboard.type("wkept\n")
    idle(page)
    for text in ("w and more", "twood"):
        page.keyboard.type(text)
        page.keyboard.press("Escape")
    idle(page)
    expect(page.locator("#note")).to_have_value("kept")
    expect(page.locator("#tags")).to_have_value("")
    assert (store.scene("knocked").note, store.scene("knocked").tags) == ("kept", ())


def test_a_note_that_could_not_be_saved_stays_in_its_field(page):
    page.route("**/actions", lambda route: route.fulfill(status=400, json={"error": "the disk is full"}))
    page.keyboard.type("wlong note\n")
    expect(page.locator("#alarm")).to_have_text("Not saved. the disk is full")
    page.unroute_all()
    choose(page, "clean")
    choose(page, "knocked")
    expect(page.locator("#note")).to_have_value("long note")


def test_the_next_scene_is_loaded_before_it_is_asked_for(remote_page, forward):
    remote_page.wait_for_function(
        "() => performance.getEntries().some(({ name }) => name.includes('/scenes/2/6/photo'))"
    )
    settled(remote_page)
    with forward.stalled():
        remote_page.keyboard.press("n")
        shows(remote_page, "nudged")
        expect(remote_page.locator(".loading")).to_have_count(0)
    assert min(colourfulness(remote_page, "canvas")) > 1


def test_a_new_scene_appears_and_its_name_and_note_stay_text(page, store):
    name, note = "<img src=x onerror=alert(1)>", "</textarea><b>are</b>"
    check_scene(store, shoot(store, name, 3))
    expect(page.locator(".row", has_text=name)).to_contain_text("new")
    shows(page, "knocked")
    choose(page, name)
    page.keyboard.type(f"twood, <i>\nw{note}\n")
    press(page, "r", until=f"Rejected {name}")
    assert (store.scene(name).tags, store.scene(name).note) == (("<i>", "wood"), note)
    assert page.locator("img, i").count() == 0


def test_filters_and_the_list_of_keys(page):
    page.keyboard.type("/nud\n")
    expect(page.locator(".row .name")).to_have_text(["nudged"])
    page.select_option("#status-filter", "Accepted")
    expect(page.locator("#empty")).to_have_text("No scene matches the filters.")
    page.keyboard.type("afxz?")
    expect(page.locator("#help")).to_be_visible()
    expect(page.locator("#help")).to_contain_text("Drop the selected frame")
    page.keyboard.press("Escape")
    page.fill("#search", "")
    shows(page, "clean")
