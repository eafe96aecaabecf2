"""The browser as users meet it: many isolated episodes at once, on a Chromium that is renewed."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path
from typing import Self, cast

from playwright.async_api import BrowserContext, Error, StorageState

from footwork.core.errors import BrowserError, LoginError, OutageError, SiteError
from footwork.core.secrets import Secrets
from footwork.core.settings import Settings, read_settings
from footwork.store.workspace import SETTINGS_FILE
from footwork.web.browser.chromium import Chromium
from footwork.web.browser.episode_rules import EpisodeRules
from footwork.web.browser.interception import Traffic
from footwork.web.browser.isolation import ByCopies, ByResets, Isolation, Stage
from footwork.web.browser.leftovers import Trail
from footwork.web.browser.login import Login
from footwork.web.browser.login_watch import LoginWatch
from footwork.web.browser.rules import Blocked, Rules
from footwork.web.browser.session import Session
from footwork.web.browser.tab import page_script
from footwork.web.credentials import site_name
from footwork.web.logins import Logins, State

_EPISODES_PER_CHROMIUM = 200  # It and its driver grow a little with each.
_CLOSING_SECONDS = 5
_MOST_WARNINGS = 20

_log = logging.getLogger("footwork")


class Browser:
    """A guarded Chromium, which is read-only unless `allow_writes` is given.

    `workspace` is a folder whose `footwork.toml` is read, unless `settings` are given. Its
    `login.json` keeps logins. With `isolate=False`, `[isolation]` is ignored, and writes stay.
    """

    def __init__(
        self,
        allow_writes: bool = False,
        *,
        workspace: str | Path | None = None,
        settings: Settings | None = None,
        isolate: bool = True,
    ) -> None:
        self.allow_writes = allow_writes
        self.folder = Path(workspace).expanduser() if workspace else None
        if settings is None:
            settings = read_settings(self.folder / SETTINGS_FILE) if self.folder else Settings()
        self.settings = settings
        self.secrets = Secrets()
        commands = settings.isolation
        self.isolates = bool(isolate and allow_writes and (commands.start or commands.reset))
        self.at_once = settings.operate.episodes  # For a stage to run.
        self.logins = Logins(settings, self.folder)
        self._site_logins: dict[str, Login | None] = {}
        self._isolation: Isolation | None = None
        self._places = asyncio.Semaphore(settings.browser.episodes)
        self._starting = asyncio.Lock()
        self._running: list[Chromium] = []  # New episodes go to the last.
        self._warned: set[Blocked] = set()
        self._is_open = False

    async def __aenter__(self) -> Self:
        if self.isolates:
            kind = ByCopies if self.settings.isolation.start else ByResets
            self._isolation = kind(self.settings, self.secrets)
        self._running.append(await Chromium.start(self.settings.browser))
        self._is_open = True
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_open = False
        try:
            while self._running:
                await self._running.pop().close()
        finally:
            if self._isolation:
                await self._isolation.close()

    def has_login(self, url: str) -> bool:
        """Whether episodes that start at an address are logged in."""
        return self.logins.exists(Rules(url, self.settings).start)

    def login(self, url: str) -> Login | None:
        """The login that the episodes of a site share, if it has one."""
        start = Rules(url, self.settings).start
        if (site := site_name(start)) not in self._site_logins:
            exists = self.logins.exists(start)
            self._site_logins[site] = (
                Login(start, self.logins, self.session, self.secrets) if exists else None
            )
            if self.settings.login.fields and not exists:
                _log.warning("[login] is another site's; `footwork login` uses it on %s.", site)
        return self._site_logins[site]

    @asynccontextmanager
    async def open(self, url: str, *, read_only: bool = False) -> AsyncIterator[Session]:
        """An episode that starts at an address, logged in and isolated as the settings say.

        It shares no cookie or storage with another, but for the login that all begin with.
        """
        self._require_open()
        writes = self.allow_writes and not read_only
        async with self._places, self._stage(url, writes) as stage:
            for _ in range(2):  # Again, if the login had to be renewed.
                state = await stage.login.state() if stage.login else None
                async with self._session_on(stage, writes, state) as session:
                    if await self._begin(session, stage, state):
                        yield session
                        return
            raise LoginError(
                f"{stage.real_site or stage.origin} does not keep the login on this page; check "
                "that the user may open it, and may be logged in from several browsers."
            )

    def _stage(self, url: str, writes: bool) -> AbstractAsyncContextManager[Stage]:
        real = Stage(url, self.login(url))
        return self._isolation.stage(real, writes=writes) if self._isolation else nullcontext(real)

    def _session_on(
        self, stage: Stage, writes: bool, state: State | None
    ) -> AbstractAsyncContextManager[Session]:
        login = stage.login
        rules = EpisodeRules(stage.url, self.settings, allow_writes=writes, logged_in=bool(login))
        rules.real_site, rules.shares_login = stage.real_site, bool(login)
        return login.session(rules, state) if login else self.session(Traffic(rules))

    async def _begin(self, session: Session, stage: Stage, state: State | None) -> bool:
        """Open the start page, and watch what follows. False if the login had expired."""
        watchers: list[LoginWatch | Trail] = []
        if stage.login is None or state is None:
            await session.start(stage.url)
        else:
            watchers.append(watch := LoginWatch(session, stage.login, state))
            try:
                await session.start(stage.url)
            except SiteError:  # It may have been sent to another site to log in.
                if await watch.renews():
                    return False
                raise
            await watch.mask_new_cookies()
            if await watch.renews():
                return False
        if self._isolation and session.traffic.rules.allow_writes:
            watchers.append(trail := Trail(session))
            await trail.after_step()
            stage.trail = trail

        async def after_step() -> None:
            for watcher in watchers:
                await watcher.after_step()

        session.after_step = after_step
        return True

    @asynccontextmanager
    async def session(self, traffic: Traffic, state: State | None = None) -> AsyncIterator[Session]:
        """A session that has yet to `start`, under rules of the caller's choosing."""
        chromium = await self._admit(traffic)
        settings, context = self.settings.browser, None
        try:
            try:
                async with asyncio.timeout(2 * settings.action_seconds + _CLOSING_SECONDS):
                    context = await self._new_context(chromium, state)
                    session = Session(context, traffic, settings, self.secrets.copy())
                    await session.tabs.open()
            except Error, TimeoutError:
                chromium.served = _EPISODES_PER_CHROMIUM
                raise OutageError("The browser could not open a page.") from None
            traffic.on_refusal = lambda blocked, frame: self._refused(session, blocked, frame)
            yield session
        finally:
            await self._release(chromium, traffic, context)

    def _require_open(self) -> None:
        if not self._is_open:
            raise BrowserError("The browser is not running; use it in an `async with` block.")

    async def _admit(self, traffic: Traffic) -> Chromium:
        self._require_open()
        async with self._starting:
            last = self._running[-1]
            if last.served >= _EPISODES_PER_CHROMIUM or not await last.answers():
                self._running.append(await Chromium.start(self.settings.browser))
                await self._retire(last)
            chromium = self._running[-1]
            chromium.served += 1
            chromium.episodes.add(traffic)
            return chromium

    async def _new_context(self, chromium: Chromium, state: State | None) -> BrowserContext:
        settings = self.settings.browser
        context = await chromium.browser.new_context(
            viewport={"width": settings.width, "height": settings.height},
            storage_state=cast(StorageState, state.model_dump()) if state else None,
            accept_downloads=False,
            reduced_motion="reduce",
        )
        await context.add_init_script(page_script())
        return context

    async def _release(
        self, chromium: Chromium, traffic: Traffic, context: BrowserContext | None
    ) -> None:
        try:
            if context:
                async with asyncio.timeout(_CLOSING_SECONDS):
                    await context.close()
        except Error, TimeoutError:
            chromium.served = _EPISODES_PER_CHROMIUM
        finally:
            chromium.episodes.discard(traffic)
        await self._retire(chromium)

    async def _retire(self, chromium: Chromium) -> None:
        if chromium in self._running[:-1] and not chromium.episodes:
            self._running.remove(chromium)
            await chromium.close()

    def _refused(self, session: Session, blocked: Blocked, frame_id: str) -> None:
        if frame_id:
            session.tabs.abandon(frame_id)
        if blocked not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(blocked)
            remedy = f" To allow it, set {blocked.remedy}." if blocked.remedy else ""
            message = f"Blocked {blocked.method} {blocked.address}: {blocked.reason}.{remedy}"
            _log.warning("%s", session.secrets.mask(message))
