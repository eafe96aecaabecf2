"""Groups of episodes on one task, sampled until enough of them have mixed results."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from footwork.core.concurrency import OUTAGE_ATTEMPTS
from footwork.core.errors import OutageError
from footwork.core.loop import run_episode
from footwork.core.protocols import Environment
from footwork.core.records import Task, Trajectory
from footwork.models.policy import RecordingPolicy
from footwork.models.renderer import TokenSequence
from footwork.rollout.episodes import passes

_IDLE_SECONDS = 5.0  # With no turn sampled for so long, another group starts.


class Rollout(NamedTuple):
    trajectory: Trajectory
    passed: bool
    sequences: list[TokenSequence]


class Group(NamedTuple):
    """An episode that met only outages is left out."""

    task: Task
    rollouts: list[Rollout]

    @property
    def is_mixed(self) -> bool:
        return len({rollout.passed for rollout in self.rollouts}) == 2


async def passes_check(task: Task, trajectory: Trajectory) -> bool:
    return passes(task, trajectory)


@dataclass(frozen=True)
class World:
    """Where episodes are played, how many at once, and what decides them."""

    new_environment: Callable[[], Environment]
    at_once: int
    passes: Callable[[Task, Trajectory], Awaitable[bool]] = passes_check


class GroupSampler:
    """Every episode goes at its own pace. `policy_for` takes a task and an episode's number."""

    def __init__(
        self, world: World, policy_for: Callable[[Task, int], RecordingPolicy], max_steps: int
    ) -> None:
        self._world = world
        self._policy_for = policy_for
        self._max_steps = max_steps
        self._room = asyncio.Semaphore(world.at_once)
        self._policies: list[RecordingPolicy] = []

    async def sample(self, tasks: Sequence[Task], size: int, wanted: int) -> list[Group]:
        """The groups that ended before `wanted` were mixed or the tasks ran out, in their order.

        No more groups run than are still needed, so that short episodes are not favoured. But
        while all of those wait on slow pages, others start and may take their place.
        """
        started: list[asyncio.Task[Group]] = []
        spare = 0
        try:
            while True:
                ended = [group.result() for group in started if group.done()]
                running = [group for group in started if not group.done()]
                needed = wanted - sum(group.is_mixed for group in ended)
                more = tasks[len(started) :][: max(0, needed + spare - len(running))]
                if needed <= 0 or not (running or more):
                    return ended
                new = [asyncio.create_task(self._group(task, size)) for task in more]
                started += new
                if await self._is_held_up(running + new) and len(started) < len(tasks):
                    spare += 1
                    for _ in range(min(size, self._world.at_once)):
                        self._room.release()
        finally:
            for group in started:
                group.cancel()
            await asyncio.gather(*started, return_exceptions=True)

    async def _is_held_up(self, running: list[asyncio.Task[Group]]) -> bool:
        """Wait a while for a group to end, and say whether the model had nothing to do."""
        before = self._sampled()
        ended, _ = await asyncio.wait(running, timeout=_IDLE_SECONDS, return_when="FIRST_COMPLETED")
        busy = self._sampled() > before or any(policy.is_sampling for policy in self._policies)
        return not (ended or busy)

    def _sampled(self) -> int:
        return sum(len(each.supervised) for policy in self._policies for each in policy.sequences)

    async def _group(self, task: Task, size: int) -> Group:
        episodes = [asyncio.create_task(self._episode(task, number)) for number in range(size)]
        try:
            return Group(task, [rollout for rollout in await asyncio.gather(*episodes) if rollout])
        finally:
            for episode in episodes:
                episode.cancel()
            await asyncio.gather(*episodes, return_exceptions=True)

    async def _episode(self, task: Task, number: int) -> Rollout | None:
        for _ in range(OUTAGE_ATTEMPTS):
            async with self._room:
                self._policies.append(policy := self._policy_for(task, number))
                environment = self._world.new_environment()
                trajectory = await run_episode(
                    task, policy, environment, max_steps=self._max_steps, attempt=number
                )
            if trajectory.stop_reason != "outage":
                with suppress(OutageError):
                    passed = await self._world.passes(task, trajectory)
                    return Rollout(trajectory, passed, policy.sequences)
        return None
