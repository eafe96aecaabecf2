"""The stage that improves a student on its own attempts."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import partial

from footwork.checks.judge import AnswerJudge
from footwork.core.errors import WorkspaceError
from footwork.core.records import Task, Trajectory
from footwork.envs.research.environment import ResearchEnvironment
from footwork.envs.research.site import needs_reader, open_site
from footwork.models.chat.asking import Asker
from footwork.models.loading import best_device
from footwork.pipeline.data import all_questions, each_demonstrated
from footwork.pipeline.student import Student, find_student
from footwork.pipeline.teaching import Teaching
from footwork.pipeline.training import train_once
from footwork.rollout.groups import World, passes_check
from footwork.store.workspace import Workspace
from footwork.train.summary import RlSummary

_STAGE = "rewards"
_EPISODES_AT_ONCE = {"cpu": 32, "cuda": 128}
_ENOUGH_UNTAUGHT = 32
_LEAST_SECONDS = 300  # Less would go on measuring dev.


def reinforce(
    workspace: Workspace, student: Student, seconds: float | None, teaching: Teaching | None
) -> RlSummary:
    from footwork.train.rl import train_rl

    skill, settings = student.manifest.skill, workspace.settings.rl
    tasks, dev = _tasks(workspace, skill == "operate", judged=teaching is not None)
    if not tasks:
        raise WorkspaceError(
            f"{workspace.folder} holds no training task with a check; run `footwork tasks` and "
            "`footwork collect`, or add --teacher MODEL to judge."
        )
    writes = any(task.writes for task in tasks + dev)
    alone = writes or teaching is not None  # Resets and the cost cap are one process's to keep.
    if skill == "operate":
        from footwork.pipeline.operate.world import browser_world

        world = partial(browser_world, workspace, student, teaching, _STAGE, writes=writes)
    else:
        world = partial(research_world, workspace, student, teaching)
    judge = teaching and teaching.identity("judge")
    data = settings.model_dump(exclude={"server"}), [task.id for task in tasks + dev], judge
    return train_once(
        workspace,
        student,
        "rl",
        data,
        seconds,
        lambda job: train_rl(job, settings, tasks, dev, world, alone=alone),
        RlSummary,
    )


def reinforce_in_spare_time(
    workspace: Workspace, seconds: float, teaching: Teaching | None
) -> RlSummary | None:
    """For `learn`. It pays no teacher, and needs dev tasks to tell whether RL helped."""
    student = find_student(workspace)
    operates = student.manifest.skill == "operate"
    if seconds < _LEAST_SECONDS or not all(_tasks(workspace, operates, judged=False)):
        return None
    if teaching and not operates and needs_reader(workspace, student.manifest.tools):
        return None
    return reinforce(workspace, student, seconds, None)


def _tasks(workspace: Workspace, operates: bool, *, judged: bool) -> tuple[list[Task], list[Task]]:
    """Training and dev tasks. Those that fine-tuning had no trajectory of, if there are enough."""
    taught = [r.task for r in each_demonstrated(workspace, "train") if r.passed]
    if operates:  # A check is trusted once a demonstration has passed it.
        tasks, dev = taught, [r.task for r in each_demonstrated(workspace, "dev") if r.passed]
    else:
        tasks, dev = [*all_questions(workspace, "train")], [*all_questions(workspace, "dev")]
        seen = {task.id for task in taught}
        untaught = [task for task in tasks if task.id not in seen]
        tasks = untaught if len(untaught) >= _ENOUGH_UNTAUGHT else tasks
    return [t for t in tasks if t.check or judged], [t for t in dev if t.check or judged]


@asynccontextmanager
async def research_world(
    workspace: Workspace, student: Student, teaching: Teaching | None
) -> AsyncIterator[World]:
    async with (
        teaching.open() if teaching else nullcontext() as teacher,
        open_site(workspace, student.manifest.tools, teacher.reader if teacher else None) as site,
    ):

        async def passes(task: Task, trajectory: Trajectory) -> bool:
            if teacher is None:
                return await passes_check(task, trajectory)
            judge = AnswerJudge(Asker(teacher.judge, workspace.prompts, _STAGE))
            return (await judge.judge(task, trajectory)).passed

        at_once = _EPISODES_AT_ONCE[best_device().type]
        yield World(partial(ResearchEnvironment, site), at_once, passes)
