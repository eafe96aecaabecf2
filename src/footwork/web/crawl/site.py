"""Crawling a site over HTTP."""

import asyncio
import sqlite3
from contextlib import suppress
from functools import partial

from footwork.core.errors import SiteError
from footwork.core.progress import progress
from footwork.web.crawl.access import Access
from footwork.web.crawl.appraisal import Result
from footwork.web.crawl.frontier import Frontier, Lead
from footwork.web.crawl.ledger import COMMIT_SECONDS, Ledger
from footwork.web.crawl.robots import Robots
from footwork.web.crawl.sitemaps import listed_pages
from footwork.web.crawl.source import Address
from footwork.web.crawl.start import open_start, refuse_diversion
from footwork.web.crawl.summary import CrawlSummary
from footwork.web.crawl.visitor import Visitor
from footwork.web.fetch import Fetcher
from footwork.web.guard import Guard
from footwork.web.logins import Logins
from footwork.web.readers import Readers

_REQUESTS_PER_PAGE = 10  # With `max_pages`, this bounds a crawl that finds nothing to store.
_SETBACKS_IN_A_ROW = 12  # After so many, the start is asked whether the site is still there.


async def crawl_site(
    address: Address, database: sqlite3.Connection, logins: Logins, readers: Readers
) -> CrawlSummary:
    async with Access(address, logins) as access:
        await access.log_in()
        summary = await _crawl(address, database, access, readers)
    why = access.why_no_browser or "Their script drew nothing; check one of them in a browser."
    return summary.model_copy(update={"why_empty": why}) if summary.empty.count else summary


async def _crawl(
    address: Address, database: sqlite3.Connection, access: Access, readers: Readers
) -> CrawlSummary:
    settings, logged_in = access.logins.settings.crawl, access.logged_in
    guard = Guard(address.url, settings, logged_in=logged_in)
    async with Fetcher(guard, access.credentials, settings) as fetcher:
        robots = Robots(fetcher, obey=settings.obey_robots)
        draw = partial(access.draw, guard=guard, robots=robots, fetcher=fetcher)
        visitor = Visitor(fetcher, robots, readers, settings, draw)
        opening = await open_start(address.url, visitor, guard)
        if not settings.accept_losses:
            refuse_diversion([visit for visit, _ in opening], guard.root, database)
        ledger = Ledger(database, guard.root, logged_in=logged_in)
        for result in opening:
            ledger.record(*result)
        ledger.commit()
        frontier = Frontier(guard, obey_nofollow=settings.obey_robots)
        frontier.begin([visit for visit, _ in opening])
        run = _Run(opening[-1][0].url, visitor, guard, frontier, ledger)
        try:
            await run.crawl()
        finally:
            ledger.commit()
    return ledger.finish(frontier.refused, settings, cut_short=frontier.pop() is not None)


class _Run:
    """Keeps several visits going until the frontier is empty or the page limit is reached."""

    def __init__(
        self, start: str, visitor: Visitor, guard: Guard, frontier: Frontier, ledger: Ledger
    ) -> None:
        self._start = start
        self._visitor, self._guard, self._frontier, self._ledger = visitor, guard, frontier, ledger
        self._max_pages = visitor.settings.max_pages
        self._requests_left = _REQUESTS_PER_PAGE * max(self._max_pages, 100)
        self._width = 4 * visitor.fetcher.pace(start).connections  # Most are waiting to be read.
        self._running: dict[asyncio.Task[Result], Lead] = {}
        self._one_ended = asyncio.Event()
        self._setbacks = 0

    async def crawl(self) -> None:
        async for url in listed_pages(self._visitor.fetcher, self._visitor.robots, self._guard):
            self._frontier.add_listed(url)
            if len(self._frontier) > self._requests_left:
                break
        with progress("Crawling", unit="pages", done=self._ledger.page_count) as bar:
            try:
                while self._start_visits():
                    await self._collect()
                    bar.total = min(
                        self._ledger.page_count + len(self._running) + len(self._frontier),
                        self._max_pages,
                    )
                    bar.update(self._ledger.page_count - bar.n)
            finally:
                for task in self._running:
                    task.cancel()
                await asyncio.gather(*self._running, return_exceptions=True)

    def _start_visits(self) -> bool:
        """Fill the free places, and say whether any visit is going."""
        room = min(self._width, self._max_pages - self._ledger.page_count)
        while len(self._running) < room and self._requests_left and (lead := self._next()):
            self._requests_left -= 1
            task = asyncio.create_task(self._visit(lead))
            task.add_done_callback(lambda _: self._one_ended.set())
            self._running[task] = lead
        return bool(self._running)

    def _next(self) -> Lead | None:
        lead = self._frontier.pop()
        if lead is None and not self._running:
            # A page that is no longer linked is not thereby gone: only its address can tell.
            for url in self._ledger.stored:
                self._frontier.add_listed(url)
            lead = self._frontier.pop()
        return lead

    async def _visit(self, lead: Lead) -> Result:
        if resumed := self._ledger.resumed(lead.url):
            return resumed, None
        known = self._ledger.known(lead.url)
        return await self._visitor.visit(lead.url, known, redirected=lead.redirects > 0)

    async def _collect(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(COMMIT_SECONDS):
                await self._one_ended.wait()
        self._one_ended.clear()
        for task in [task for task in self._running if task.done()]:
            lead = self._running.pop(task)
            visit, reading = task.result()
            self._ledger.record(visit, reading)
            self._frontier.learn(lead, visit)
            self._setbacks = self._setbacks + 1 if visit.kind in ("failed", "denied") else 0
        self._ledger.commit_if_due()
        if self._setbacks >= _SETBACKS_IN_A_ROW:
            self._setbacks = 0
            self._ledger.commit()
            start, _ = await self._visitor.visit(self._start)
            if start.kind in ("failed", "denied"):
                raise SiteError(
                    f"{self._start} stopped giving pages ({start.reason}); once the site or the "
                    "login works again, the same command resumes."
                )
