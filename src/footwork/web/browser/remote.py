"""A browser whose sessions run on a cluster's nodes, each under that node's own guard."""

import asyncio
import itertools
import os
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from footwork.cluster.nodes import Cluster
from footwork.cluster.service import Service, Worker
from footwork.core.errors import LostWorkerError
from footwork.core.settings import Settings
from footwork.web.browser.pool import Browser
from footwork.web.browser.rules import Blocked, Request
from footwork.web.browser.session import Screenshot, Session
from footwork.web.browser.tab import Reply
from footwork.web.browser.view import View
from footwork.web.logins import SavedLogin
from footwork.web.urls import address_on

_CPUS_A_BROWSER = 4  # One process cannot drive more of Chromium than this.


class _Sight(NamedTuple):
    """All that can be read from a session without waiting."""

    view: View
    blocked: list[Blocked]
    writes: list[Request]
    has_dialog: bool
    tab_count: int
    origin: str

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls(*(getattr(session, name) for name in cls._fields))


class RemoteSession:
    """The part of a `Session` that episodes and explorers use."""

    def __init__(self, worker: Worker, number: int, sight: _Sight) -> None:
        self._worker, self._number = worker, number
        self._see(sight)

    async def observe(self, screenshot: Screenshot = False) -> View:
        view: View = await self._call("observe", screenshot)
        return view

    async def step(self, action: str, /, **arguments: object) -> View:
        return await self.act(action, arguments)

    async def act(
        self, action: str, arguments: dict[str, object], screenshot: Screenshot = False
    ) -> View:
        view: View = await self._call("act", action, arguments, screenshot)
        return view

    async def survey(self) -> Reply | None:
        survey: Reply | None = await self._call("survey")
        return survey

    async def whole_text(self) -> str:
        return str(await self._call("whole_text"))

    async def site_is_down(self) -> bool:
        return bool(await self._call("site_is_down"))

    def address(self, url: str) -> str:
        return address_on(self.origin, url)

    async def _call(self, method: str, *arguments: object) -> Any:
        value, sight = await self._worker.call("use", self._number, method, arguments)
        self._see(sight)
        return value

    def _see(self, sight: _Sight) -> None:
        self.view, self.blocked, self.writes, self.has_dialog, self.tab_count, self.origin = sight


class RemoteBrowser:
    """Stands in for a browser that has not been started."""

    def __init__(self, cluster: Cluster, browser: Browser) -> None:
        settings = browser.settings
        self.allow_writes, self.isolates = browser.allow_writes, browser.isolates
        self.has_login = browser.has_login
        # Each browser starts its own copies of the app. A site that all share gets no more load.
        browsers = sum(node.workers(_CPUS_A_BROWSER) for node in cluster.nodes())
        self.at_once = browser.at_once * (browsers if self.isolates else 1)
        self._places = asyncio.Semaphore(max(self.at_once, settings.browser.episodes))
        self._numbers = itertools.count()
        self._service = Service(
            cluster,
            _on_a_node,
            self.allow_writes,
            settings,
            browser.logins.saved(),
            {name: os.environ[name] for name in browser.logins.variables() if name in os.environ},
            places=settings.browser.episodes,
            cpus=_CPUS_A_BROWSER,
        )

    async def __aenter__(self) -> Self:
        await self._service.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._service.__aexit__()

    @asynccontextmanager
    async def open(self, url: str, *, read_only: bool = False) -> AsyncIterator[RemoteSession]:
        number = next(self._numbers)
        async with self._places, self._service.worker() as worker:
            try:
                yield RemoteSession(
                    worker, number, await worker.call("open", number, url, read_only)
                )
            finally:
                with suppress(LostWorkerError):  # Nothing of the session is left to close.
                    await worker.call("close", number)


@dataclass
class _Episode:
    session: asyncio.Future[Session] = field(default_factory=asyncio.Future)
    is_over: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] | None = None


class _Sessions:
    """A node's open sessions, by number. A task holds each open between calls."""

    def __init__(self, browser: Browser) -> None:
        self._browser = browser
        self._episodes: dict[int, _Episode] = defaultdict(_Episode)

    async def open(self, number: int, url: str, read_only: bool) -> _Sight:
        episode = self._episodes[number]

        async def hold() -> None:
            async with self._browser.open(url, read_only=read_only) as session:
                episode.session.set_result(session)
                await episode.is_over.wait()

        episode.task = asyncio.create_task(hold())
        awaited: list[asyncio.Future[Any]] = [episode.task, episode.session]
        await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
        if not episode.session.done():
            failed, episode.task = episode.task, None
            await failed
        return _Sight.of(episode.session.result())

    async def use(
        self, number: int, method: str, arguments: tuple[object, ...]
    ) -> tuple[object, _Sight]:
        session = self._episodes[number].session.result()
        return await getattr(session, method)(*arguments), _Sight.of(session)

    async def close(self, number: int) -> None:
        episode = self._episodes.pop(number, None)
        if episode and episode.task:
            episode.is_over.set()
            await episode.task


@asynccontextmanager
async def _on_a_node(
    allow_writes: bool, settings: Settings, logins: list[SavedLogin], variables: dict[str, str]
) -> AsyncIterator[_Sessions]:
    """Logins are kept in memory, and never on the node's disk."""
    os.environ.update(variables)
    browser = Browser(allow_writes, settings=settings)
    for login in logins:
        browser.logins.save(login)
    async with browser:
        yield _Sessions(browser)
