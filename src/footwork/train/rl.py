"""Reinforcement learning: each step samples a batch of groups, and learns from it by DAPO."""

import random
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from footwork.core.errors import ModelError, OutageError
from footwork.core.records import Task
from footwork.core.settings.training import RlSettings
from footwork.rollout.groups import Group
from footwork.train import dapo
from footwork.train.job import Job, Training
from footwork.train.logprobs import Scorer
from footwork.train.loop import Schedule, StepResult
from footwork.train.playing import OpenWorld, Player, playing
from footwork.train.summary import RlSummary, curves_of

_GENTLENESS = 1 / 6  # Of the supervised learning rate.
_SCHEDULE = Schedule(rate=lambda _: 1.0, looks=(0.0, 0.35, 0.7))
_TRIES = 8  # The most groups that are sampled for each that a batch needs.
_MOST_DRIFT = 0.5  # Nats a token. Two kernels that run the same weights differ by far less.
_LEAST_PLAYED = 0.75  # Of the dev tasks. With more lost to outages, a score says little.
_KEEPS_FAILING = (
    "The site, the judge or rl.server keeps failing; when it is back, the same command resumes."
)


class RlObjective:
    """Dev loss is the share of the dev tasks that are not passed, decoded greedily."""

    def __init__(
        self,
        scorer: Scorer,
        player: Player,
        tasks: Sequence[Task],
        dev: Sequence[Task],
        settings: RlSettings,
    ) -> None:
        self._scorer = scorer
        self._player = player
        self._tasks = tasks
        self._dev = dev
        self._settings = settings
        self.steps = settings.steps
        self.dev_tokens = len(dev)  # The first look is before any step, so it is timed instead.
        self.notice = ""

    def backward(self, step: int) -> StepResult | None:
        settings, seed = self._settings, f"{self._player.job.seed} {step}"
        tasks = random.Random(seed).sample(self._tasks, len(self._tasks))
        groups = self._player.play(
            tasks[: _TRIES * settings.groups],
            size=settings.group_size,
            wanted=settings.groups,
            temperature=settings.temperature,
            seed=seed,
        )
        success, mixed = _success(groups), [group for group in groups if group.is_mixed]
        if not mixed:
            self.notice = _why_none_is_mixed(len(groups), success, step)
            return None
        updates, losses = min(settings.updates, len(mixed)), []
        for number in range(updates):
            if number:
                self._player.training.learner.update(1.0)  # The loop applies the last.
            loss, drift = dapo.backward(self._scorer, mixed[number::updates], settings)
            losses.append(loss)
            if settings.server and not number and drift > _MOST_DRIFT:
                raise ModelError(
                    f"rl.server does not sample from this model; serve {self._player.job.student} "
                    "with --logprobs-mode processed_logprobs."
                )
        rollouts = [rollout for group in groups for rollout in group.rollouts]
        trained = [each for group in mixed for r in group.rollouts for each in r.sequences]
        figures = {
            "reward": fmean(dapo.reward(rollout, settings) for rollout in rollouts),
            "success": success,
            "mixed groups": len(mixed) / len(groups),
        }
        tokens = sum(len(sequence.ids) for sequence in trained)
        return StepResult(fmean(losses), len(rollouts), tokens, figures)

    def dev_loss(self) -> float:
        groups = self._player.play(self._dev, size=1, wanted=len(self._dev), temperature=0, seed="")
        verdicts = [rollout.passed for group in groups for rollout in group.rollouts]
        if len(verdicts) < _LEAST_PLAYED * len(self._dev):
            raise OutageError(_KEEPS_FAILING)
        return 1 - sum(verdicts) / len(self._dev)


def train_rl(
    job: Job,
    settings: RlSettings,
    tasks: Sequence[Task],
    dev: Sequence[Task],
    world: OpenWorld,
    *,
    alone: bool = False,
) -> RlSummary:
    """The model is saved only if it beats its start on `dev`, or if there is no `dev`.

    With `alone`, only one of a team's processes opens the world.
    """
    rate = job.settings.model_copy(update={"learning_rate": settings.learning_rate})
    training = Training(job := replace(job, settings=rate))
    dev = random.Random(job.seed).sample(dev, min(len(dev), settings.dev_tasks))
    server = str(settings.server) if settings.server else None
    objectives: list[RlObjective] = []
    with playing(job, training, world, server, alone=alone) as player:

        def objective_for(scorer: Scorer) -> RlObjective:
            objectives.append(RlObjective(scorer, player, tasks, dev, settings))
            return objectives[0]

        run = training.fit(
            objective_for,
            [settings.model_dump(exclude={"server"}), job.agent, *tasks, "dev", *dev],
            longest=job.agent.context_tokens // 2,
            gentleness=_GENTLENESS,
            schedule=_SCHEDULE,
        )
    return RlSummary(
        student=job.student,
        steps=run.steps,
        episodes=run.trajectories,
        seconds=training.finish(save=run.best_step > 0),
        dev_tasks=len(dev),
        dev_success={step: 1 - loss for step, loss in run.dev_losses.items()},
        kept_step=run.best_step,
        notice=objectives[0].notice,
        curves=curves_of(run.figures),
    )


def _success(groups: Sequence[Group]) -> float:
    verdicts = [rollout.passed for group in groups for rollout in group.rollouts]
    if not verdicts:
        raise OutageError(_KEEPS_FAILING)
    return fmean(verdicts)


def _why_none_is_mixed(tried: int, success: float, step: int) -> str:
    opening = f"RL stopped, as none of {tried} tasks both passed and failed."
    if success >= 0.8:
        return f"{opening} They are too easy; write harder or more tasks, or skip RL."
    if success <= 0.2 and step:
        return (
            f"{opening} They are too hard now, though earlier steps had some success; lower "
            "rl.learning_rate or raise rl.groups."
        )
    if success <= 0.2:
        return f"{opening} They are too hard; run `footwork train sft` for longer first."
    return f"{opening} Each is too easy or too hard; raise rl.group_size or rl.temperature."
