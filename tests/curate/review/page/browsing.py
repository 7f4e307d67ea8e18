"""What the tests of the page share."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

from playwright.sync_api import expect

from tests.curate.day import HEIGHT, WIDTH

WIDE = {"width": 1100, "height": 700}


def shows(page, name):
    expect(page.locator("#name")).to_have_text(name)


def press(page, keys, until):
    page.keyboard.type(keys)
    expect(page.locator("#toast")).to_contain_text(until)
    idle(page)


def idle(page):
    expect(page.locator("#busy")).to_be_hidden()


def settled(page):
    idle(page)
    expect(page.locator("body")).to_have_attribute("aria-busy", "false")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def look(page):
    """Take as long over what is on the screen as a quick person would."""
    settled(page)
    page.wait_for_timeout(400)


def choose(page, name):
    page.locator(".row", has_text=name).click()
    shows(page, name)


def decisions(store):
    return {scene.name: scene.decision for scene in store.scenes() if scene.decision}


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


def on_screen(page, x, y, size=(WIDTH, HEIGHT)):
    """Where a point of the picture is in the window, in the first large pane and with no zoom."""
    box = page.locator("#stage canvas").first.bounding_box()
    scale = min(box["width"] / size[0], box["height"] / size[1])
    return (
        box["x"] + box["width"] / 2 + (x - size[0] / 2) * scale,
        box["y"] + box["height"] / 2 + (y - size[1] / 2) * scale,
    )


def drawn_at(page, x, y):
    """The point of the picture that the first large pane has drawn at this place, and the scale."""
    settled(page)
    return page.locator("#stage canvas").first.evaluate(
        """(canvas, [x, y]) => {
            const { left, top } = canvas.getBoundingClientRect();
            const drawn = canvas.getContext("2d").getTransform();
            const point = drawn.inverse().transformPoint({ x: x - left, y: y - top });
            return [point.x, point.y, drawn.a];
        }""",
        [x, y],
    )


class PortForward(socketserver.ThreadingTCPServer):
    """Passes bytes between a free port and another, both on the loopback interface."""

    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.target, self.flowing = self.server_address[1], target, threading.Event()
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    @contextmanager
    def stalled(self):
        self.flowing.clear()
        try:
            yield
        finally:
            self.flowing.set()

    def finish_request(self, near, _):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.target)) as far:
            threading.Thread(target=self._copy, args=[near, far], daemon=True).start()
            self._copy(far, near)

    def _copy(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                self.flowing.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    def server_close(self):
        self.shutdown()
        super().server_close()
