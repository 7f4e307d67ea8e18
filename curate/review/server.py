"""Running the review server on the loopback interface."""

import os
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from curate.report import say
from curate.review.app import review_app
from db import Store
from unshade.errors import UnshadeError


def serve(store: Store, port: int, open_browser: bool) -> None:
    """Serve until Ctrl-C. Port 0 takes any that is free."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UnshadeError(f"port {port} is in use or not allowed: give another --port, or none") from error
    # Without this, each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    port, secret = listener.getsockname()[1], secrets.token_hex(16)
    address = f"http://127.0.0.1:{port}/{secret}/"
    say(f"Reviewing {store.path.name} at {address}", "Decisions are saved at once. Ctrl-C stops.")
    if "SSH_CONNECTION" in os.environ:
        say(f"On your own machine, first run: ssh -N -L {port}:127.0.0.1:{port} {socket.gethostname()}")
    elif open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    config = uvicorn.Config(review_app(store, secret), log_level="warning", lifespan="off", ws="none")
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
