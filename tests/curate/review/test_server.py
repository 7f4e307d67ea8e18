import io
import socket

import numpy as np
import pytest
from PIL import Image
from starlette.testclient import TestClient

from curate.checks.scene import check_scene
from curate.reflectance.scene import scene_reflectance
from curate.review.app import review_app
from curate.review.server import serve
from db import Store
from tests.curate.day import lit_frames
from tests.curate.sets import add_set
from tests.db.stores import png
from unshade.errors import UnshadeError
from unshade.image.colour import to_display

REJECT = {"do": "decide", "scene": 1, "decision": "rejected", "seen": [1, 2, 3]}


def client_of(store):
    return TestClient(review_app(store, "secret"), base_url="http://127.0.0.1:8765/secret/")


@pytest.fixture
def client(store):
    return client_of(store)


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "rebound.test:8765"},
        {"host": "localhost.rebound.test"},
        {"origin": "http://elsewhere.test"},
        {"origin": "http://127.0.0.1:3000"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "image"},
    ],
)
def test_another_page_can_neither_read_nor_post(client, store, headers):
    assert client.get("scenes", headers=headers).status_code == 403
    assert client.post("actions", json=REJECT, headers=headers).status_code == 403
    assert store.scene("clean").status == "accepted"


@pytest.mark.parametrize("path", ["/", "/scenes", "/secre/scenes", "/é/"])
def test_nothing_is_served_without_the_secret(client, path):
    reply = client.get(f"http://127.0.0.1:8765{path}")
    assert (reply.status_code, "secret" in reply.text) == (403, False)


def test_a_tunnel_may_use_another_name_and_port(client, store):
    tunnel = {"host": "localhost:9000", "origin": "http://localhost:9000", "sec-fetch-site": "same-origin"}
    assert client.post("actions", json=REJECT, headers=tunnel).status_code == 200
    assert store.scene("clean").status == "rejected"


def test_the_page_cannot_be_framed_or_load_from_elsewhere(client):
    policy = client.get("").headers["content-security-policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy


def test_only_what_changed_is_sent_again(client):
    revision = client.get("scenes").json()["revision"]
    assert client.get(f"scenes?after={revision}").json()["scenes"] == []
    client.post("actions", json=REJECT)
    assert [scene["name"] for scene in client.get(f"scenes?after={revision}").json()["scenes"]] == ["clean"]


def test_a_frame_that_was_not_on_the_screen_gets_no_decision(client, store):
    scene = store.scene("clean")
    store.add_frame(scene, png(to_display(lit_frames(9)[0])), "late.png", size=scene.frames[0].size)
    client.post("actions", json=REJECT | {"decision": "accepted"})
    assert [frame.status for frame in store.reload(scene).frames] == [*["accepted"] * 3, "review"]


@pytest.mark.parametrize(
    "fault", [{"scene": 99}, {"scene": 10**30}, {"decision": "maybe"}, {"do": "drop", "frame": 5}]
)
def test_a_bad_request_changes_nothing(client, store, fault):
    assert client.post("actions", json=REJECT | fault).status_code == 400
    assert client.get("scenes").json()["undo"] is None


def test_a_read_only_store_is_shown_and_says_why_it_takes_no_decision(store):
    client = client_of(Store.open(store.path, read_only=True))
    assert client.get(client.get("scenes/1").json()["frames"][0]["pictures"]["edges"]).status_code == 200
    assert "read-only" in client.post("actions", json=REJECT).json()["error"]


def test_the_reflectance_is_the_scenes_own_and_follows_its_frames(client, store):
    def pictures():
        return client.get("scenes/1").json()["pictures"]

    first = pictures()["reflectance"]
    shown = np.array(Image.open(io.BytesIO(client.get(first).content)), int)
    assert np.abs(shown - to_display(scene_reflectance(store, store.scene("clean")))).mean() < 3
    client.post("actions", json={"do": "drop", "scene": 1, "frame": 1})
    assert pictures()["reflectance"] != first
    client.post("actions", json={"do": "drop", "scene": 1, "frame": 2})
    assert pictures() is None and "fewer than two frames" in client.get(first).json()["error"]


def test_a_repeat_that_the_check_left_out_is_shown_as_dropped_and_can_be_restored(client, store):
    frames = lit_frames(4)
    scene = check_scene(store, add_set(store, "twice", [*frames, frames[0] * 0.9]))
    assert [frame["dropped"] for frame in client.get("scenes/4").json()["frames"]] == [False] * 3 + [True]
    client.post("actions", json={"do": "restore", "scene": scene.id, "frame": scene.frames[3].id})
    assert store.reload(scene).frames[3].status == "accepted"


def test_undo_leaves_the_work_of_others_alone(client, store):
    store.decide([store.scene("clean")], "rejected")
    assert client.post("actions", json={"do": "undo"}).json() == {}
    assert store.scene("clean").status == "rejected"


def test_a_port_in_use_is_one_line(store):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UnshadeError, match="--port"):
        serve(store, taken.getsockname()[1], open_browser=False)
