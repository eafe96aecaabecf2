"""The training loop: schedule, time budget, checkpoints and the choice of weights by dev loss.

It knows nothing of what is learnt; an `Objective` supplies the data and the loss.
"""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from footwork.core.progress import progress
from footwork.models.memory import trim_heap
from footwork.train.curves import Curves
from footwork.train.learner import Learner
from footwork.train.saving import Checkpoint

_WARM_UP = 0.05  # Of the run.
_LOOK_SPEEDUP = 2.5  # How much faster tokens are scored than trained on.
_MAX_LOOK_SHARE = 0.1  # Of the time budget.
_STEPS_BETWEEN_RELEASES = 10
_CHECKPOINT_SECONDS = 60.0
_MAX_CHECKPOINT_SHARE = 0.05  # Of the time; on a slow disk they are further apart.
_SAVED_BYTES_PER_SECOND = 100e6  # A cautious guess, to leave time for saving the model.


@dataclass(frozen=True)
class StepResult:
    loss: float
    trajectories: int
    tokens: int
    figures: dict[str, float] = field(default_factory=dict)  # To plot beside the loss.


class Objective(Protocol):
    """What a run learns. A step's data depends on its number alone, so a run can resume."""

    @property
    def steps(self) -> int:
        """The most steps to take."""

    @property
    def dev_tokens(self) -> int:
        """How many tokens `dev_loss` reads; 0 if there is no dev data."""

    def backward(self, step: int) -> StepResult | None:
        """Add the gradients of a step's loss to the model. None ends the run."""

    def dev_loss(self) -> float: ...


def rate_share(reached: float) -> float:
    """The share of the peak learning rate: up in a line, then down in a line to 0."""
    return min(reached / _WARM_UP, (1 - reached) / (1 - _WARM_UP))


class Schedule(NamedTuple):
    """By progress: the share of the peak learning rate, and when dev is measured before the end."""

    rate: Callable[[float], float] = rate_share
    looks: tuple[float, ...] = (0.8,)


DECAYING = Schedule()


@dataclass
class Run:
    """How far a run has come."""

    figures: list[dict[str, float]] = field(default_factory=list)  # For each step, with its loss.
    trajectories: int = 0
    tokens: int = 0
    progress: float = 0.0  # From 0 to 1, by steps or by time, whichever is further.
    seconds: float = 0.0
    dev_losses: dict[int, float] = field(default_factory=dict)  # By the steps taken.
    looks_passed: int = 0
    look_seconds: float = 0.0

    @property
    def steps(self) -> int:
        return len(self.figures)

    @property
    def best_step(self) -> int:
        """That of the weights which are kept. Of equals, the earliest."""
        return min(self.dev_losses, key=self.dev_losses.__getitem__, default=self.steps)

    @property
    def dev_loss(self) -> float | None:
        return self.dev_losses.get(self.best_step)


