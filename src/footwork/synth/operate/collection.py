"""A model teacher's demonstration of one task: run, checked, edited, replayed and checked again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from footwork.checks.sites import mentions
from footwork.checks.verdicts import check_outcome
from footwork.core.briefs import page_of
from footwork.core.errors import OutageError, SiteError
from footwork.core.loop import run_episode
from footwork.core.records import Observation, Record, Step, Task, ToolCall, Trajectory, digest
from footwork.core.site_map import SiteMap
from footwork.envs.browser.environment import BrowserEnvironment
from footwork.envs.browser.replay import replay
from footwork.models.chat import ChatPolicy, Teacher
from footwork.models.chat.asking import Asker
from footwork.store.blobs import Blobs
from footwork.store.workspace import Workspace
from footwork.synth.operate.run_checks import fact_in, reading_check, writing_check
from footwork.teachers.model.operate import editor, judge, refiner
from footwork.teachers.model.operate.refiner import ConflictRefiner, Rewrite
from footwork.web.browser.either import AnyBrowser

SOLVING, REFINING, EDITING, JUDGING = "operating", "task refinement", "editing", "run judging"
STAGES = (SOLVING, REFINING, EDITING, JUDGING)
SOLVER_PROMPT = "operate_teacher"
PROMPTS = (
    SOLVER_PROMPT,
    "operate_steps",
    refiner.PROMPT,
    editor.EDIT_PROMPT,
    editor.THOUGHTS_PROMPT,
    judge.PROMPT,
)


class Account(Record):
    """What became of a task. `task` is its last form, with the check that belongs to that."""

    task: Task
    rewrites: tuple[Rewrite, ...] = ()
    completed: bool = False  # The first run did the task.
    edit: str = ""  # The editor's decision, "invalid", or "undone" if its replay failed.
    rejection: str = ""


class Demonstration(NamedTuple):
    account: Account
    raw: Trajectory
    kept: Trajectory | None = None


class _Site(BrowserEnvironment):
    """Notes the steps that wrote."""

    def __init__(self, browser: AnyBrowser, screenshots: Blobs | None) -> None:
        super().__init__(browser, screenshots)
        self.writes: list[int] = []
        self._taken = 0

    async def execute(self, call: ToolCall) -> Observation:
        before = len(self.session.writes)
        seen = await super().execute(call)
        if len(self.session.writes) > before:
            self.writes.append(self._taken)
        self._taken += 1
        return seen


@dataclass(frozen=True)
class Collector:
    """`screenshots` says whether the student sees images. An outage is raised, never recorded."""

    workspace: Workspace
    teacher: Teacher
    browser: AnyBrowser
    site_map: SiteMap
    screenshots: bool

    async def demonstrate(self, draft: Task) -> Demonstration:
        account, raw, writes = await self._attempt(draft)
        task = account.task

        def rejected(reason: str) -> Demonstration:
            return Demonstration(account.model_copy(update={"rejection": reason}), raw)

        if raw.stop_reason != "answered":
            return rejected(raw.stop_reason)
        if (checked := await self._checked(task, raw, writes)) is None:
            return rejected("failed_check" if task.check else "not_achieved")
        task = checked
        account = account.model_copy(update={"task": task, "completed": True})
        if len(raw.steps) < 2:
            return rejected("no_action")
        decision, steps = "", raw.steps
        if self.workspace.settings.operate.refine_trajectories:
            decision, edited = await editor.edit(self._asker(EDITING), task, raw)
            steps = tuple(edited)
        kept = None if decision == "drop" else await self._replayed(task, raw, steps)
        if kept is None and steps != raw.steps:
            decision, steps = "undone", raw.steps
            kept = await self._replayed(task, raw, steps)
        account = account.model_copy(update={"edit": decision})
        if kept is None:
            return rejected("dropped" if decision == "drop" else "failed_replay")
        if task.revisions or steps != raw.steps:
            kept = await editor.rethink(self._asker(EDITING), task, kept)
        return Demonstration(account, raw, kept) if kept else rejected("stale_thoughts")

    async def _attempt(self, draft: Task) -> tuple[Account, Trajectory, list[int]]:
        workspace, settings = self.workspace, self.workspace.settings
        solver = ChatPolicy(
            self.teacher.solver,
            workspace.prompts,
            stage=SOLVING,
            cot=settings.teacher.cot,
            tool_calls=settings.teacher.tool_calls,
            prompt=SOLVER_PROMPT,
        )
        hook = ConflictRefiner(draft, solver, self._asker(REFINING), settings.operate)
        site = self._site(self.screenshots or settings.operate.teacher_screenshots)
        raw = _unless_outage(
            await run_episode(
                draft, solver, site, max_steps=settings.operate.max_steps, refiner=hook
            )
        )
        return Account(task=hook.task, rewrites=tuple(hook.rewrites)), raw, site.writes

    async def _checked(self, task: Task, raw: Trajectory, writes: Sequence[int]) -> Task | None:
        """The task with a check if it can have one, or None if the run did not do it."""
        if task.check:
            return task if check_outcome(task.check, raw.outcome).passed else None
        finding = await judge.find(self._asker(JUDGING), task, raw, wrote=bool(writes))
        if not finding.achieved or (finding.kind == "modification") != bool(writes):
            return None
        if writes:
            try:
                check = await writing_check(self.browser, self.site_map, task, raw, writes)
            except SiteError as error:
                raise OutageError(str(error)) from None
        else:
            check = reading_check(task, raw, finding.shows)
        changes = {"check": check, "kind": finding.kind, "writes": bool(writes)}
        return task.model_copy(update=changes | {"id": digest(task.id, task.instruction, check)})

    async def _replayed(
        self, task: Task, raw: Trajectory, steps: Sequence[Step]
    ) -> Trajectory | None:
        """A new recording from a fresh site, if it does the task."""
        site = self._site(self.screenshots)
        again = _unless_outage(await replay(task, raw, site, steps))
        if again.stop_reason != "answered":
            return None
        if task.check and not check_outcome(task.check, again.outcome).passed:
            return None
        # A replay repeats the answer whatever it has seen, so that alone proves nothing.
        if task.check is None or not _has_grounds(again, raw):
            finding = await judge.find(self._asker(JUDGING), task, again, wrote=bool(site.writes))
            if not finding.achieved:
                return None
        return again.model_copy(update={"usage": raw.usage})

    def _site(self, screenshots: bool) -> _Site:
        return _Site(self.browser, self.workspace.blobs if screenshots else None)

    def _asker(self, stage: str) -> Asker:
        model = self.teacher.judge if stage == JUDGING else self.teacher.writer
        return Asker(model, self.workspace.prompts, stage)


def _has_grounds(again: Trajectory, raw: Trajectory) -> bool:
    """Whether a replay's answer, if it is a fact, is in sight where the first run gave it."""
    fact, page = fact_in(again), page_of(again.steps[-1].observation.text)
    return fact is None or (again.outcome.url == raw.outcome.url and mentions(page, fact))


def _unless_outage(trajectory: Trajectory) -> Trajectory:
    if trajectory.stop_reason == "outage":
        raise OutageError(
            "The teacher or the site keeps failing; when it is back, the same command resumes."
        )
    return trajectory
