"""Time every `curate` command, and the review page, on stores of 40, 1,000 and 10,000 scenes.

    python benchmarks/store_speed.py [SCENES...]

Commands are whole processes. The scenes that are checked, fixed and looked at have four frames of
1024 x 683. The rest have three tiny ones and a made-up verdict, a tenth of them `shifted`, so
`verify` and `export` show the cost of the store and not of the pixels.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from db import Flag, FrameCheck, Original, SceneCheck, Store
from unshade.files import encode_image

CURATE = Path(sys.executable).with_name("curate")
SIZE = (1024, 683)
LOOKED_AT = 5
LARGEST_EXPORT = 1000
TINY = encode_image(np.full((8, 12, 3), 0.2, np.float32), ".png")
SHIFTED = Flag("shifted", 3.0, "the camera moved by 3.0 px")
COMMANDS = [
    "--help",
    "list",
    "list --json",
    "stats",
    "split",
    "show new",
    "check",
    "fix new",
    "accept new",
    "tag new --add wood",
    "note new text",
    "reject --misaligned",
    "undo",
    "verify",
    "merge other.db",
    "export out",
]
# From the key to the frame in which the next scene's name and pictures are drawn.
KEY_TO_NEXT_SCENE = """async () => {
    const name = document.getElementById("name"), before = name.textContent, start = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
    while (name.textContent === before) await new Promise(requestAnimationFrame);
    const drawn = (canvas) => canvas.getContext("2d").getImageData(50, 50, 1, 1).data[3];
    while (![...document.querySelectorAll("canvas")].every(drawn)) await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""


def record(store, scene, shifted, severity, noise):
    frames = {frame.id: FrameCheck(np.eye(3) + noise.normal(0, 1e-7, (3, 3))) for frame in scene.frames}
    if shifted:
        frames[scene.frames[1].id] = FrameCheck(np.eye(3) - 3 * np.eye(3, k=2), [SHIFTED], registered=True)
    store.record_check(scene, SceneCheck(frames, severity, signature=noise.bytes(800)))


def add_fillers(store, numbers):
    """Without a sync for each file, or the setting up would take most of the time."""
    noise = np.random.default_rng(numbers.start)
    (store.folder / "originals").mkdir(parents=True, exist_ok=True)
    with store.transaction():
        for number in numbers:
            scene = store.add_scene(f"scene-{number}")
            for light in range(3):
                content = TINY + f"{number} {light}".encode()
                digest = hashlib.sha256(content).hexdigest()
                original = Original(digest, f"originals/{digest}.png")
                store.original(original).write_bytes(content)
                store.add_frame(scene, original, f"{light}.png", size=(12, 8), settings={"iso": 100})
            record(store, store.reload(scene), number % 10 == 0, noise.random(), noise)


def add_full_scene(store, name, seed):
    noise = np.random.default_rng(seed)
    paint = cv2.resize(noise.uniform(0.05, 0.9, (40, 60, 3)), SIZE, interpolation=cv2.INTER_NEAREST)
    scene = store.add_scene(name)
    for light in range(4):
        lamp = cv2.resize(noise.uniform(0.2, 1, (2, 2)), SIZE)[..., None]
        pixels = np.roll(paint, 3 * (light == 1), axis=1) * lamp
        store.working(store.add_frame(scene, encode_image(pixels, ".jpg"), f"{light}.jpg", size=SIZE))
    return store.reload(scene)


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def time_commands(folder, count):
    run = partial(subprocess.run, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    commands = [line for line in COMMANDS if count <= LARGEST_EXPORT or not line.startswith("export")]
    return {f"`curate {line}`": seconds(run, [CURATE, *line.split()]) for line in commands}


@contextmanager
def review_server(folder):
    command = [CURATE, "review", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def time_requests(address, scenes):
    with httpx.Client(base_url=address, trust_env=False) as client:
        get = lambda path: client.get(path).raise_for_status()  # noqa: E731
        revision = get("scenes").json()["revision"]
        shown = [get(f"scenes/{scene.id}").json()["frames"][1] for scene in scenes]
        paths = {
            "every scene's line": ["scenes"] * 3,
            "what is new": [f"scenes?after={revision}"] * 5,
            "one scene": [f"scenes/{scene.id}" for scene in scenes],
            "a frame's picture": [frame["pictures"]["photo"] for frame in shown],
            "an edge overlay": [frame["pictures"]["edges"] for frame in shown],
        }
        return {f"request: {name}": median(seconds(get, path) for path in paths[name]) for name in paths}


def time_page(address, browser):
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    times = {
        "page: first scene shown": seconds(lambda: (page.goto(address), page.wait_for_selector(".pane")))
    }
    steps = []
    for _ in range(LOOKED_AT - 1):
        page.wait_for_timeout(1000)
        steps.append(page.evaluate(KEY_TO_NEXT_SCENE))
    page.close()
    return times | {"page: accept, saved, next scene drawn": median(steps)}


def measure(folder, count, browser):
    store = Store.open(folder / "scenes.db")
    shown = store.scenes(range(1, LOOKED_AT + 1))
    with review_server(folder) as address:
        times = time_requests(address, shown) | time_page(address, browser)
    add_full_scene(store, "new", LOOKED_AT)
    add_fillers(Store.open(folder / "other.db", create=True), range(count, count + 40))
    return time_commands(folder, count) | times


def main(counts):
    columns = []
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        base = Store.open(Path(scratch, "base", "scenes.db"), create=True)
        for seed in range(LOOKED_AT):
            record(base, add_full_scene(base, f"shown-{seed}", seed), True, 9, np.random.default_rng(seed))
        for have, count in zip([LOOKED_AT, *counts], counts, strict=False):
            add_fillers(base, range(have, count))
            folder = Path(scratch, str(count))
            shutil.copytree(base.folder, folder / base.folder.name, copy_function=os.link)
            shutil.copy(base.path, folder)
            columns.append(measure(folder, count, browser))
    print("| ms |", " | ".join(f"{count:,} scenes" for count in counts), "|")
    print("|---|" + "---:|" * len(counts))
    for name in columns[0]:
        cells = [f"{1000 * times[name]:,.0f}" if name in times else "not run" for times in columns]
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(sorted(map(int, sys.argv[1:])) or [40, 1000, 10_000])
