"""Sharing a time budget among demonstrating, training and testing."""

import time

from footwork.core.errors import SettingsError
from footwork.rollout.episodes import Result
from footwork.synth.demonstrations import training_tokens

_TESTS_A_MINUTE = 6
_CONTROL_TESTS_A_MINUTE = 2
_MIN_TESTS = 10
_MIN_LESSONS = 8
_MIN_TRAINING_SHARE = 0.25  # Even where crawling and testing leave less.
# A test episode costs about as much as training on this many tokens, tools aside.
_EPISODE_TOKENS = 450
_CONTROL_TOKENS = 1500
_LOADING_SECONDS = 15


def check_minutes(minutes: float) -> float:
    if not 0 < minutes < float("inf"):
        raise SettingsError(f"--minutes is {minutes}; give a number above 0.")
    return minutes


def check_count(option: str, count: int | None) -> None:
    if count is not None and count < 1:
        raise SettingsError(f"{option} is {count}; give a number above 0.")


def tests_for(minutes: float) -> int:
    """How many held-out questions a run of this length can afford."""
    return max(_MIN_TESTS, int(minutes * _TESTS_A_MINUTE))


def control_tests_for(minutes: float) -> int:
    """The reader is slower than a student, and its time would be taken from training."""
    return max(_MIN_TESTS, int(minutes * _CONTROL_TESTS_A_MINUTE))


class Budget:
    """The time left, and what the later stages will need of it."""

    def __init__(self, minutes: float, spent: float = 0) -> None:
        self._seconds = minutes * 60
        self._started = time.monotonic() - spent

    @property
    def spent(self) -> float:
        return time.monotonic() - self._started

    def for_training(self, reserved: float) -> float:
        left = self._seconds - self.spent - reserved - _LOADING_SECONDS
        return max(left, _MIN_TRAINING_SHARE * self._seconds)


class Sizer:
    """Says when there are as many demonstrations as there will be time to train on."""

    def __init__(
        self, budget: Budget, tokens_per_second: float, tests: int, control_tests: int
    ) -> None:
        self._budget = budget
        self._speed = tokens_per_second
        self._tests, self._control_tests = tests, control_tests
        self._tried = self._kept = self._tokens = 0
        self._tool_seconds = 0.0

    def enough(self, result: Result) -> bool:
        self._tried += 1
        self._tool_seconds += result.trajectory.seconds
        if result.passed:
            self._kept += 1
            self._tokens += training_tokens(result.trajectory)
        reserved = self.testing_seconds() + self._control_tests * self._seconds(_CONTROL_TOKENS)
        fills_the_time = self._tokens / self._speed >= self._budget.for_training(reserved)
        return self._kept >= _MIN_LESSONS and fills_the_time

    def testing_seconds(self) -> float:
        """What testing the trained student will take."""
        return self._tests * self._seconds(_EPISODE_TOKENS)

    def _seconds(self, tokens: int) -> float:
        return tokens / self._speed + self._tool_seconds / (self._tried or 1)


def seconds_in(minutes: float | None) -> float | None:
    return None if minutes is None else 60 * check_minutes(minutes)
