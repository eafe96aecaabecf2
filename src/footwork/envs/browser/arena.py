"""An episode of WebArena: several tabs at the start, and what its evaluators read at the end."""

import asyncio
import html
import json
from contextlib import suppress
from typing import Any

from playwright.async_api import Error

from footwork.core.errors import OutageError
from footwork.core.records import (
    ACTIONS_TAKEN,
    LOCATED,
    Observation,
    Outcome,
    PageTest,
    Task,
    ToolCall,
)
from footwork.envs.browser.arena_calls import CALL, CURRENT_PAGE, Calls
from footwork.envs.browser.environment import WRITES, BrowserEnvironment
from footwork.envs.browser.har import Archive
from footwork.store.blobs import Blobs
from footwork.web.browser import Browser, Session

TRACE = "trace"  # In an outcome's state: the blob of the HTTP Archive.


class ArenaEnvironment(BrowserEnvironment):
    """On a copy of the site, what is recorded has the address of the site itself."""

    session: Session

    def __init__(self, browser: Browser, blobs: Blobs, *, screenshots: bool) -> None:
        super().__init__(browser, blobs if screenshots else None)
        self._blobs, self._seconds = blobs, browser.settings.browser.action_seconds
        self._calls = Calls(
            browser.settings.webarena.placeholders.get("__SHOPPING__", ""), self._run
        )
        self._actions = 0
        self._archive: Archive | None = None

    async def reset(self, task: Task) -> Observation:
        seen, self._task = await super().reset(task), task
        session = self.session
        if task.check and task.check.kind == "verified":
            self._archive = Archive(session)
            await session.step("goto", url=session.traffic.rules.start)  # So that it is recorded.
        elif not task.tabs:
            return seen
        for url in task.tabs:
            await session.step("tab", action="new", url=self._on_stage(url))
        await session.step("tab", index=0)
        return await self.observation(await session.observe(self._picture))

    async def execute(self, call: ToolCall) -> Observation:
        self._actions += 1
        return await super().execute(call)

    async def outcome(self, answer: str | None) -> Outcome:
        session, check = self.session, self._task.check
        url = self._on_site(session.view.url)
        state: dict[str, Any] = {WRITES: len(session.writes), ACTIONS_TAKEN: self._actions}
        if check and check.kind == "verified" and self._archive:
            trace = await self._archive.finish(_cookies_read_by(check.row))
            state[TRACE] = self._blobs.put(self._on_site(json.dumps(trace)).encode(), ".har")
        elif check and check.kind == "webarena":
            if session.tabs.dialog:
                await session.step("dialog", accept=False)
            state[LOCATED] = [await self._locate(test) for test in check.pages]
        return Outcome(answer=answer and self._on_site(answer), url=url, state=state)

    async def _locate(self, test: PageTest) -> str:
        session, url = self.session, test.url
        if url.startswith(CALL):
            url = await self._calls.result_of(url, session.view.url)
        if url != CURRENT_PAGE:
            await self.observation(await session.step("goto", url=self._on_stage(url)))
        if test.locator.startswith(CALL):
            found = await self._calls.result_of(test.locator, session.view.url)
        elif not test.locator.strip():
            try:
                found = await session.page.content()
            except Error:
                raise OutageError("The browser could not read the page.") from None
        else:
            if test.preparation:
                await self._run(f"() => {{ {';\n'.join(test.preparation)} }}")
                await session.observe()
            found = await self._run(f"() => {test.locator}")
        return session.secrets.mask(self._on_site(html.unescape(found)))

    async def _run(self, script: str, argument: str = "") -> str:
        """A script that fails finds nothing."""
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(self._seconds):
                return str(await self.session.page.evaluate(script, argument))
        return ""

    def _origins(self) -> tuple[str, str]:
        rules = self.session.traffic.rules
        return getattr(rules, "real_site", None) or rules.origin, rules.origin

    def _on_stage(self, text: str) -> str:
        return text.replace(*self._origins())

    def _on_site(self, text: str) -> str:
        return text.replace(*self._origins()[::-1])


def _cookies_read_by(row: dict[str, Any]) -> set[str]:
    return {name for each in row["eval"] for name in each["expected"].get("response_cookies") or ()}
