"""The pages on tasks, and their review."""

import csv
import io
from operator import attrgetter

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from footwork.envs.research.tools import MAX_ARGUMENT_LENGTH
from footwork.pipeline.browsing.catalogue import Catalogue, TaskRow
from footwork.pipeline.browsing.listing import Listing, listing
from footwork.store.reviews import Review
from footwork.viewer.rendering import catalogue_of, found, page

_FILTERS = {name: attrgetter(name) for name in ("split", "kind", "method", "review")}
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")


async def tasks(request: Request) -> Response:
    catalogue = catalogue_of(request)
    return page(request, "tasks.html", listing=_listing(catalogue, request), catalogue=catalogue)


async def task(request: Request) -> Response:
    catalogue = catalogue_of(request)
    row = found(catalogue.tasks.get(request.path_params["id"]), "task")
    review, written = catalogue.reviews.get(row.id), catalogue.task(row)
    before, after = _neighbours(catalogue, request, row)
    return page(
        request,
        "task.html",
        row=row,
        task=(review and review.applied_to(written)) or written,
        episodes=catalogue.attempts.get(row.id, []),
        before=before,
        after=after,
    )


async def review(request: Request) -> Response:
    """Then on to the next task of the list that this one came from."""
    form = await request.form(max_files=0)
    catalogue = catalogue_of(request)
    row = found(catalogue.tasks.get(request.path_params["id"]), "task")
    given = {"decision": str(form.get("decision"))}
    if given["decision"] == "corrected":
        given |= {name: str(form.get(name, "")).strip() for name in ("instruction", "answer")}
        if not given["instruction"] or max(map(len, given.values())) > MAX_ARGUMENT_LENGTH:
            raise HTTPException(400, f"Give a task of 1 to {MAX_ARGUMENT_LENGTH} characters.")
        if row.answer and not given["answer"]:
            raise HTTPException(400, "Give the answer, or reject the task.")
        if (given["instruction"], given["answer"]) == (row.instruction, row.answer or ""):
            given = {"decision": "accepted"}
    try:
        decided = Review.model_validate(given | {"task_id": row.id})
    except ValidationError:
        raise HTTPException(400, "Accept, reject or correct the task.") from None
    catalogue.workspace.reviews.put(decided)
    onward = _neighbours(catalogue, request, row)[1] if decided.decision != "none" else None
    return RedirectResponse(f"/tasks/{(onward or row).id}?{request.url.query}".rstrip("?"), 303)


async def as_csv(request: Request) -> Response:
    """A cell that a spreadsheet would run gets an apostrophe before it."""
    catalogue, text = catalogue_of(request), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(["question", "answer", "kind", "split", "pages", "review"])
    for row in _listing(catalogue, request).found:
        own = catalogue.reviews[row.id] if row.review == "corrected" else row
        cells = own.instruction, own.answer or "", row.kind, row.split, row.url or "", row.review
        writer.writerow(
            f"'{cell}" if cell.lstrip(" ").startswith(_FORMULA) else cell for cell in cells
        )
    headers = {"Content-Disposition": 'attachment; filename="tasks.csv"'}
    return Response(text.getvalue().encode("utf-8-sig"), headers=headers, media_type="text/csv")


def _listing(catalogue: Catalogue, request: Request) -> Listing[TaskRow]:
    rows, query = catalogue.tasks.values(), request.query_params
    return catalogue.derived(
        ("tasks", str(query)), lambda: listing(rows, query, attrgetter("words"), _FILTERS)
    )


def _neighbours(
    catalogue: Catalogue, request: Request, row: TaskRow
) -> tuple[TaskRow | None, TaskRow | None]:
    rows = _listing(catalogue, request).found
    before = next((other for other in reversed(rows) if other.row < row.row), None)
    return before, next((other for other in rows if other.row > row.row), None)
