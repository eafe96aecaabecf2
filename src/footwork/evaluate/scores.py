"""Success rates and paired differences."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from footwork.core.records import Record, StopReason, Task, Trajectory, Verdict
from footwork.evaluate.intervals import bootstrap, by_cluster, effective_size, t_over_z, wilson

Result = tuple[Task, Trajectory, Verdict | None]  # No verdict: an outage, which is excluded.

type Tally = tuple[int, int]  # Passed, and out of how many.

MAX_EXCLUDED_SHARE = 0.05
_CAUSES = {
    "gave_up": "gave up",
    "malformed": "malformed turn",
    "step_limit": "step limit",
    "overflow": "full context",
}


class Attempts(Record):
    """As WebDancer counts them."""

    k: int
    pass_at_1: float  # The first attempt was right.
    pass_at_k: float  # Any was.
    cons_at_k: float  # The mean share that were, and not a majority's vote.


class Score(Record):
    """How a policy did. Episodes that met an outage are `excluded` from every rate."""

    tasks: int
    episodes: int
    passed: int
    excluded: int
    success: float | None  # None with no tasks, or too many excluded.
    interval: tuple[float, float] | None
    strict: float | None  # The success without a benchmark's known faults.
    attempts: Attempts | None  # With more than one.
    by_kind: dict[str, Tally]
    by_site: dict[str, Tally]
    by_difficulty: dict[str, Tally]
    multi_step: Tally
    failures: dict[str, int]  # By cause.
    mean_steps: float
    mean_seconds: float
    cost_usd: float
    stop_reasons: dict[StopReason, int]


class Difference(Record):
    """One success rate less another, on the tasks for which both have a verdict."""

    tasks: int
    mean: float | None  # None with no such tasks, or too many excluded.
    interval: tuple[float, float] | None


def score(results: Sequence[Result]) -> Score:
    """Sum up the episodes of one policy. A task's attempts come in their order."""
    judged = [(task, run, verdict) for task, run, verdict in results if verdict is not None]
    marks = [(task, verdict.passed) for task, _, verdict in judged]
    runs = [run for _, run, _ in judged]
    passed, scorable = sum(mark for _, mark in marks), _scorable(len(marks), len(results))
    strict = [verdict.strict for _, _, verdict in judged if verdict.strict is not None]
    causes = Counter(cause_of(run, verdict) for _, run, verdict in judged if not verdict.passed)
    return Score(
        tasks=len({task.id for task, _, _ in results}),
        episodes=len(results),
        passed=passed,
        excluded=len(results) - len(marks),
        success=passed / len(marks) if scorable else None,
        interval=wilson(passed / len(marks), effective_size(marks)) if scorable else None,
        strict=fmean(strict) if strict and scorable else None,
        attempts=_attempts(results) if scorable else None,
        by_kind=_tallies(marks, lambda task: task.kind),
        by_site=_tallies(marks, lambda task: task.site),
        by_difficulty=_tallies(marks, lambda task: task.difficulty),
        multi_step=_tallies(marks, lambda task: "many" * (len(task.hops) > 1)).get("many", (0, 0)),
        failures=dict(causes.most_common()),
        mean_steps=fmean([len(run.steps) for run in runs] or [0]),
        mean_seconds=fmean([run.seconds for run in runs] or [0]),
        cost_usd=sum(run.usage.cost_usd for _, run, _ in results),
        stop_reasons=dict(Counter(run.stop_reason for _, run, _ in results).most_common()),
    )


def cause_of(run: Trajectory, verdict: Verdict) -> str:
    """Why an episode failed."""
    return _CAUSES.get(run.stop_reason) or verdict.cause or "wrong answer"


def paired_difference(a: Sequence[Result], b: Sequence[Result], *, seed: int = 0) -> Difference:
    """How much better `a` did than `b`. Several attempts at a task are averaged."""
    ours, theirs = _rates(a), _rates(b)
    shared = {task.id: task for task, _, _ in a}
    shared = {task.id: task for task, _, _ in b if task.id in shared}
    gaps = [
        (task, ours[task_id] - theirs[task_id])
        for task_id, task in shared.items()
        if task_id in ours and task_id in theirs
    ]
    if not _scorable(len(gaps), len(shared)):
        return Difference(tasks=len(gaps), mean=None, interval=None)
    mean = fmean(gap for _, gap in gaps)
    clusters = by_cluster(gaps)
    low, high = bootstrap(clusters, random.Random(seed))
    # A bootstrap over few clusters is too sure of itself.
    freedom = max(1, len(clusters) - 1)
    widening = t_over_z(freedom) * math.sqrt(1 + 4 / freedom)
    low, high = mean - widening * max(0, mean - low), mean + widening * max(0, high - mean)
    return Difference(tasks=len(gaps), mean=mean, interval=(max(-1, low), min(1, high)))


def _scorable(kept: int, total: int) -> bool:
    return kept > 0 and (total - kept) / total <= MAX_EXCLUDED_SHARE


def _tallies(marks: Sequence[tuple[Task, bool]], label: Callable[[Task], str]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for task, mark in marks:
        groups[label(task)].append(mark)
    return {name: (sum(groups[name]), len(groups[name])) for name in sorted(groups) if name}


def _attempts(results: Sequence[Result]) -> Attempts | None:
    marks = _by_task(results).values()
    if (k := max(map(len, marks))) == 1:
        return None
    return Attempts(
        k=k,
        pass_at_1=fmean(each[0] for each in marks),
        pass_at_k=fmean(map(any, marks)),
        cons_at_k=fmean(map(fmean, marks)),
    )


def _by_task(results: Sequence[Result]) -> dict[str, list[bool]]:
    marks = defaultdict(list)
    for task, _, verdict in results:
        if verdict is not None:
            marks[task.id].append(verdict.passed)
    return marks


def _rates(results: Sequence[Result]) -> dict[str, float]:
    return {task_id: fmean(attempts) for task_id, attempts in _by_task(results).items()}
