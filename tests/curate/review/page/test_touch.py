"""A tablet, with Chromium's own touch input."""

import pytest
from playwright.sync_api import expect

from tests.curate.day import HEIGHT, WIDTH
from tests.curate.review.page.browsing import decisions, drawn_at, idle, on_screen, settled, shows


@pytest.fixture(scope="module")
def tab(browser):
    tablet = browser.new_page(viewport={"width": 820, "height": 1000}, has_touch=True, is_mobile=True)
    yield tablet
    tablet.close()


def swipe(page, *steps, end="touchEnd"):
    """Each step lists where the fingers are."""
    session = page.context.new_cdp_session(page)
    for number, fingers in enumerate(steps):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(fingers)]
        kind = "touchMove" if number else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": end, "touchPoints": []})
    settled(page)


def test_taps_choose_and_decide_and_a_double_tap_decides_once(page, store):
    page.locator(".row", has_text="nudged").tap()
    shows(page, "nudged")
    page.locator("#loupes canvas").last.tap()
    expect(page.locator(".frame.selected")).to_contain_text("2.png")
    box = page.locator("[name=reject]").bounding_box()
    assert box["height"] >= 40
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    shows(page, "knocked")
    idle(page)
    assert decisions(store) == {"nudged": "rejected"}


def test_a_finger_scrolls_the_list_without_opening_a_scene(page, store):
    first = store.scene("clean").frames[0]
    with store.transaction():
        original = store.keep(store.original(first), first.name)
        for number in range(30):
            store.add_frame(store.add_scene(f"more {number}"), original, first.name, size=first.size)
    expect(page.locator("#waiting")).to_contain_text("30 unchecked")
    swipe(page, *([(90, y)] for y in (600, 550, 450, 350)))
    assert page.locator("#list").evaluate("list => list.scrollTop") > 100
    shows(page, "knocked")


def test_one_finger_paints_and_two_zoom_and_pan_without_painting(page, store):
    page.locator("[name=mask]").tap()
    settled(page)

    def fingers(*xs):
        return [on_screen(page, x, 96) for x in xs]

    swipe(page, fingers(50), fingers(80), end="touchCancel")
    *_, scale = drawn_at(page, 0, 0)
    swipe(page, fingers(120, 160), fingers(110, 180), fingers(110, 190))
    assert drawn_at(page, *on_screen(page, 150, 96)) == pytest.approx((140, 96, 2 * scale), abs=0.5)
    assert store.scene("knocked").frames[1].painted_mask is None
    swipe(page, fingers(150), fingers(170), fingers(190))
    painted = store.excluded(store.scene("knocked").frames[1], (HEIGHT, WIDTH))
    assert painted[96, 125:175].all() and not painted[96, [118, 182]].any()
