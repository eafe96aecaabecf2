"""What all of the viewer's pages share."""

from pathlib import Path
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from footwork.core.briefs import describe_action
from footwork.pipeline.browsing.catalogue import Catalogue
from footwork.pipeline.html import environment

_TEMPLATES = Path(__file__).parent / "templates"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'self'",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def catalogue_of(request: Request) -> Catalogue:
    """Up to date with the workspace."""
    catalogue: Catalogue = request.app.state.catalogue
    catalogue.refresh()
    return catalogue


def found[T](thing: T | None, what: str) -> T:
    if thing is None:
        raise HTTPException(404, f"The workspace has no such {what} now.")
    return thing


def page(request: Request, template: str, /, status: int = 200, **variables: object) -> Response:
    def link(path: str, **changes: object) -> str:
        """An address that keeps this page's search and filters."""
        query = {
            name: value for name, value in (dict(request.query_params) | changes).items() if value
        }
        return f"{path}?{urlencode(query)}".removesuffix("?")

    shared = {
        "path": request.url.path,
        "query": request.query_params,
        "link": link,
        "describe_action": describe_action,
        "workspace": request.app.state.catalogue.workspace.folder.resolve().name,
    }
    html = environment(_TEMPLATES).get_template(template).render(shared | variables)
    return HTMLResponse(html.encode(errors="replace"), status, _HEADERS)
