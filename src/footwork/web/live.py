"""Single pages from any public host: read-only, within robots.txt, and with no login."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from footwork.core.errors import BlockedError, SettingsError, SiteError
from footwork.core.records import Page
from footwork.core.settings.open_web import OpenWebSettings
from footwork.core.settings.web import CrawlSettings
from footwork.store.visits import Visit
from footwork.web.crawl.robots import Robots
from footwork.web.crawl.visitor import Visitor
from footwork.web.credentials import Credentials
from footwork.web.fetch import Fetcher
from footwork.web.guard import Guard, is_excluded
from footwork.web.harm import looks_harmful
from footwork.web.readers import Readers
from footwork.web.urls import normalise, origin_of

_NO_SITE = "https://no-site.invalid/"  # The guard trusts its start, and this name never resolves.


class NoPageError(Exception):
    """An address gives no page. The message is for the agent."""


class LiveWeb:
    """Asks for one address at a time. Redirects are returned, never followed."""

    def __init__(
        self, guard: Guard, fetcher: Fetcher, readers: Readers, settings: CrawlSettings
    ) -> None:
        self._guard = guard
        self._fetcher = fetcher
        self._readers = readers
        self._settings = settings
        self._robots: dict[str, Robots] = {}  # One each, so that a slow host holds up no other.

    def refusal(self, url: str) -> str | None:
        """Why an address may not be asked for. What its name resolves to is checked later."""
        if normalise(url) is None:
            return "not a full http or https address"
        if is_excluded(url, self._settings.exclude):
            return "an excluded address"
        if looks_harmful(url):
            return "the address may change something"
        try:
            self._guard.check_host(url)
        except BlockedError:
            return "a private address"
        return None

    async def visit(self, url: str) -> tuple[Visit, Page | None]:
        origin = origin_of(url)
        robots = self._robots.setdefault(origin, Robots(self._fetcher, obey=True))
        try:
            visitor = Visitor(self._fetcher, robots, self._readers, self._settings)
            visit, reading = await visitor.visit(url)
        except SiteError:
            return Visit(url=url, kind="failed", reason="the host asks for a long wait"), None
        if robots.problem(url):
            self._robots.pop(origin, None)  # The host may be back by the next visit.
        return visit, reading.document.page if reading else None


@asynccontextmanager
async def open_live_web(web: OpenWebSettings, crawl: CrawlSettings) -> AsyncIterator[LiveWeb]:
    """Of the crawler's settings only the limits apply: its trust is for the user's own site."""
    if not all(map(normalise, web.private_origins)):
        raise SettingsError(
            "open_web.private_origins takes origins such as http://wiki.internal:8080; correct it."
        )
    settings = CrawlSettings(
        max_page_mb=crawl.max_page_mb,
        timeout=crawl.timeout,
        include=web.private_origins,
        exclude=web.exclude,
    )
    guard = Guard(_NO_SITE, settings)
    async with Fetcher(guard, Credentials({}), settings) as fetcher, Readers() as readers:
        yield LiveWeb(guard, fetcher, readers, settings)
