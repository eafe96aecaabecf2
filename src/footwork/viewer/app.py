"""The viewer's routes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from footwork.core.errors import FootworkError
from footwork.pipeline.browsing import tokens
from footwork.pipeline.browsing.catalogue import Catalogue
from footwork.pipeline.html import TEMPLATES
from footwork.serve.door import Door
from footwork.store.workspace import Workspace, open_workspace
from footwork.viewer import data_pages, model_pages, task_pages
from footwork.viewer.rendering import page


async def run_viewer(
    workspace: Path, *, host: str, port: int, on_ready: Callable[[str], None] = lambda _: None
) -> None:
    with open_workspace(workspace) as opened:
        door = Door.open(host, port)
        await door.serve(viewer_app(opened), on_ready)


def viewer_app(workspace: Workspace) -> Starlette:
    """Every handler is a coroutine, so that one thread alone uses the database."""
    catalogue = Catalogue(workspace)
    catalogue.refresh()
    if catalogue.state.student:  # Or else its tokenizer might have to be downloaded.
        with suppress(FootworkError):
            model = tokens.student_for(workspace).model
            threading.Thread(target=_load_ahead, args=(model,), daemon=True).start()

    async def version(_: Request) -> Response:
        """It changes when another process has written."""
        changes = workspace.database.execute("PRAGMA data_version").fetchone()[0]
        curves = (workspace.folder / "models").glob("*.curves/*")
        return PlainTextResponse(f"{changes} {sum(file.stat().st_size for file in curves)}")

    async def screenshot(request: Request) -> Response:
        file = workspace.blobs.path(f"{request.path_params['name']}.png")
        if not file.is_file():
            raise HTTPException(404)
        return FileResponse(file, headers={"Cache-Control": "private, max-age=86400"})

    async def look(_: Request) -> Response:
        return FileResponse(TEMPLATES / "look.css")

    async def failure(request: Request, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 400
        cause = error.detail if isinstance(error, HTTPException) else str(error)
        return page(request, "failure.html", status=status, cause=cause)

    routes = [
        Route("/", data_pages.overview),
        Route("/site", data_pages.site),
        Route("/page", data_pages.stored_page),
        Route("/trajectories", data_pages.trajectories),
        Route("/trajectories/{id}", data_pages.trajectory),
        Route("/tasks", task_pages.tasks),
        Route("/tasks.csv", task_pages.as_csv),
        Route("/tasks/{id}", task_pages.task),
        Route("/tasks/{id}/review", task_pages.review, methods=["POST"]),
        Route("/training", model_pages.training),
        Route("/evaluations", model_pages.evaluations),
        Route("/evaluations/{name}", model_pages.evaluation),
        Route("/evaluations/{name}/{task}", model_pages.side_by_side),
        Route("/version", version),
        Route("/screenshots/{name}.png", screenshot),
        Route("/look.css", look),
        Mount("/static", StaticFiles(directory=Path(__file__).parent / "static")),
    ]
    app = Starlette(
        routes=routes, exception_handlers=dict.fromkeys((HTTPException, FootworkError), failure)
    )
    app.state.catalogue = catalogue
    return app


def _load_ahead(model: str) -> None:
    with suppress(FootworkError):  # The page that needs it says why.
        tokens.load_ahead(model)
