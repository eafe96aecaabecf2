"""What a crawl needs beyond plain HTTP: a login, and a browser that is started only if need be."""

import asyncio
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Self

from footwork.core.errors import BrowserError
from footwork.web.crawl.robots import Robots
from footwork.web.crawl.source import Address
from footwork.web.credentials import Credentials
from footwork.web.fetch import Fetcher
from footwork.web.guard import Guard
from footwork.web.logins import Logins, SavedLogin, State

if TYPE_CHECKING:
    from footwork.web.browser import Browser
    from footwork.web.crawl.rendering import Drawing, Renderer


class Access:
    """`why_no_browser` is set once Chromium has been needed and would not start."""

    def __init__(self, address: Address, logins: Logins) -> None:
        self.logins = logins
        self.credentials = Credentials(logins.settings.crawl.logins, address.url)
        if address.login:
            self.credentials.add_password(address.url, *address.login)
        self.why_no_browser = ""
        self._url = address.url
        self._saved: SavedLogin | None = None
        self._browser: Browser | None = None
        self._renderer: Renderer | None = None
        self._starting = asyncio.Lock()
        self._resources = AsyncExitStack()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    @property
    def logged_in(self) -> bool:
        return self.credentials.cover(self._url)

    async def log_in(self) -> None:
        """Take the workspace's login. The browser first checks or renews one that it made."""
        url, saved = self._url, self.logins.find(self._url)
        if self.logins.form_page(url) or (saved and saved.marks):
            if browser := await self._started():
                login = browser.login(url)
                assert login
                state = await login.state()
                saved = SavedLogin(origin=login.origin, state=state)
            elif saved is None:
                raise BrowserError(self.why_no_browser)
        if saved:
            self._saved = saved
            for origin in self.logins.origins(saved.origin + "/"):
                self.credentials.add_cookies(origin, saved.state.model_dump()["cookies"])
            self.credentials.add_secrets(*self.logins.passwords(), *saved.state.tokens(url))

    def state(self, url: str) -> State:
        """The login as a browser takes it."""
        origins, saved = self.logins.origins(url), self._saved.state if self._saved else State()
        given = [cookie for origin in origins for cookie in self.credentials.cookies_of(origin)]
        return State.model_validate({"cookies": given + saved.cookies, "origins": saved.origins})

    async def draw(
        self, url: str, guard: Guard, robots: Robots, fetcher: Fetcher
    ) -> Drawing | None:
        """A page as its script draws it, if there is a browser."""
        from footwork.web.crawl.rendering import Renderer

        if (browser := await self._started()) is None:
            return None
        if self._renderer is None:
            self._renderer = Renderer(browser, self, guard, robots, fetcher.pace)
            self._resources.push_async_callback(self._renderer.close)
        return await self._renderer.draw(url)

    async def _started(self) -> Browser | None:
        from footwork.web.browser import Browser

        async with self._starting:
            if self._browser is None and not self.why_no_browser:
                browser = Browser(workspace=self.logins.folder, settings=self.logins.settings)
                try:
                    self._browser = await self._resources.enter_async_context(browser)
                except BrowserError as error:
                    self.why_no_browser = str(error)
        return self._browser
