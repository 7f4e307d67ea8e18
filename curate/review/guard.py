"""Keeping other web pages, and other users of this machine, away from the review page."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, because an SSH tunnel may use another; no other name, because DNS can point one here.
LOOPBACK_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Lets through only requests that know the secret path and come from the page itself."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self.app = app
        self.secret = secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = PlainTextResponse("Open the whole address that was printed in the terminal.", 403)
        await (self.app if self._allows(scope) else refusal)(scope, receive, send_with_headers)

    def _allows(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        offered = scope["path"].lstrip("/").partition("/")[0]
        follows_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        return bool(
            LOOPBACK_HOST.fullmatch(host)
            and secrets.compare_digest(offered.encode(), self.secret.encode())
            and headers.get("origin", f"http://{host}") == f"http://{host}"
            and (follows_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin"))
        )
