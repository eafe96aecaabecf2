"""MiniWoB++, served on loopback and scored by its own reward."""

from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple, Self

from aiohttp import web
from playwright.async_api import Error, Page

from footwork.core.errors import OutageError, SettingsError
from footwork.core.records import Observation, Outcome, SiteCheck, Split, Task, Tool, ToolCall
from footwork.envs.browser.environment import BrowserEnvironment
from footwork.envs.browser.tools import TOOLS
from footwork.store.blobs import Blobs
from footwork.web.browser import Browser, Session

REWARD = "reward"  # In an outcome's state: from -1 to 1, and 0 unless the page ended the episode.
ENDED = "The episode has ended; answer now."
_ACTIONS = ("click", "type", "select", "hover", "press", "scroll")  # None leaves the page.

# Follows the benchmark's core.js. The seed leaves the address, so a reload starts no second try.
_STARTER = """
{
  const { seed } = core.QueryString;
  history.replaceState(null, "", location.pathname);
  document.head.appendChild(document.createElement("style")).textContent =
    "#reward-display, #click-canvas, #sync-task-cover { display: none !important }";
  const offerStart = core.startEpisode;
  core.countdownTimer = () => {};
  core.startEpisode = () => {
    if (seed === undefined || core.progress) return;
    offerStart();
    core.EPISODE_MAX_TIME = 2 ** 31 - 1;
    Math.seedrandom(Number(seed));
    core.startEpisodeReal();
    const said = core.getUtterance();
    core.progress = () => [said.utterance ?? said, WOB_DONE_GLOBAL, WOB_RAW_REWARD_GLOBAL];
  };
}
"""


class Progress(NamedTuple):
    utterance: str = ""
    ended: bool = True
    reward: float = 0.0


class MiniWob:
    """Serves the pages for the length of an `async with` block, and makes tasks from them."""

    origin: str

    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        folder = _pages_folder()
        self.types = sorted(page.stem for page in (folder / "miniwob").glob("*.html"))
        core = (folder / "core" / "core.js").read_text("utf-8") + _STARTER

        async def serve_core(_: web.Request) -> web.Response:
            return web.Response(text=core, content_type="text/javascript")

        app = web.Application()
        app.add_routes([web.get("/core/core.js", serve_core), web.static("/", folder)])
        self._runner = web.AppRunner(app, access_log=None)

    async def __aenter__(self) -> Self:
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._runner.cleanup()

    async def tasks(self, type: str, seeds: Iterable[int], split: Split = "test") -> list[Task]:
        """One task for each seed. They name no port, so they can be stored and run again."""
        if type not in self.types:
            raise SettingsError(
                f"MiniWoB++ has no task type {type!r}; use one of MiniWob.types, such as click-tab."
            )
        path = f"/miniwob/{type}.html"
        tasks = []
        async with self.browser.open(self.origin + path, read_only=True) as session:
            for seed in seeds:
                start = f"{path}?seed={seed:d}"
                await session.page.goto(self.origin + start)
                task = Task(
                    id=f"miniwob/{type}/{seed}",
                    skill="operate",
                    instruction=(await _progress(session.page)).utterance,
                    start=start,
                    check=SiteCheck(state={REWARD: 1.0}),
                    split=split,
                    method="miniwob",
                    kind=type,
                    cluster=type,
                )
                tasks.append(task)
        return tasks


class MiniWobEnvironment(BrowserEnvironment):
    """Once the page has ended the episode, an action changes nothing."""

    session: Session

    tools: Sequence[Tool] = tuple(tool for tool in TOOLS if tool.name in _ACTIONS)

    def __init__(self, pages: MiniWob, screenshots: Blobs | None = None) -> None:
        super().__init__(pages.browser, screenshots)
        self._pages = pages
        self._progress = Progress()

    async def reset(self, task: Task) -> Observation:
        await super().reset(task.model_copy(update={"start": f"{self._pages.origin}{task.start}"}))
        self._progress = await _progress(self.session.page)
        if self._progress.utterance != task.instruction:
            raise SettingsError(
                f"The page does not ask what task {task.id} does; make it with MiniWob.tasks."
            )
        view = await self.session.observe("marked" if self._screenshots else False)
        return await self.observation(view)

    async def execute(self, call: ToolCall) -> Observation:
        if self._progress.ended:
            return Observation(text=ENDED)
        if call.name not in _ACTIONS:
            refusal = f"There is no such action; use one of {', '.join(_ACTIONS)}."
            seen = await self.observation(self.session.view)
            return seen.model_copy(update={"text": f"{refusal}\n{self.session.view.page}"})
        seen = await super().execute(call)
        self._progress = await _progress(self.session.page)
        return Observation(text=ENDED) if self._progress.ended else seen

    async def outcome(self, answer: str | None) -> Outcome:
        if not self._progress.ended:  # The page may end it later than the last action.
            self._progress = await _progress(self.session.page)
        return Outcome(answer=answer, state={REWARD: float(self._progress.reward)})


async def _progress(page: Page) -> Progress:
    """A document in which no episode was started counts as ended, with no reward."""
    try:
        await page.wait_for_load_state()
        return Progress(*await page.evaluate("window.core?.progress?.() ?? []"))
    except Error:
        raise OutageError("The browser could not read the reward.") from None


def _pages_folder() -> Path:
    """Found without importing the package, which would load Selenium and Gymnasium."""
    spec = find_spec("miniwob")
    if spec is None or not spec.submodule_search_locations:
        raise SettingsError("MiniWoB++ is not installed; run pip install '.[miniwob]'")
    return Path(spec.submodule_search_locations[0]) / "html"
