"""Running the review server on the loopback interface."""

import os
import secrets
import socket
import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import uvicorn

from curate.report import say
from curate.review.app import review_app
from curate.review.shoot import Shoot
from db import Store
from unshade.errors import UnshadeError

# The time that an open page gets to fetch the last frame of a shoot.
LINGER_SECONDS = 1.5


def serve(store: Store, port: int, open_browser: bool, device: str | None = None) -> None:
    """Serve until Ctrl-C. Port 0 takes any that is free."""
    with suppress(KeyboardInterrupt), serving(store, port, device=device) as address:
        say(f"Reviewing {store.path.name} at {address}", "Decisions are saved at once. Ctrl-C stops.")
        _lead_to(address, open_browser)
        while True:
            time.sleep(3600)


@contextmanager
def watching(
    store: Store, open_browser: bool = True, port: int = 0, device: str | None = None
) -> Iterator[Shoot]:
    """Serve a page that goes to each frame given to `Shoot.show`."""
    shoot = Shoot()
    with serving(store, port, shoot, device) as address:
        say(f"Watch the shoot at {address}")
        _lead_to(address, open_browser)
        yield shoot
        if shoot.followed:
            time.sleep(LINGER_SECONDS)


@contextmanager
def serving(
    store: Store, port: int = 0, shoot: Shoot | None = None, device: str | None = None
) -> Iterator[str]:
    """Serve from a thread while the block runs. Gives the page's address."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UnshadeError(f"port {port} is in use or not allowed: give another --port, or none") from error
    # Without this, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    secret = secrets.token_hex(16)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/"
    config = uvicorn.Config(
        review_app(store, secret, shoot, device), log_level="warning", lifespan="off", ws="none"
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    with listener:
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


def _lead_to(address: str, open_browser: bool) -> None:
    if "SSH_CONNECTION" in os.environ:
        port = urlsplit(address).port
        say(f"On your own machine, first run: ssh -N -L {port}:127.0.0.1:{port} {socket.gethostname()}")
    elif open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
