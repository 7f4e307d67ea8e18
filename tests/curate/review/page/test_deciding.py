"""A decision lands on the scene that was on the screen, and the page says which one to take."""

import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

from playwright.sync_api import expect

from curate.checks.scene import check_scene
from db import Store
from tests.curate.day import lit_frames, shoot
from tests.curate.review.page.browsing import choose, decisions, idle, look, press, shows
from tests.curate.sets import add_set


def leads(page, label):
    expect(page.locator("button.lead")).to_have_text([re.compile(f"{label}$")])


def test_keys_decide_worst_first_and_undo_and_redo_follow(page, store):
    expect(page.locator(".row .name")).to_have_text(["knocked", "nudged", "clean"])
    press(page, "r", until="Rejected knocked")
    look(page)
    press(page, "a", until="Nothing is left to review")
    shows(page, "clean")
    both = {"knocked": "rejected", "nudged": "accepted"}
    assert decisions(store) == both
    for undo, redo in [("u", "y"), ("Control+z", "Control+Shift+Z")]:
        page.keyboard.press(undo)
        expect(page.locator("#toast")).to_have_text("Undid: accept nudged")
        shows(page, "nudged")
        assert decisions(store) == {"knocked": "rejected"}
        page.keyboard.press(redo)
        expect(page.locator("#toast")).to_have_text("Redid: accept nudged")
        assert decisions(store) == both


def test_accept_pressed_during_a_fix_belongs_to_the_scene_being_fixed(remote_page, forward, store):
    with forward.stalled():
        remote_page.keyboard.type("fa")
        expect(remote_page.locator("#busy")).to_have_text("Fixing knocked…")
    shows(remote_page, "nudged")
    idle(remote_page)
    assert decisions(store) == {"knocked": "accepted"}


def test_a_slow_server_shows_as_waiting_and_three_presses_reject_one_scene(remote_page, forward, store):
    with forward.stalled():
        remote_page.keyboard.type("rrr")
        expect(remote_page.locator("#busy")).to_have_css("opacity", "1")
        expect(remote_page.locator("#busy")).to_have_text("Waiting for the server…")
    expect(remote_page.locator("#toast")).to_have_text("Rejected knocked. The extra press was ignored.")
    idle(remote_page)
    assert decisions(store) == {"knocked": "rejected"}


def test_a_double_click_rejects_one_scene_even_if_the_next_is_already_there(page, store):
    page.locator("[name=reject]").click()
    shows(page, "nudged")
    look(page)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    idle(page)
    assert decisions(store) == {"knocked": "rejected"}


def test_a_key_that_comes_with_the_next_scene_is_ignored(page, store):
    page.evaluate(
        """() => new MutationObserver((_, observer) => {
            if (document.querySelector("#name").textContent !== "nudged") return;
            observer.disconnect();
            const key = new KeyboardEvent("keydown", { key: "r", bubbles: true });
            setTimeout(() => document.body.dispatchEvent(key));
        }).observe(document.querySelector("#name"), { childList: true })"""
    )
    press(page, "r", until="ignored")
    assert decisions(store) == {"knocked": "rejected"}


def test_a_held_key_decides_one_scene(page, store):
    page.keyboard.down("r")
    shows(page, "nudged")
    look(page)
    page.keyboard.down("r")
    page.keyboard.up("r")
    page.keyboard.press("Control+a")
    idle(page)
    assert decisions(store) == {"knocked": "rejected"}


def test_dropping_twice_restores_the_same_frame(page, store):
    press(page, "xx", until="Restored 1.png: knocked still needs review")
    assert not any(frame.decision for scene in store.scenes() for frame in scene.frames)
    press(page, "x", until="Dropped 1.png: knocked is accepted")
    page.keyboard.press("ArrowLeft")
    press(page, "x", until="Dropped 0.png")
    leads(page, "Reject")
    press(page, "a", until="Training needs two frames")
    assert decisions(store) == {}


def test_letters_typed_into_a_filter_decide_nothing(page, store):
    page.keyboard.press("Tab")
    expect(page.locator("#status-filter")).to_be_focused()
    page.keyboard.type("tra")
    expect(page.locator("#status-filter")).to_have_value("Train")
    shows(page, "clean")
    idle(page)
    assert decisions(store) == {}


def test_each_flag_names_its_remedy_and_that_button_leads(page, store):
    expect(page.locator(".remedy")).to_have_text(["Remedy: Fix (F)"])
    leads(page, "Fix")
    check_scene(store, shoot(store, "black", 3, black=True))
    choose(page, "black")
    expect(page.locator(".remedy").first).to_have_text("Remedy: Drop frame (X)")
    expect(page.locator("[name=fix]")).to_be_disabled()
    leads(page, "Drop frame")
    page.keyboard.press("ArrowRight")
    leads(page, "Show that frame")
    press(page, "aa", until="1.png (unmeasurable, dark) would go to training")
    assert decisions(store) == {}
    leads(page, "Drop frame")
    look(page)
    press(page, "a", until="Accepted black")


def test_a_double_press_cannot_accept_a_black_frame_that_no_check_has_seen(remote_page, forward, store):
    shoot(store, "black", 3, black=True)
    choose(remote_page, "black")
    with forward.stalled():
        remote_page.keyboard.type("aa")
    expect(remote_page.locator("#toast")).to_contain_text("ignored")
    assert decisions(store) == {} and store.scene("black").status == "review"


def test_dropping_the_first_of_two_frames_with_one_light_clears_the_flag(page, store):
    frames = lit_frames(4)
    scene = add_set(store, "twice", [*frames, frames[0] * 0.9])
    check_scene(store, store.update_scene(scene, {"lights": 4}))
    choose(page, "twice")
    expect(page.locator("#findings")).to_contain_text("same-light")
    page.keyboard.press("ArrowRight")
    press(page, "x", until="Dropped 0.png: twice is accepted")
    expect(page.locator("#findings")).not_to_contain_text("same-light")


def test_unchecked_scenes_count_as_work_left(page, store):
    store.decide([store.scene("nudged")], "rejected")
    shoot(store, "fresh", 3, bump=4)
    press(page, "r", until="1 scene still needs checking")
    expect(page.locator("#waiting")).to_have_text("0 to review 1 unchecked")
    shows(page, "fresh")
    leads(page, "Check")
    look(page)
    press(page, "f", until="Checked: fresh still needs review")
    leads(page, "Fix")


def test_a_missing_original_is_named_and_its_scene_can_be_rejected(page, store):
    store.original(shoot(store, "lost", 3).frames[0]).unlink()
    choose(page, "lost")
    expect(page.locator("#alarm")).to_contain_text("'0.png' is missing")
    press(page, "r", until="Rejected lost")


def test_the_command_serves_until_ctrl_c_and_a_lost_decision_is_not_passed_over(visit, store):
    command = [Path(sys.executable).with_name("curate"), "review", "--no-browser", "--db", store.path]
    # A shell starts its background jobs deaf to Ctrl+C, and the server would inherit that from the tests.
    listen = partial(signal.signal, signal.SIGINT, signal.default_int_handler)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, preexec_fn=listen, **pipes) as server:
        try:
            page = visit(re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0])
            shows(page, "knocked")
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.communicate()[1], server.returncode) == ("", 0)
    page.keyboard.press("a")
    expect(page.locator("#alarm")).to_contain_text("Not saved. The server is not answering")
    shows(page, "knocked")
    assert decisions(Store.open(store.path)) == {}
