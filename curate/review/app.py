"""What the review page can ask for."""

from pathlib import Path
from typing import Any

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
from curate.review.shoot import Shoot
from db import Store
from unshade.errors import UnshadeError, explain, explain_os_error

# A picture's address changes with whatever the picture depends on.
CACHE_CONTROL = "private, max-age=86400, immutable"
ACTION: TypeAdapter[Action] = TypeAdapter(Action)


def review_app(store: Store, secret: str, shoot: Shoot | None = None, device: str | None = None) -> Starlette:
    routes = [
        Route("/scenes", news, middleware=[Middleware(GZipMiddleware, compresslevel=1)]),
        Route("/scenes/{scene:int}", scene),
        Route("/scenes/{scene:int}/{kind}", picture),
        Route("/scenes/{scene:int}/{frame:int}/{kind}", picture),
        Route("/actions", act, methods=["POST"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]
    app = Starlette(
        routes=[Mount(f"/{secret}", routes=routes)],
        middleware=[Middleware(Guard, secret)],
        exception_handlers=dict.fromkeys((UnshadeError, ValidationError, OSError), refuse),
    )
    app.state.store = store.with_history("review page")
    app.state.pictures, app.state.shoot = Pictures(store, device), shoot
    return app


def refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        return JSONResponse({"error": f"{explain(error)}: reload the page"}, 400)
    return JSONResponse({"error": explain_os_error(error) if isinstance(error, OSError) else str(error)}, 400)


def news(request: Request) -> Response:
    """The scenes that have changed since the revision `after`, and the newest frame of a shoot."""
    store: Store = request.app.state.store
    after = TypeAdapter(int).validate_python(request.query_params.get("after", 0))
    reply: dict[str, Any] = {"store": store.path.name, "readOnly": store.read_only, "shoot": None}
    # Read before the store is, so that the frame's scene is sure to be listed.
    if shoot := request.app.state.shoot:
        shoot.followed, newest = True, shoot.newest
        reply["shoot"] = {"scene": newest.scene_id, "frame": newest.id} if newest else {}
    with store.transaction(write=False):
        reply |= {"revision": store.revision(), "undo": store.last_action(), "redo": store.next_redo()}
        reply["scenes"] = [outline._asdict() for outline in store.outlines(after) if outline.frames]
    return JSONResponse(reply)


def scene(request: Request) -> Response:
    store, shoot = request.app.state.store, request.app.state.shoot
    found = find_scene(store, request.path_params["scene"])
    shooting = bool(shoot and shoot.is_shooting(found))
    shown = shoot.with_verdicts(found) if shooting else found
    return JSONResponse(page_scene(shown, store.working_side) | {"shooting": shooting})


def picture(request: Request) -> Response:
    pictures: Pictures = request.app.state.pictures
    path = request.path_params
    found = find_scene(request.app.state.store, path["scene"])
    if "frame" in path:
        frame = find_frame(found, path["frame"])
        response = pictures.of_frame(found, frame, path["kind"], "registered" in request.query_params)
    else:
        response = pictures.of_scene(found, path["kind"])
    response.headers["Cache-Control"] = CACHE_CONTROL
    return response


async def act(request: Request) -> Response:
    """Answers only when the change is on the disk."""
    action = ACTION.validate_json(await request.body())
    return JSONResponse(await run_in_threadpool(action.run, request.app.state.store) or {})
