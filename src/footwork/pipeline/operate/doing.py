"""A trained student at work on the real site. Nothing is reset, and no write goes unasked."""

from collections.abc import Callable
from pathlib import Path

from footwork.core.defaults import DEFAULT_WORKSPACE
from footwork.core.errors import SettingsError, SiteError
from footwork.core.loop import run_episode
from footwork.core.records import Observation, Record, StopReason, Task, ToolCall, digest
from footwork.envs.browser.environment import BrowserEnvironment
from footwork.models.loading import sees_images
from footwork.pipeline.at_work import Worker, describe_step
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.operate.data import current_map
from footwork.store.blobs import Blobs
from footwork.store.workspace import Workspace, open_workspace
from footwork.web.browser import Browser, Session
from footwork.web.browser.rules import Blocked

MAX_TASK_LENGTH = 2000
_PATIENCE_SECONDS = 600  # An action lasts while the user thinks about its write.


class Done(Record):
    """What the agent did. Its `answer` is its own word: nothing has checked it."""

    answer: str | None
    stop_reason: StopReason
    url: str | None
    steps: list[str]
    writes: list[str]  # The requests that changed the site.
    blocked: list[str]  # Those that would have.

    def describe(self) -> str:
        ending = "cannot be done" if self.stop_reason == "gave_up" else self.stop_reason
        lines = [self.answer or f"not done ({ending})", f"Ended at: {self.url}"]
        lines += [f"Sent: {write}" for write in self.writes]
        lines += [f"Not sent: {write} (--allow-writes lets it)" for write in self.blocked]
        return "\n".join(lines)


class Operator:
    """Keeps a model loaded, to do many tasks. `browser` must be open while they are done."""

    def __init__(
        self,
        workspace: Workspace,
        *,
        model: str | None = None,
        model_url: str | None = None,
        start: str | None = None,
        allow_writes: bool = False,
        watch: bool = False,
    ) -> None:
        self._worker = Worker(workspace, "operate", model, model_url)
        self.name, student = self._worker.name, self._worker.student
        self._start = start or current_map(workspace).start
        self._blobs = workspace.blobs if sees_images(student.model) else None
        settings = student.manifest.settings_for(workspace.settings)
        changes = {"visible": watch or settings.browser.visible} | (
            {} if allow_writes else {"action_seconds": _PATIENCE_SECONDS}
        )
        settings = settings.model_copy(
            update={"browser": settings.browser.model_copy(update=changes)}
        )
        self.browser = Browser(
            allow_writes, workspace=workspace.folder, settings=settings, isolate=False
        )

    async def do(
        self,
        task: str,
        on_step: Callable[[str], None] = lambda _: None,
        confirm: Callable[[str], bool] = lambda _: False,
    ) -> Done:
        check_task(task)
        wanted = Task(
            id=digest(task), skill="operate", instruction=task, start=self._start, writes=True
        )
        site = _Supervised(self.browser, self._blobs, confirm)
        steps = self._worker.student.manifest.agent.max_steps
        async with self._worker.policy(on_step) as policy:
            episode = await run_episode(wanted, policy, site, max_steps=steps)
        if not episode.steps and episode.stop_reason == "outage":
            raise SiteError(f"{self._start} did not open; check that the site is running.")
        session = site.session
        return Done(
            answer=episode.outcome.answer,
            stop_reason=episode.stop_reason,
            url=session.view.url,
            steps=[describe_step(step) for step in episode.steps],
            writes=[_line(session.traffic.rules.explain(write, "")) for write in session.writes],
            blocked=[*dict.fromkeys(site.declined)],
        )


def do(
    task: str,
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    model: str | None = None,
    model_url: str | None = None,
    start: str | None = None,
    allow_writes: bool = False,
    watch: bool = False,
    on_step: Callable[[str], None] = lambda _: None,
    confirm: Callable[[str], bool] = lambda _: False,
) -> Done:
    """Do a task. Without `allow_writes`, `confirm` is asked about each request that would write."""
    check_task(task)

    async def run(operator: Operator) -> Done:
        async with operator.browser:
            return await operator.do(task, on_step, confirm)

    with open_workspace(workspace) as opened:
        operator = Operator(
            opened,
            model=model,
            model_url=model_url,
            start=start,
            allow_writes=allow_writes,
            watch=watch,
        )
        return run_blocking(run(operator))


def check_task(task: str) -> None:
    if not 0 < len(task.strip()) <= MAX_TASK_LENGTH:
        raise SettingsError(f"Give a task of 1 to {MAX_TASK_LENGTH} characters.")


def _line(request: Blocked) -> str:
    return f"{request.method} {request.address}"


class _Supervised(BrowserEnvironment):
    """Holds each write that an action makes until the user has answered."""

    session: Session

    def __init__(
        self, browser: Browser, blobs: Blobs | None, confirm: Callable[[str], bool]
    ) -> None:
        super().__init__(browser, blobs)
        self.declined: list[str] = []
        self._confirm = confirm

    async def execute(self, call: ToolCall) -> Observation:
        self.session.traffic.consent = self._consent
        writes = len(self.session.writes)
        seen = await super().execute(call)
        if len(self.session.writes) > writes and "still loading" in self.session.view.feedback:
            return await self.observation(await self.session.observe(self._picture))
        return seen

    def _consent(self, request: Blocked) -> bool:
        line = self.session.secrets.mask(_line(request))
        if line in self.declined or not self._confirm(line):
            self.declined.append(line)
            return False
        return True
