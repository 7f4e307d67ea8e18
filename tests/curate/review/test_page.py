"""The review page in real Chromium."""

import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from curate.checks.scene import check_scene
from curate.review.app import review_app
from db import Store
from tests.curate.day import HEIGHT, WIDTH, days_store, shoot

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield browser.new_page(viewport={"width": 1100, "height": 700})
        browser.close()


@pytest.fixture
def store(tmp_path, tmp_path_factory):
    return days_store(tmp_path, tmp_path_factory)


@pytest.fixture
def page(tab, store):
    """The page, open on its first scene. It must raise no error, and ask no other server for anything."""
    config = uvicorn.Config(review_app(Store.open(store.path), "secret"), log_level="warning", lifespan="off")
    server, listener = uvicorn.Server(config), socket.create_server(("127.0.0.1", 0))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    address, faults = f"http://localhost:{listener.getsockname()[1]}/secret/", []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: request.url.startswith(address) or faults.append(request.url),
    }
    for event in listeners.items():
        tab.on(*event)
    try:
        tab.goto(address)
        shows(tab, "knocked")
        yield tab
    finally:
        for event in listeners.items():
            tab.remove_listener(*event)
        tab.goto("about:blank")
        server.should_exit = True
        thread.join()
    assert faults == []


def shows(page, name):
    expect(page.locator("#name")).to_have_text(name)


def press(page, keys, until):
    page.keyboard.type(keys)
    expect(page.locator("#toast")).to_contain_text(until)


def settled(page):
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def colourfulness(page, selector):
    """Of each canvas: the mean difference between red and blue."""
    settled(page)
    return page.locator(selector).evaluate_all(
        """canvases => canvases.map(canvas => {
            const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            let sum = 0;
            for (let i = 0; i < data.length; i += 4) sum += Math.abs(data[i] - data[i + 2]);
            return sum / (data.length / 4);
        })"""
    )


def test_quick_keys_decide_worst_first_and_undo_goes_back(page, store):
    expect(page.locator(".row .name")).to_have_text(["knocked", "nudged", "clean"])
    press(page, "ra", until="Nothing is left to review")
    shows(page, "clean")
    assert [scene.decision for scene in store.scenes()] == [None, "accepted", "rejected"]
    press(page, "u", until="Undid: accept nudged")
    shows(page, "nudged")
    assert store.scene("nudged").status == "review"


def test_fixing_and_dropping_move_on_by_themselves(page, store):
    press(page, "f", until="knocked is accepted")
    press(page, "x", until="Dropped 1.png: nudged is accepted")
    shows(page, "clean")
    assert [len(scene.frames) for scene in store.accepted_scenes()] == [3, 2, 3]
    press(page, "px", until="Dropped 0.png")
    expect(page.locator("#findings")).to_contain_text("too few frames")


def test_a_held_key_decides_one_scene(page, store):
    for _ in range(3):
        page.keyboard.down("r")
    page.keyboard.up("r")
    page.keyboard.press("Control+a")
    page.keyboard.press("n")
    shows(page, "clean")
    assert [scene.decision for scene in store.scenes()] == [None, None, "rejected"]


def test_the_views_show_a_shift_and_its_cure(page):
    page.keyboard.type("n4")
    shows(page, "nudged")
    before, after = colourfulness(page, "#stage canvas")
    assert before > 5 * after > 0
    page.keyboard.press("3")
    (as_shot,) = colourfulness(page, "#stage canvas")
    page.keyboard.press("b")
    assert as_shot > 5 * colourfulness(page, "#stage canvas")[0]
    page.keyboard.press("2")
    captions = "() => document.querySelector('#stage figcaption').textContent.startsWith('{}')"
    for name in ("0.png", "1.png"):
        page.wait_for_function(captions.format(name))


