"""Asking for one address, and saying what came of it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from footwork.core.errors import BlockedError
from footwork.core.http_times import http_time
from footwork.core.settings.web import CrawlSettings
from footwork.store.visits import Visit
from footwork.web.crawl.appraisal import Result, max_bytes, moved, read_file, too_large
from footwork.web.crawl.reasons import FORBIDDEN, NEEDS_LOGIN, NOT_TEXT, SCRIPTED
from footwork.web.crawl.robots import Robots
from footwork.web.extract import format_of
from footwork.web.extract.scripted import is_placeholder
from footwork.web.fetch import Fetcher, Response
from footwork.web.readers import Readers
from footwork.web.reading import Job

if TYPE_CHECKING:
    from footwork.web.crawl.rendering import Drawing

# Named in a dataclass, `Drawing` would be imported at once, and Playwright with it.
type Draw = Callable[[str], Awaitable[Drawing | None]]


@dataclass(frozen=True)
class Visitor:
    """Turns addresses into visits. It stores nothing."""

    fetcher: Fetcher
    robots: Robots
    readers: Readers
    settings: CrawlSettings
    draw: Draw | None = None  # Runs a page's script.

    async def visit(
        self, url: str, known: Visit | None = None, *, redirected: bool = False
    ) -> Result:
        """With `known`, the visit that stored the page, the server is asked only for changes."""
        if not await self.robots.allows(url):
            problem = self.robots.problem(url)
            return Visit(
                url=url, kind="failed" if problem else "gone", reason=problem or FORBIDDEN
            ), None
        conditions = (
            {"If-None-Match": known.etag, "If-Modified-Since": known.modified} if known else {}
        )
        try:
            response = await self.fetcher.get(
                url,
                max_bytes=max_bytes(self.settings),
                headers={name: value for name, value in conditions.items() if value},
                wanted=lambda media_type: format_of(url, media_type),
            )
        except BlockedError:
            return Visit(
                url=url, kind="failed", reason="a private address that was not named"
            ), None
        if known and response.status == 304:
            return known, None
        if response.status != 200:
            return _without_body(url, response), None
        kind = format_of(url, response.media_type)
        if kind is None or response.truncated:
            reason = too_large(self.settings) if kind else NOT_TEXT
            return Visit(url=url, kind="skipped", reason=reason), None
        job = Job(
            url, response.body, kind, response.charset, response.headers.get("last-modified", "")
        )
        read = partial(
            read_file,
            self.readers,
            settings=self.settings,
            robots_header=response.headers["x-robots-tag"],
            redirected=redirected,
        )
        visit, reading = await read(job)
        if visit.reason == SCRIPTED:  # Its validators are not kept: they say nothing of its data.
            return await self._draw(visit, job, read)
        return visit.model_copy(update=_validators(response)), reading

    async def _draw(
        self, shell: Visit, job: Job, read: Callable[[Job], Awaitable[Result]]
    ) -> Result:
        url = job.url
        drawing = await self.draw(url) if self.draw else None
        if drawing is None:
            return shell, None
        if drawing.moved_to:
            return moved(url, drawing.moved_to), None
        if drawing.problem:
            return Visit(url=url, kind="failed", reason=drawing.problem), None
        if len(drawing.html) > max_bytes(self.settings):
            return Visit(url=url, kind="skipped", reason=too_large(self.settings)), None
        visit, reading = await read(job._replace(body=drawing.html, charset="utf-8"))
        drew_nothing = visit.wording == shell.wording or visit.kind == "skipped"
        if (blocked := drawing.blocked) and drew_nothing:
            remedy = f"; set {blocked.remedy}" if blocked.remedy else ""
            reason = f"drawn by a request that was blocked: {blocked.reason}{remedy}"
            return visit.model_copy(update={"kind": "skipped", "reason": reason}), None
        if reading and is_placeholder(reading.document.page.markdown):
            return visit.model_copy(update={"kind": "skipped", "reason": SCRIPTED}), None
        return visit, reading


def _without_body(url: str, response: Response) -> Visit:
    if response.redirect:
        return moved(url, response.redirect)
    if response.status in (401, 403, 407):
        return Visit(url=url, kind="denied", reason=f"{NEEDS_LOGIN} ({response.problem})")
    if response.status in (404, 410):
        return Visit(url=url, kind="gone", reason=f"not found ({response.problem})")
    return Visit(
        url=url, kind="failed" if response.is_outage else "skipped", reason=response.problem
    )


def _validators(response: Response) -> dict[str, str]:
    """A file can change twice in the second that it was served in, so that date proves nothing."""
    etag, modified = (response.headers.get(name, "") for name in ("etag", "last-modified"))
    changed, served = http_time(modified), http_time(response.headers.get("date", ""))
    if changed is None or (served is not None and served <= changed):
        modified = ""
    return {name: x if x.isascii() else "" for name, x in (("etag", etag), ("modified", modified))}