class Trainer:
    """Runs an objective to the end of its steps or of `seconds`, as counted by `clock`."""

    def __init__(
        self,
        learner: Learner,
        objective: Objective,
        checkpoint: Checkpoint,
        *,
        clock: Callable[[], float],
        seconds: float | None = None,
        schedule: Schedule = DECAYING,
    ) -> None:
        self._learner = learner
        self._team = learner.team
        self._objective = objective
        self._checkpoint = checkpoint
        self._clock = clock
        self._budget = seconds
        self._schedule = schedule
        self._run = Run()
        self._best: list[Tensor] | None = None
        if state := checkpoint.load():
            learner.load_state(state["learner"])
            self._run, self._best = Run(**state["run"]), state["best"]
        self._curves = Curves(checkpoint.curves if self._team.leads else None)
        self._earlier_seconds = self._run.seconds
        self._next_checkpoint = self.elapsed() + _CHECKPOINT_SECONDS
        self._seconds_per_token = 0.0
        self._save_seconds: float = learner.model.get_memory_footprint() / _SAVED_BYTES_PER_SECOND

    def elapsed(self) -> float:
        """Seconds spent, those before a resume included. All processes go by the leader's."""
        return self._team.agree(self._earlier_seconds + self._clock())

    def fit(self) -> Run:
        """Train, and leave the model with the weights that did best on dev."""
        run = self._run
        bar = progress("Training", unit="percent", total=100, done=int(100 * run.progress))
        with bar, self._curves.from_step(run.steps), _deferred_interrupt() as interrupted:
            self._look_if_due()
            while run.progress < 1 and not self._team.agree(interrupted.is_set()):
                self._step()
                self._look_if_due()
                figures = {name: f"{x:.3f}" for f in run.figures[-1:] for name, x in f.items()}
                bar.set_postfix(figures, step=run.steps, refresh=False)
                bar.update(int(100 * run.progress) - bar.n)
                if run.progress < 1 and self.elapsed() >= self._next_checkpoint:
                    self._save()
            if self._team.agree(interrupted.is_set()):
                self._save()
                raise KeyboardInterrupt
            if run.steps not in run.dev_losses and self._look_seconds():
                self._look()
        if self._best is not None and run.best_step != run.steps:
            self._learner.restore(self._best)
        return run

    def _step(self) -> None:
        run, started = self._run, self.elapsed()
        if (result := self._objective.backward(run.steps)) is None:
            run.progress = 1.0
            return
        run.figures.append({"loss": result.loss, **result.figures})
        run.trajectories += result.trajectories
        run.tokens += result.tokens
        self._curves.add(run.steps, run.figures[-1])
        took = self.elapsed() - started
        pace = took / result.tokens
        self._seconds_per_token = 0.7 * (self._seconds_per_token or pace) + 0.3 * pace
        reached = max(run.steps / self._objective.steps, self._progress_by_time(took))
        self._learner.update(self._schedule.rate((run.progress + reached) / 2))
        run.progress = reached
        if run.steps % _STEPS_BETWEEN_RELEASES == 0:
            trim_heap()  # Passes of many sizes fragment the heap.

    def _progress_by_time(self, step_seconds: float) -> float:
        """The step just taken uses up its share of the time that was left for training."""
        if self._budget is None:
            return self._run.progress
        looks = len(self._schedule.looks) - self._run.looks_passed + 1
        left = self._budget - self.elapsed() - looks * self._look_seconds() - self._save_seconds
        if left < 1.25 * step_seconds:
            return 1.0
        return self._run.progress + (1 - self._run.progress) * step_seconds / (step_seconds + left)

    def _look_seconds(self) -> float:
        """What measuring dev loss would take; 0 if there is no dev data or no time for it."""
        if self._run.dev_losses or not self._objective.dev_tokens:
            return self._run.look_seconds
        seconds = self._objective.dev_tokens * self._seconds_per_token / _LOOK_SPEEDUP
        too_long = self._budget is not None and seconds > _MAX_LOOK_SHARE * self._budget
        return 0.0 if too_long else max(seconds, 1e-6)

    def _look_if_due(self) -> None:
        run = self._run
        passed = sum(run.progress >= look for look in self._schedule.looks)
        if passed > run.looks_passed and run.progress < 1 and self._look_seconds():
            run.looks_passed = passed
            self._look()
            if run.best_step == run.steps:
                self._best = self._learner.snapshot()

    def _look(self) -> None:
        run, started = self._run, self.elapsed()
        self._learner.model.eval()
        with torch.no_grad():
            run.dev_losses[run.steps] = self._objective.dev_loss()
        self._learner.model.train()
        run.look_seconds = max(self.elapsed() - started, 1e-6)
        self._curves.add(run.steps, {"dev loss": run.dev_losses[run.steps]})

    def _save(self) -> None:
        self._run.seconds = self.elapsed()
        state = {"learner": self._learner.state(), "run": asdict(self._run), "best": self._best}
        if self._team.leads:
            self._checkpoint.save(state)
        took = self.elapsed() - self._run.seconds
        pause = max(_CHECKPOINT_SECONDS, took / _MAX_CHECKPOINT_SHARE)
        self._next_checkpoint = self.elapsed() + pause
        if self._budget is not None and self._next_checkpoint > self._budget - pause / 2:
            self._next_checkpoint = float("inf")  # So near the end, it could overrun the budget.


def stopwatch() -> Callable[[], float]:
    """A clock that starts now."""
    started = time.monotonic()
    return lambda: time.monotonic() - started


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, so that a step is never half applied."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    previous = signal.getsignal(signal.SIGINT)

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, previous)

    signal.signal(signal.SIGINT, defer)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, previous)
