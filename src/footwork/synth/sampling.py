"""The stage in which a language model solves questions, by rejection sampling."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from footwork.core.errors import OutageError
from footwork.core.loop import run_episode
from footwork.core.records import Task, Trajectory
from footwork.core.shelf import Shelf
from footwork.envs.research.environment import ResearchEnvironment
from footwork.envs.research.site import Site
from footwork.models.chat import ChatPolicy, Teacher
from footwork.models.chat.asking import NoVerdictError
from footwork.store.workspace import Workspace
from footwork.synth.pool import Pool

STAGE = "collection"
PROMPT = "research_teacher"


def solver(workspace: Workspace, teacher: Teacher, stage: str, attempt: int = 0) -> ChatPolicy:
    settings = workspace.settings.teacher
    return ChatPolicy(
        teacher.solver,
        workspace.prompts,
        stage=stage,
        cot=settings.cot,
        tool_calls=settings.tool_calls,
        prompt=PROMPT,
        attempt=attempt,
    )


@dataclass(frozen=True)
class Sampler:
    """Stores every trajectory under `run`. `keeps` is the filter."""

    workspace: Workspace
    teacher: Teacher
    site: Site
    run: str
    keeps: Callable[[Task, Trajectory], Awaitable[bool]]

    async def sample(self, tasks: Sequence[Task]) -> Pool[Task]:
        """Try each task until a trajectory survives. The pool tells what cut that short."""
        store = self.workspace.trajectories

        async def solve(task: Task) -> None:
            earlier = [trajectory for trajectory, _ in store.attempts(self.run, task.id)]
            if any([await self._survives(task, trajectory) for trajectory in earlier]):
                return
            for attempt in range(len(earlier), self.workspace.settings.synth.attempts):
                if await self._survives(task, await self._episode(task, attempt)):
                    return

        pool = Pool(self.teacher, solve)
        # Apart, so that finished tasks do not make the pool take new ones to be cheap.
        begun = [store.has_attempt(self.run, task.id) for task in tasks]
        for label, wanted in (("Resuming", True), ("Collecting", False)):
            places = [at for at, has_begun in enumerate(begun) if has_begun == wanted]
            await pool.run(Shelf(places, tasks.__getitem__), label)
        return pool

    async def _survives(self, task: Task, trajectory: Trajectory) -> bool:
        try:
            return await self.keeps(task, trajectory)
        except NoVerdictError:  # It stays unjudged, and another attempt may fare better.
            return False

    async def _episode(self, task: Task, attempt: int) -> Trajectory:
        trajectory = await run_episode(
            task,
            solver(self.workspace, self.teacher, STAGE, attempt),
            ResearchEnvironment(self.site),
            max_steps=self.workspace.settings.agent.max_steps,
            attempt=attempt,
        )
        if trajectory.stop_reason == "outage":
            raise OutageError(
                f"{self.teacher.solver.name} or a tool keeps failing; when it is back, the same "
                "command resumes."
            )
        self.workspace.trajectories.add(self.run, trajectory, None)
        return trajectory
