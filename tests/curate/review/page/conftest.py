import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from curate.review.server import serving
from tests.curate.review.page.browsing import WIDE, PortForward, shows

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Fewer processes make the tests cheaper.
THRIFTY = ["--disable-gpu", "--renderer-process-limit=1", "--disable-site-isolation-trials"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE + THRIFTY)


@pytest.fixture(scope="package")
def shared_tab(browser):
    return browser.new_page()


@pytest.fixture
def tab(shared_tab):
    shared_tab.set_viewport_size(WIDE)
    return shared_tab


@pytest.fixture
def address(store):
    with serving(store) as address:
        yield address


@pytest.fixture
def visit(tab):
    """Opens an address. The page must raise no error, and ask no other server for anything."""
    faults = []
    with ExitStack() as cleanup:

        def visit(address, page=tab):
            listeners = {
                "pageerror": lambda error: faults.append(error),
                "request": lambda request: request.url.startswith(address) or faults.append(request.url),
            }
            cleanup.callback(page.goto, "about:blank")
            for event in listeners.items():
                page.on(*event)
                cleanup.callback(page.remove_listener, *event)
            page.goto(address)
            return page

        yield visit
    assert faults == []


@pytest.fixture
def page(address, visit):
    """The page, open on the first of "knocked", "nudged" and "clean"."""
    page = visit(address)
    shows(page, "knocked")
    return page


@pytest.fixture
def forward(address):
    with PortForward(urlsplit(address).port) as forward:
        yield forward


@pytest.fixture
def remote_page(address, forward, visit):
    """The same page under another host name and port, as through `ssh -L`."""
    page = visit(f"http://localhost:{forward.port}{urlsplit(address).path}")
    shows(page, "knocked")
    return page
