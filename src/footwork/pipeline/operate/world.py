"""An app as a world to learn in by trial."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial

from footwork.core.records import Task, Trajectory
from footwork.envs.browser.environment import WRITES, BrowserEnvironment
from footwork.models.chat.asking import Asker
from footwork.models.loading import sees_images
from footwork.pipeline.operate.data import isolated_browser
from footwork.pipeline.student import Student
from footwork.pipeline.teaching import Teaching
from footwork.rollout.groups import World, passes_check
from footwork.store.workspace import Workspace
from footwork.teachers.model.operate import judge


@asynccontextmanager
async def browser_world(
    workspace: Workspace, student: Student, teaching: Teaching | None, stage: str, *, writes: bool
) -> AsyncIterator[World]:
    """A teacher judges the tasks that have no check."""
    settings = student.manifest.settings_for(workspace.settings)
    blobs = workspace.blobs if sees_images(student.model) else None
    async with (
        teaching.open() if teaching else nullcontext() as teacher,
        isolated_browser(workspace, writes, settings) as browser,
    ):

        async def passes(task: Task, trajectory: Trajectory) -> bool:
            if task.check or teacher is None or trajectory.stop_reason != "answered":
                return await passes_check(task, trajectory)
            asker = Asker(teacher.judge, workspace.prompts, stage)
            wrote = bool(trajectory.outcome.state[WRITES])
            finding = await judge.find(asker, task, trajectory, wrote=wrote)
            return finding.achieved and wrote == task.writes

        yield World(partial(BrowserEnvironment, browser, blobs), browser.at_once, passes)
