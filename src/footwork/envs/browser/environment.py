"""An episode of operating a site."""

from collections.abc import Sequence
from contextlib import AsyncExitStack

from pydantic import JsonValue

from footwork.core.errors import OutageError, SiteError
from footwork.core.records import LAST_PAGE, Observation, Outcome, SiteCheck, Task, Tool, ToolCall
from footwork.envs.browser.tools import TOOLS
from footwork.store.blobs import Blobs
from footwork.web.browser import View
from footwork.web.browser.either import AnyBrowser, AnySession
from footwork.web.browser.session import Screenshot

WRITES = "writes"  # In an outcome's state: how many requests wrote.


class BrowserEnvironment:
    """With `screenshots`, each observation has a picture, stored there. `marks` shows ids."""

    tools: Sequence[Tool] = TOOLS
    session: AnySession

    def __init__(
        self, browser: AnyBrowser, screenshots: Blobs | None = None, *, marks: bool = True
    ) -> None:
        self._browser = browser
        self._screenshots = screenshots
        self._picture: Screenshot = ("marked" if marks else "plain") if screenshots else False
        self._resources = AsyncExitStack()
        self._check: SiteCheck | None = None

    async def reset(self, task: Task) -> Observation:
        await self.close()
        self._check = task.check if isinstance(task.check, SiteCheck) else None
        try:
            opening = self._browser.open(task.start or "", read_only=not task.writes)
            self.session = await self._resources.enter_async_context(opening)
        except SiteError as error:
            raise OutageError(str(error)) from None
        view = await self.session.observe(self._picture) if self._screenshots else self.session.view
        return await self.observation(view)

    async def execute(self, call: ToolCall) -> Observation:
        return await self.observation(
            await self.session.act(call.name, dict(call.arguments), self._picture)
        )

    async def outcome(self, answer: str | None) -> Outcome:
        """Probed pages are opened afresh, so they show what the site has kept."""
        session = self.session
        state: dict[str, JsonValue] = {WRITES: len(session.writes)}
        state[LAST_PAGE] = await session.whole_text()
        url = session.address(session.view.url)
        for probe in self._check.probes if self._check else ():
            state[probe.path] = await self.read(probe.path)
        return Outcome(answer=answer, url=url, state=state)

    async def read(self, path: str) -> str:
        """The whole text of a page of the site."""
        await self.observation(await self.session.step("goto", url=path))
        return await self.session.whole_text()

    async def close(self) -> None:
        await self._resources.aclose()

    async def observation(self, view: View) -> Observation:
        if await self.session.site_is_down():
            raise OutageError("The site stopped answering.")
        blobs = self._screenshots
        return Observation(
            text=view.text,
            url=self.session.address(view.url),
            image=blobs.put(view.screenshot) if blobs and view.screenshot else None,
            elements=tuple(view.elements),
        )
