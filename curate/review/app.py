"""What the review page can ask for."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from curate.review.actions import Action, find_frame, find_scene
from curate.review.guard import Guard
from curate.review.payload import page_scene
from curate.review.pictures import Pictures
from db import Store
from unshade.errors import UnshadeError

# A picture's address changes with whatever the picture depends on.
KEEP = {"Cache-Control": "private, max-age=86400, immutable"}
ACTION: TypeAdapter[Action] = TypeAdapter(Action)


def review_app(store: Store, secret: str) -> Starlette:
    routes = [
        Route("/scenes", outlines, middleware=[Middleware(GZipMiddleware, compresslevel=1)]),
        Route("/scenes/{scene:int}", scene),
        Route("/scenes/{scene:int}/{frame:int}/focus", focus),
        Route("/scenes/{scene:int}/{frame:int}/{kind}", picture),
        Route("/actions", act, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]
    app = Starlette(
        routes=[Mount(f"/{secret}", routes=routes)],
        middleware=[Middleware(Guard, secret)],
        exception_handlers=dict.fromkeys((UnshadeError, ValidationError, OSError), refuse),
    )
    app.state.store, app.state.pictures = store, Pictures(store)
    return app


def refuse(request: Request, error: Exception) -> Response:
    return JSONResponse({"error": str(error)}, 400)


def outlines(request: Request) -> Response:
    """The scenes that have changed since the revision `after`."""
    store: Store = request.app.state.store
    after = TypeAdapter(int).validate_python(request.query_params.get("after", 0))
    with store.transaction(write=False):
        state = {"revision": store.revision(), "undo": store.last_action()}
        changed = [outline._asdict() for outline in store.outlines(after) if outline.frames]
    return JSONResponse(state | {"store": store.path.name, "readOnly": store.read_only, "scenes": changed})


def scene(request: Request) -> Response:
    store: Store = request.app.state.store
    return JSONResponse(page_scene(find_scene(store, request.path_params["scene"])))


def focus(request: Request) -> Response:
    found = find_scene(request.app.state.store, request.path_params["scene"])
    frame = find_frame(found, request.path_params["frame"])
    return JSONResponse(request.app.state.pictures.focus(found, frame), headers=KEEP)


def picture(request: Request) -> Response:
    found = find_scene(request.app.state.store, request.path_params["scene"])
    frame = find_frame(found, request.path_params["frame"])
    kind, registered = request.path_params["kind"], "registered" in request.query_params
    content, media_type = request.app.state.pictures.encoded(found, frame, kind, registered)
    return Response(content, media_type=media_type, headers=KEEP)


async def act(request: Request) -> Response:
    """Answers only when the change is on the disk."""
    action = ACTION.validate_json(await request.body())
    return JSONResponse(await run_in_threadpool(action.run, request.app.state.store) or {})
