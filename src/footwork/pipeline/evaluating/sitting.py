"""Playing an exam's tasks with one policy. Episodes that are stored are not played again."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from footwork.core.protocols import Environment, Policy
from footwork.core.records import Task, digest
from footwork.envs.research.environment import ResearchEnvironment
from footwork.envs.research.site import needs_reader, open_site
from footwork.formats.benchmarks import VERIFIED
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.changes import begin
from footwork.pipeline.evaluating.candidates import Briefed, Candidate, Player
from footwork.pipeline.student import Manifest
from footwork.pipeline.teaching import Teaching
from footwork.rollout.episodes import Result, Run
from footwork.store.workspace import Workspace


class Sitting(NamedTuple):
    """One run for each attempt, and their results in that order."""

    label: str
    runs: list[str]
    results: list[Result]


class Hall(NamedTuple):
    """The conditions that all policies are tested under. `teaching` is for a summarising visit."""

    workspace: Workspace
    manifest: Manifest
    tasks: Sequence[Task]
    teaching: Teaching | None = None
    attempts: int = 1
    explains_answers: bool = False  # Whether a benchmark's answer format is added to its tasks.

    def sit(self, name: str, candidate: Candidate) -> Sitting:
        play = self._research if self.manifest.skill == "research" else self._operate
        played = [run_blocking(play(name, candidate, n)) for n in range(self.attempts)]
        results = [result for _, each in played for result in each]
        return Sitting(candidate.label, [run for run, _ in played], results)

    async def _research(
        self, name: str, candidate: Candidate, attempt: int
    ) -> tuple[str, list[Result]]:
        workspace, tools, teaching = self.workspace, self.manifest.tools, self.teaching
        reads = needs_reader(workspace, tools)
        async with (
            teaching.open() if teaching and reads else nullcontext() as teacher,
            open_site(workspace, tools, teacher.reader if teacher else None) as site,
            candidate.open(attempt, teacher.ledger if teacher else None) as player,
        ):
            environments = partial(ResearchEnvironment, site)
            run = self._run(candidate, attempt, site.fingerprint(), player, environments)
            self._begin(name, run)
            return run.name, await run.play(self.tasks, f"Testing {name}")

    async def _operate(
        self, name: str, candidate: Candidate, attempt: int
    ) -> tuple[str, list[Result]]:
        from footwork.pipeline.evaluating.venues import venues_for

        settings = self.manifest.settings_for(self.workspace.settings)
        window = self.manifest.view, settings.browser.shuffle_ids, candidate.sees
        venues = venues_for(self.workspace, settings, self.tasks, sees=candidate.sees)
        results = []
        async with candidate.open(attempt, None) as player:

            def policy_for(task: Task) -> Policy:
                return Briefed(player.policy_for(task), self._instruction(task), candidate.sees)

            for venue in venues:
                seats = Player(policy_for, venue.at_once)
                run = self._run(candidate, attempt, window, seats, venue.new_environment)
                self._begin(name, run)
                async with venue.browser:
                    results += await run.play(venue.tasks, f"Testing {name}")
        return run.name, results

    def _begin(self, name: str, run: Run) -> None:
        if not run.attempt:
            begin(self.workspace, f"Testing {name}", run.name)

    def _instruction(self, task: Task) -> str:
        if self.explains_answers and task.method == VERIFIED:
            return self.workspace.prompts.render("verified_answer", task=task.instruction)
        return task.instruction

    def _run(
        self,
        candidate: Candidate,
        attempt: int,
        world: object,
        player: Player,
        new_environment: Callable[[], Environment],
    ) -> Run:
        steps = self.manifest.agent.max_steps
        return Run(
            digest(candidate.identity, world, steps, attempt),
            self.workspace.trajectories,
            player.policy_for,
            new_environment,
            steps,
            player.at_once,
            attempt=attempt,
        )
