"""The pictures: views, loupes, the brush, zoom and layout."""

import itertools

import numpy as np
import pytest
from playwright.sync_api import expect

from curate.checks.scene import check_scene
from tests.curate.day import HEIGHT, WIDTH, lit_frames, shoot
from tests.curate.review.page.browsing import (
    choose,
    colourfulness,
    drawn_at,
    idle,
    on_screen,
    press,
    settled,
    shows,
)
from tests.curate.sets import add_set
from tests.db.stores import png
from unshade.image.colour import to_display


def drag(page, *places):
    page.mouse.move(*places[0])
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*place)
    page.mouse.up()


def test_the_views_show_a_shift_and_its_cure(page):
    page.keyboard.type("n3")
    shows(page, "nudged")
    (as_shot,) = colourfulness(page, "#stage canvas")
    page.keyboard.press("b")
    assert as_shot > 5 * colourfulness(page, "#stage canvas")[0] > 0
    page.keyboard.press("2")
    captions = "() => document.querySelector('#stage figcaption').textContent.startsWith('{}')"
    for name in ("0.png", "1.png"):
        page.wait_for_function(captions.format(name))


def test_a_fix_shows_before_and_after_on_the_fixed_frame(page):
    page.keyboard.press("n")
    shows(page, "nudged")
    page.keyboard.press("ArrowLeft")
    press(page, "f", until="Fixed: nudged is accepted")
    captions = page.locator("#stage figcaption")
    expect(captions).to_have_text(["Before: 1.png as shot, 2.0 px off", "After: as training gets it"])
    before, after = colourfulness(page, "#stage canvas")
    assert before > 5 * after > 0
    page.keyboard.press("n")
    shows(page, "knocked")
    expect(captions).to_have_count(3)


def test_a_shift_within_the_tolerance_is_shown_and_ends_up_registered(page, store):
    for seed, (name, shift) in enumerate({"doubtful": 0.51, "sure": 1}.items(), 3):
        check_scene(store, shoot(store, name, seed, bump=shift))
        choose(page, name)
        expect(page.locator(".frame header .faint")).to_contain_text(["no shift", "px", "no shift"])
        press(page, "f", until="Fix")
        frame = store.scene(name).frames[1]
        assert frame.registered and frame.to_reference[0][2] == pytest.approx(-shift, abs=0.15)
        page.keyboard.press("4")
        before, after = colourfulness(page, "#stage canvas")
        assert before > 2 * after > 0


def test_the_loupes_follow_the_pointer_together(page):
    first = colourfulness(page, "#loupes canvas")
    page.locator("#stage canvas").first.hover(position={"x": 30, "y": 30})
    assert all(a != b for a, b in zip(first, colourfulness(page, "#loupes canvas"), strict=True))


def test_the_brush_corrects_the_mask_that_training_gets(page, store):
    def stroke(*points):
        with page.expect_response("**/actions"):
            drag(page, *(on_screen(page, *point) for point in points))
        return store.prepared(store.scene("knocked").frames[1])[1]

    page.keyboard.press("5")
    expect(page.locator("#hint")).to_contain_text("Drag to paint")
    settled(page)
    valid = stroke((107, 100), (207, 100))
    # Painted on the frame as shot, which registration moves 7 px to the left.
    assert not valid[100, 84:216].any() and valid[100, [79, 221]].all() and valid[[78, 122], 150].all()
    page.keyboard.press("e")
    assert stroke((157, 100))[100, [125, 150, 175]].tolist() == [False, True, False]
    page.keyboard.press("c")
    idle(page)
    assert store.scene("knocked").frames[1].painted_mask is None


def test_zoom_keeps_the_spot_of_a_portrait_under_the_pointer(page, store):
    add_set(store, "tall", [np.rot90(frame) for frame in lit_frames(3)])
    choose(page, "tall")
    for view in "15":
        page.keyboard.press(view)
        place = tuple(map(round, on_screen(page, 20, 50, (HEIGHT, WIDTH))))
        page.mouse.move(*place)
        x, y, scale = drawn_at(page, *place)
        assert (x, y) == pytest.approx((20, 50), abs=1)
        page.keyboard.press("z")
        assert drawn_at(page, *place) == pytest.approx((x, y, 4 * scale), abs=0.1)
        page.keyboard.press("z")
        assert drawn_at(page, *place) == pytest.approx((x, y, scale), abs=0.1)


def test_the_wheel_zooms_at_the_pointer_and_dragging_pans(page):
    page.keyboard.press("3")
    start, end = (tuple(map(round, on_screen(page, *point))) for point in [(100, 80), (130, 60)])
    page.mouse.move(*start)
    x, y, scale = drawn_at(page, *start)
    page.mouse.wheel(0, -400)
    expect(page.locator("[name=zoom]")).to_have_attribute("aria-pressed", "true")
    *spot, zoomed = drawn_at(page, *start)
    assert spot == pytest.approx((x, y), abs=0.1) and zoomed > 2 * scale
    drag(page, start, end)
    assert drawn_at(page, *end) == pytest.approx((x, y, zoomed), abs=0.1)


def test_nothing_overlaps_or_is_cut_off_in_a_narrow_window(page, store):
    name = "the kitchen table by the window, second attempt"
    scene = store.add_scene(name)
    for number, frame in enumerate(lit_frames(3, 8)):
        file = png(to_display(frame))
        store.add_frame(scene, file, f"IMG_20260104_{4101 + number}.png", size=(WIDTH, HEIGHT))
    choose(page, name)
    for width, height in [(760, 400), (760, 700), (1024, 500), (390, 800)]:
        page.set_viewport_size({"width": width, "height": height})
        settled(page)
        parts = page.locator("#name, #facts, #advice, #stage, #strip, #tags, button:visible")
        boxes = parts.evaluate_all("all => all.map(one => one.getBoundingClientRect())")
        assert all(box["left"] >= 0 and box["right"] <= width for box in boxes)
        for a, b in itertools.combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 1, (width, a, b)
        captions = page.locator("#loupes figcaption")
        expect(captions).to_have_text([str(4101 + number) for number in range(8)])
        assert captions.evaluate_all("all => all.every(one => one.scrollWidth <= one.clientWidth)")
