"""The page as `capture scene --watch` opens it."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from curate.checks.scene import check_scene
from curate.review.server import watching
from db import Flag
from tests.curate.day import HEIGHT, WIDTH, lit_frames
from tests.curate.review.balls import lit_balls
from tests.curate.review.page.browsing import colourfulness, decisions, on_screen, press, settled, shows
from tests.db.stores import png
from unshade.image.colour import to_display


@pytest.fixture
def shooting(store, visit, capsys, monkeypatch):
    """The page, and a function that takes a frame."""
    monkeypatch.setattr("curate.review.server.LINGER_SECONDS", 0)
    small = store.at_size(WIDTH)
    with watching(small, open_browser=False) as shoot:

        def take(pixels, name, *flags, **options):
            scene = small.find("live") or small.add_scene("live")
            frame = small.add_frame(scene, png(to_display(pixels)), name, size=pixels.shape[1::-1], **options)
            shoot.show(frame, flags)
            expect(page.locator("#stage figcaption").first).to_contain_text(name)
            return frame

        page = visit(re.search(r"http://127\.0\.0\.1:\S+", capsys.readouterr().out)[0])
        expect(page.locator("#empty")).to_contain_text("Waiting for the first frame")
        yield page, take


def pixels_of(page, selector):
    settled(page)
    return np.array(Image.open(io.BytesIO(page.locator(selector).first.screenshot())).convert("RGB"), int)


def test_a_new_frame_comes_with_its_verdict_histogram_and_clipping(shooting, store):
    page, take = shooting
    page.keyboard.press("r")
    frame = lit_frames(5)[0]
    frame[:, : WIDTH // 4] = 2
    shot = take(frame, "hot.png", Flag("clipped", 25, "25% of it is clipped"))
    shows(page, "live")
    expect(page.locator("#findings")).to_contain_text("25% of it is clippedRemedy: retake")
    expect(page.locator("#histogram")).to_contain_text("25% is clipped")
    assert pixels_of(page, "#histogram").std() > 20
    stage, box = pixels_of(page, "#stage"), page.locator("#stage").bounding_box()
    x, y = on_screen(page, WIDTH // 8, HEIGHT // 8)
    red, green, _ = stage[round(y - box["y"]), round(x - box["x"])]
    assert red > 240 and green < 100
    press(page, "kra", until="still being shot")
    assert decisions(store) == {}
    store.decide_frames([shot], "rejected")
    expect(page.locator(".frame.dropped")).to_contain_text("hot.png")
    take(frame * 0.01, "off.png", lights_off=True)
    expect(page.locator("#stage canvas")).to_have_count(1)


def test_the_loupe_shows_detail_that_the_working_size_has_lost(shooting):
    page, take = shooting
    stripes = np.full((4 * HEIGHT, 4 * WIDTH, 3), 0.05, np.float32)
    stripes[:, ::2] = 0.7
    take(stripes, "fine.png")
    page.mouse.move(*on_screen(page, WIDTH / 2, HEIGHT / 2))
    expect(page.locator("#loupes figcaption")).to_have_text(["The original's pixels, at 100%"])
    assert np.abs(np.diff(pixels_of(page, "#loupes canvas")[20, 10:-10, 1])).min() > 120


def test_after_two_frames_it_shows_the_shadows_the_next_lamp_and_the_reflectance(
    with_encoder, shooting, store
):
    page, take = shooting

    def in_shadow():
        return float(re.search(r"every frame \((\S+)%", page.locator("#stage").inner_text())[1])

    take(lit_balls(-75), "0.png")
    take(lit_balls(-55), "1.png")
    expect(page.locator("#hint")).to_contain_text("Put the next lamp on the right")
    settled(page)
    before = in_shadow()
    take(lit_balls(60), "2.png")
    settled(page)
    assert before > 3 and in_shadow() < before / 3
    page.keyboard.press("6")
    expect(page.locator("#stage figcaption")).to_have_text(["Reflectance"])
    assert colourfulness(page, "#stage canvas")[0] > 2  # the blue patch, as the wall may come out grey
    check_scene(store.at_size(WIDTH), store.scene("live"))
    expect(page.locator("[name=reject]")).to_be_enabled()
