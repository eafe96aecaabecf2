"""Success rates and differences, with 95% intervals that treat a cluster as one sample."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import NormalDist, fmean, quantiles

from footwork.core.records import Record, StopReason, Task, Trajectory, Verdict

Result = tuple[Task, Trajectory, Verdict | None]  # No verdict: an outage, which is excluded.

type Tally = tuple[int, int]  # Passed, and out of how many.

MAX_EXCLUDED_SHARE = 0.05
_CAUSES = {
    "gave_up": "gave up",
    "malformed": "malformed turn",
    "step_limit": "step limit",
    "overflow": "full context",
}

_Z = NormalDist().inv_cdf(0.975)
_DRAWS = 2000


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
        interval=_wilson(passed / len(marks), _effective_size(marks)) if scorable else None,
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
    clusters = _clusters(gaps)
    low, high = _bootstrap(clusters, random.Random(seed))
    # A bootstrap over few clusters is too sure of itself.
    freedom = max(1, len(clusters) - 1)
    widening = _t_over_z(freedom) * math.sqrt(1 + 4 / freedom)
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


def _clusters(values: Iterable[tuple[Task, float]]) -> list[tuple[float, int]]:
    """The sum and the number of the values in each cluster."""
    members = defaultdict(list)
    for task, value in values:
        members[task.cluster or task.id].append(value)
    return [(math.fsum(cluster), len(cluster)) for cluster in members.values()]


def _effective_size(marks: Sequence[tuple[Task, bool]]) -> float:
    """How many independent tasks would give a rate as variable as these do."""
    clusters = _clusters(marks)
    size, rate = len(marks), fmean(mark for _, mark in marks)
    # The size if the tasks of a cluster always agree, which 0% or 100% cannot rule out.
    least = size**2 / sum(count**2 for _, count in clusters)
    if len(clusters) == 1 or rate in (0, 1):
        return least
    freedom = len(clusters) - 1
    spread = sum((passed - rate * count) ** 2 for passed, count in clusters)
    design_effect = spread * len(clusters) / freedom / (size * rate * (1 - rate))
    # Few clusters estimate that effect badly, so widen as Student's t does (Korn and Graubard).
    return max(least, size / max(design_effect, 1) / _t_over_z(freedom) ** 2)


def _t_over_z(freedom: int) -> float:
    return 1 + (_Z**2 + 1) / (4 * freedom) + (5 * _Z**4 + 16 * _Z**2 + 3) / (96 * freedom**2)


def _wilson(rate: float, size: float) -> tuple[float, float]:
    pull = _Z**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def _bootstrap(clusters: list[tuple[float, int]], rng: random.Random) -> tuple[float, float]:
    """A Bayesian bootstrap over clusters, in which equal clusters share one weight.

    Part of a cluster that is all won and part of one that is all lost are added, so that a few
    tasks which agree do not give an interval of no width. The parts shrink as clusters grow many.
    """
    typical, part = fmean(count for _, count in clusters), min(0.5, 1 / len(clusters))
    groups: list[tuple[tuple[float, float], float]] = [*sorted(Counter(clusters).items())]
    groups += [((typical, typical), part), ((-typical, typical), part)]
    means = []
    for _ in range(_DRAWS):
        total = size = 0.0
        for (gap, count), copies in groups:
            weight = rng.gammavariate(copies, 1)
            total, size = total + weight * gap, size + weight * count
        means.append(total / size)
    cuts = quantiles(means, n=40)
    return cuts[0], cuts[-1]
