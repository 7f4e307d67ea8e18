"""Time the page of `capture scene --watch`, from a frame's verdict to each of its pictures.

    python benchmarks/watch_speed.py

The frames are 24 MP DNGs, stored as a shoot stores them. The page is open in headless Chromium, and
the times are those at which it has drawn each picture. The first shadows include loading the model.
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from import_speed import SIZE, lighting
from playwright.sync_api import sync_playwright

from curate.review.server import serving
from curate.review.shoot import Shoot
from db import Store
from unshade.files import write_dng

LIGHTS = 4
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DRAWN = {
    "frame": "#stage .pane:first-child:not(.loading):has-text('{name}')",
    "histogram": "#histogram:has-text('clipped')",
    "shadows": "#stage .pane:not(.loading):has-text('in shadow')",
    "original": "#loupes .pane:not(.loading)",
}


def stored_frame(store, scene, light):
    path = store.path.with_name(f"{light}.dng")
    write_dng(path, cv2.resize(lighting(3 * light), SIZE), balance=(2, 1, 1.5))
    frame = store.add_frame(scene, store.keep(path, path.name), path.name, size=SIZE)
    store.working(frame)
    return frame


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        store, shoot = Store.open(Path(scratch, "scenes.db"), create=True), Shoot()
        scene = store.add_scene("room")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        with serving(store, shoot=shoot) as address:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(address)
            for light in range(LIGHTS):
                frame = stored_frame(store, scene, light)
                start, laps = time.perf_counter(), []
                shoot.show(frame, [])
                for part, selector in DRAWN.items():
                    if part == "shadows" and not light:
                        continue
                    page.wait_for_selector(selector.format(name=frame.name), timeout=120_000)
                    laps.append(f"{part} {time.perf_counter() - start:.2f} s")
                print(f"frame {light + 1}:", ", ".join(laps))
