"""One episode in the browser: observe, act, and be told what came of it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from playwright.async_api import BrowserContext, Error, Page

from footwork.core import actions
from footwork.core.errors import ActionError, OutageError, SiteError
from footwork.core.records import Element
from footwork.core.secrets import Secrets
from footwork.core.settings.browser import BrowserSettings
from footwork.core.tokens import clip
from footwork.web.browser.driver import Driver
from footwork.web.browser.gate import accepts_connections
from footwork.web.browser.interception import Traffic
from footwork.web.browser.rules import Blocked, Request
from footwork.web.browser.screenshots import take_screenshot
from footwork.web.browser.tab import Reply
from footwork.web.browser.tabs import Tabs, message_of
from footwork.web.browser.view import Part, View, beyond, split_into_parts, what_changed
from footwork.web.urls import address_on

Screenshot = bool | Literal["plain", "marked"]
_FRAME_SHARE = 0.06  # Of the budget, for each of the feedback, the address and what lies beyond.
_LEAST_FRAME_TOKENS = 20


class Session:
    """Use `Browser.open` to get one. A dead browser raises `OutageError`; no action does."""

    def __init__(
        self, context: BrowserContext, traffic: Traffic, settings: BrowserSettings, secrets: Secrets
    ) -> None:
        self.context = context
        self.traffic = traffic
        self.secrets = secrets
        self.tabs = Tabs(context, traffic)
        self.view = View(url="about:blank", title="", page="")  # The last one.
        self.action: actions.Action | None = None  # The last one that was well formed.
        self.after_step: Callable[[], Awaitable[None]] | None = None  # It may step again.
        self._settings = settings
        self._driver = Driver(self.tabs, traffic, settings, secrets)
        self._ends = time.monotonic() + settings.episode_seconds
        self._frame_tokens = max(_LEAST_FRAME_TOKENS, int(settings.tokens * _FRAME_SHARE))
        self._parts = [Part()]
        self._part = 0
        self._place: object = None
        self._refusals_told = 0

    @property
    def page(self) -> Page:
        """Playwright's page for the current tab, under the same guard."""
        return self.tabs.current.page

    @property
    def blocked(self) -> list[Blocked]:
        """The requests that the guard has refused."""
        return self.traffic.blocked

    @property
    def writes(self) -> list[Request]:
        """The requests that were let through and may have changed the site."""
        return self.traffic.writes

    @property
    def origin(self) -> str:
        return self.traffic.rules.origin

    @property
    def has_dialog(self) -> bool:
        return self.tabs.dialog is not None

    @property
    def tab_count(self) -> int:
        return len(self.tabs.all)

    async def site_is_down(self) -> bool:
        """Whether a page failed to load because nothing answers at the site's address."""
        failed = self.tabs.current.unreachable is not None
        return failed and not await accepts_connections(self.origin)

    async def start(self, url: str) -> None:
        view = await self.step("goto", url=url)
        self.traffic.rules.opening = False
        if self.tabs.current.unreachable or view.url == "about:blank":
            why = view.feedback.removesuffix(".")
            remedies = [blocked.remedy for blocked in self.blocked if blocked.remedy]
            remedy = (
                f"allow it with {remedies[0]}" if remedies else "check the address and the site"
            )
            raise SiteError(f"{self.origin} did not open ({why}); {remedy}.")
        self.view = replace(view, feedback="", ok=True, changed=False)

    async def observe(self, screenshot: Screenshot = False) -> View:
        """The page as it is now. A "marked" screenshot shows the elements' ids."""
        problem = "" if self.tabs.dialog else await self._run(None)
        self.view = self._render([problem, *self._remarks()], ok=not problem)
        return await self._with_screenshot(screenshot)

    async def step(
        self, action: str, /, *, screenshot: Screenshot = False, **arguments: object
    ) -> View:
        """Take an action, and give the page once it has settled."""
        return await self.act(action, arguments, screenshot)

    async def act(
        self, action: str, arguments: dict[str, object], screenshot: Screenshot = False
    ) -> View:
        """The same, with arguments that a model wrote."""
        before, tab = self.view, self.tabs.current
        try:
            problem = await self._take(actions.parse_action(action, arguments))
        except ActionError as error:
            problem = str(error)
        refusals = self._refusals()
        if self.tabs.current.unreachable:
            problem = problem or "The page could not be loaded."
        after = self._render([])
        if self.tabs.dialog:
            change = "A dialog opened."
        elif self.tabs.current is not tab:
            change = f"Now in tab {self.tabs.all.index(self.tabs.current)}."
        elif after.url != before.url:
            change = "The page changed."
        elif change := what_changed(before.page, after.page):
            change = "Scrolled." if action == "scroll" else change
        failures = [problem, *refusals]
        news = [*failures, *self._remarks(), "" if any(failures) else change]
        feedback = self._feedback(news) or "Nothing changed."
        self.view = replace(after, feedback=feedback, ok=not any(failures), changed=bool(change))
        if self.after_step:
            await self.after_step()
        return await self._with_screenshot(screenshot)

    async def whole_text(self) -> str:
        """All that the page says, in sight or not, with its fields' values. Checks read this."""
        if self.tabs.dialog:
            await self.step("dialog", accept=False)
        return self.secrets.mask((await self._read("wholeText"))["text"])

    async def survey(self) -> Reply | None:
        """How the page is built (see `survey.js`), with its controls by id; None if it failed."""
        if self.tabs.dialog or self.tabs.current.unreachable:
            return None
        survey = await self._read("survey")
        survey["controls"] = {
            id: survey["controls"].get(str(handle.number), {})
            for id, handle in self._driver.scene.handles.items()
            if handle.within is None
        }
        return survey

    async def _read(self, command: str) -> Reply:
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(self._settings.action_seconds):
                return await self.tabs.current.call(self.page.main_frame, command)
        raise OutageError("The browser could not read the page.")

    def address(self, url: str) -> str:
        return address_on(self.origin, url)

    async def _take(self, action: actions.Action) -> str:
        self.action = action
        if self.tabs.dialog and not isinstance(action, actions.Dialog):
            raise ActionError("A dialog is open; answer it with dialog(accept).")
        if isinstance(action, actions.Scroll) and action.id is None:
            part = self._part + {"down": 1, "up": -1}.get(action.direction, 0)
            if part != self._part and 0 <= part < len(self._parts):
                self._part = part
                return await self._run(None)
        problem = await self._run(action)
        if isinstance(action, actions.Scroll) and action.direction == "up" and not problem:
            self._part = len(self._parts) - 1
        return problem

    async def _run(self, action: actions.Action | None) -> str:
        if time.monotonic() > self._ends:
            raise OutageError("The episode ran out of time; raise browser.episode_seconds.")
        problem = await self._driver.run(action, self.view.elements)
        scene = self._driver.scene
        self._parts = split_into_parts(scene.lines, self._settings.tokens - 4 * self._frame_tokens)
        place = scene.document, self.tabs.current.url, scene.screens.get("up")
        self._part = min(self._part, len(self._parts) - 1) if place == self._place else 0
        self._place = place
        return problem

    def _render(self, news: list[str], *, ok: bool = True) -> View:
        scene, tabs, most = self._driver.scene, self.tabs, self._frame_tokens
        url = self.secrets.mask(tabs.current.url)
        lines = [clip(f"Page: {clip(scene.title, most // 3)} ({self.address(url)})", most)]
        if len(tabs.all) > 1:
            lines.append(clip(self.secrets.mask(self._list_tabs()), most))
        elements: list[Element] = []
        if tabs.dialog:
            question = self.secrets.mask(message_of(tabs.dialog))
            lines.append(clip(f'Dialog ({tabs.dialog.type}): "{question}"', 2 * most))
        else:
            lines += self._parts[self._part].lines
            lines.append(clip(beyond(scene, self._part, len(self._parts)), most))
            elements = self._parts[self._part].elements
        page = "\n".join(filter(None, lines))
        return View(url, scene.title, page, elements, self._feedback(news), ok)

    def _list_tabs(self) -> str:
        each = self._frame_tokens // len(self.tabs.all)
        names = (
            "(this one)" if tab is self.tabs.current else clip(self.address(tab.url), each)
            for tab in self.tabs.all
        )
        return "Tabs: " + ", ".join(f"{index} {name}" for index, name in enumerate(names))

    def _feedback(self, news: list[str]) -> str:
        text = self.secrets.mask(" ".join(dict.fromkeys(filter(None, news))))
        return clip(text, self._frame_tokens)

    def _remarks(self) -> list[str]:
        remarks = [*self.tabs.remarks, *self._driver.scene.remarks]
        self.tabs.remarks.clear()
        self._driver.scene.remarks.clear()
        return remarks

    def _refusals(self) -> list[str]:
        """What was blocked since the last step."""
        new, self._refusals_told = self.blocked[self._refusals_told :], len(self.blocked)
        return [
            f"Request blocked ({blocked.reason}): {blocked.method} {clip(blocked.address, 20)}."
            for blocked in new
            if blocked.matters
        ][:2]

    async def _with_screenshot(self, screenshot: Screenshot) -> View:
        if not screenshot or self.tabs.dialog:  # A page draws nothing while it asks.
            return self.view
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(self._settings.action_seconds):
                marked = self.view.elements if screenshot == "marked" else []
                picture = await take_screenshot(self.tabs.current, self._driver.scene, marked)
                return replace(self.view, screenshot=picture)
        raise OutageError("The browser could not take a screenshot.")
