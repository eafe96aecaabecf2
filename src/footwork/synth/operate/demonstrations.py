"""The built-in teacher's demonstrations: run from a fresh site, edited, replayed and checked."""

from functools import partial

from footwork.core.records import Task, Trajectory
from footwork.envs.browser.environment import BrowserEnvironment
from footwork.envs.browser.replay import replay
from footwork.rollout.episodes import Run, passes
from footwork.store.workspace import Workspace
from footwork.teachers.builtin.operate.demonstrator import RoutePolicy
from footwork.teachers.builtin.operate.editing import without_detours
from footwork.web.browser.either import AnyBrowser


def demonstration_run(
    workspace: Workspace, browser: AnyBrowser, name: str, screenshots: bool
) -> Run:
    settings = workspace.settings.operate
    new_environment = partial(BrowserEnvironment, browser, workspace.blobs if screenshots else None)

    async def refine(task: Task, raw: Trajectory) -> Trajectory:
        steps = without_detours(raw.steps)
        if len(steps) == len(raw.steps) or not passes(task, raw):
            return raw
        edited = await replay(task, raw, new_environment(), steps)
        return edited if edited.stop_reason == "outage" or passes(task, edited) else raw

    return Run(
        name,
        workspace.trajectories,
        RoutePolicy,
        new_environment,
        settings.max_steps,
        browser.at_once,
        refine if settings.refine_trajectories else None,
    )
