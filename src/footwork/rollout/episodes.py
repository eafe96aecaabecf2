"""Run many episodes at once, checking and storing each as it ends."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from footwork.checks.verdicts import check_outcome
from footwork.core.concurrency import OUTAGE_ATTEMPTS, together
from footwork.core.loop import run_episode
from footwork.core.progress import progress
from footwork.core.protocols import Environment, Policy
from footwork.core.records import Task, Trajectory, Verdict
from footwork.store.records import Trajectories


class Result(NamedTuple):
    """A finished episode. There is no verdict after an outage, or without a check."""

    task: Task
    trajectory: Trajectory
    verdict: Verdict | None

    @property
    def passed(self) -> bool:
        return self.verdict is not None and self.verdict.passed


class _SharedClock:
    """Divides time among the episodes that run at once, so that their times add up to the run's."""

    def __init__(self) -> None:
        self._running = 0
        self._reading = 0.0
        self._read_at = time.monotonic()

    def now(self) -> float:
        moment = time.monotonic()
        self._reading += (moment - self._read_at) / (self._running or 1)
        self._read_at = moment
        return self._reading

    @contextmanager
    def shared(self) -> Iterator[Callable[[], float]]:
        self.now()
        self._running += 1
        try:
            yield self.now
        finally:
            self.now()
            self._running -= 1


@dataclass(frozen=True)
class Run:
    """One policy under one set of conditions. Episodes stored under its name are not run again."""

    name: str
    store: Trajectories
    policy_for: Callable[[Task], Policy]
    new_environment: Callable[[], Environment]
    max_steps: int
    concurrency: int = 1
    # Gives the trajectory to keep. If that is another, the first is stored in the `raw` run.
    revise: Callable[[Task, Trajectory], Awaitable[Trajectory]] | None = None
    attempt: int = 0

    async def play(self, tasks: Sequence[Task], label: str) -> list[Result]:
        """Results in the order of the tasks."""
        results: dict[str, Result] = {}

        def keep(result: Result) -> bool:
            results[result.task.id] = result
            return False

        await self.stream(tasks, label, keep)
        return [results[task.id] for task in tasks if task.id in results]

    async def stream(
        self, tasks: Sequence[Task], label: str, enough: Callable[[Result], bool]
    ) -> None:
        """Show each result to `enough`, the stored ones first. Once it says yes, none starts."""
        stopped, places = False, []
        for at, task in enumerate(tasks):
            if stored := self.store.attempts(self.name, task.id):
                stopped |= enough(Result(task, *stored[-1]))
            else:
                places.append(at)
        waiting, clock = map(tasks.__getitem__, places), _SharedClock()

        async def work() -> None:
            nonlocal stopped
            while not stopped and (task := next(waiting, None)):
                with clock.shared() as now:
                    result = await self._play_one(task, now)
                stopped |= enough(result)
                bar.update()
                await asyncio.sleep(0)  # A policy that never waits would shut out Ctrl-C.

        with progress(label, unit="tasks", total=len(tasks), done=len(tasks) - len(places)) as bar:
            await together(self.concurrency, work)
            bar.total = bar.n

    async def _play_one(self, task: Task, clock: Callable[[], float]) -> Result:
        for _ in range(OUTAGE_ATTEMPTS):
            policy, environment = self.policy_for(task), self.new_environment()
            trajectory = await run_episode(
                task,
                policy,
                environment,
                max_steps=self.max_steps,
                attempt=self.attempt,
                clock=clock,
            )
            raw = trajectory
            if self.revise and raw.stop_reason != "outage":
                trajectory = await self.revise(task, raw)
            if trajectory.stop_reason != "outage":
                verdict = verdict_on(task, trajectory)
                source = (raw, verdict_on(task, raw)) if raw.id != trajectory.id else None
                self.store.add(self.name, trajectory, verdict, source)
                return Result(task, trajectory, verdict)
        return Result(task, trajectory, None)  # Not stored, so that the next run tries again.


def verdict_on(task: Task, trajectory: Trajectory) -> Verdict | None:
    return check_outcome(task.check, trajectory.outcome) if task.check else None


def passes(task: Task, trajectory: Trajectory) -> bool:
    verdict = verdict_on(task, trajectory)
    return verdict is not None and verdict.passed