def test_the_loupes_follow_the_pointer_together(page):
    first = colourfulness(page, "#loupes canvas")
    page.locator("#stage canvas").first.hover(position={"x": 30, "y": 30})
    assert all(a != b for a, b in zip(first, colourfulness(page, "#loupes canvas"), strict=True))


def test_the_next_scene_is_loaded_before_it_is_asked_for(page):
    page.wait_for_function(
        "() => performance.getEntries().some(({ name }) => name.includes('/scenes/1/3/photo'))"
    )
    settled(page)
    page.route("**/scenes/2**", lambda route: route.abort())
    page.route("**/scenes/2/**", lambda route: route.abort())
    page.keyboard.press("n")
    shows(page, "nudged")
    assert min(colourfulness(page, "canvas")) > 1
    page.unroute_all()


def test_the_brush_mends_the_mask_that_training_gets(page, store):
    def stroke(*points):
        box = page.locator("#stage canvas").bounding_box()
        with page.expect_response("**/actions"):
            for number, (x, y) in enumerate(points):
                page.mouse.move(box["x"] + box["width"] * x / WIDTH, box["y"] + box["height"] * y / HEIGHT)
                if number == 0:
                    page.mouse.down()
            page.mouse.up()
        return store.prepared(store.scene("knocked").frames[1])[1]

    page.keyboard.press("5")
    settled(page)
    valid = stroke((107, 100), (207, 100))
    # Painted on the frame as shot, which registration moves 7 px to the left.
    assert not valid[100, 84:216].any() and valid[100, [79, 221]].all() and valid[[78, 122], 150].all()
    page.keyboard.press("e")
    assert stroke((157, 100))[100, [125, 150, 175]].tolist() == [False, True, False]
    with page.expect_response("**/actions"):
        page.keyboard.press("c")
    assert store.scene("knocked").frames[1].painted_mask is None


def test_a_new_scene_appears_and_its_name_and_note_stay_text(page, store):
    name, note = "<img src=x onerror=alert(1)>", "</textarea><b>are</b>"
    check_scene(store, shoot(store, name, 3))
    expect(page.locator(".row", has_text=name)).to_contain_text("new")
    shows(page, "knocked")
    page.locator(".row", has_text=name).click()
    shows(page, name)
    page.keyboard.type(f"twood, <i>\nw{note}\n")
    press(page, "r", until=f"Rejected {name}")
    assert (store.scene(name).tags, store.scene(name).note) == (("<i>", "wood"), note)
    assert page.locator("img, i").count() == 0


def test_a_missing_original_is_named_and_its_scene_can_be_rejected(page, store):
    store.original(shoot(store, "lost", 3).frames[0]).unlink()
    page.locator(".row", has_text="lost").click()
    expect(page.locator("#alarm")).to_contain_text("'0.png' is missing")
    press(page, "r", until="Rejected lost")


def test_filters_and_the_list_of_keys(page):
    page.keyboard.type("/nud\n")
    expect(page.locator(".row .name")).to_have_text(["nudged"])
    page.select_option("#status-filter", "Accepted")
    expect(page.locator("#empty")).to_have_text("No scene matches the filters.")
    page.fill("#search", "")
    shows(page, "clean")
    page.select_option("#status-filter", value="All")
    page.select_option("#flag-filter", "shifted")
    expect(page.locator(".row .name")).to_have_text(["knocked", "nudged"])
    page.keyboard.type("\n?")
    expect(page.locator("#help")).to_be_visible()
    expect(page.locator("#help")).to_contain_text("Drop the frame")


def test_the_command_serves_until_ctrl_c_and_a_lost_decision_is_not_passed_over(tab, store):
    command = [Path(sys.executable).with_name("curate"), "review", "--no-browser", "--db", store.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            tab.goto(re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0])
            shows(tab, "knocked")
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.communicate()[1], server.returncode) == ("", 0)
    tab.keyboard.press("a")
    expect(tab.locator("#alarm")).to_contain_text("not answering")
    shows(tab, "knocked")
