"""95% intervals that treat a cluster of tasks as one sample."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean, quantiles

from footwork.core.records import Task

_Z = NormalDist().inv_cdf(0.975)
_DRAWS = 2000


def by_cluster(values: Iterable[tuple[Task, float]]) -> list[tuple[float, int]]:
    """The sum and the number of the values in each cluster."""
    members = defaultdict(list)
    for task, value in values:
        members[task.cluster or task.id].append(value)
    return [(math.fsum(cluster), len(cluster)) for cluster in members.values()]


def effective_size(marks: Sequence[tuple[Task, bool]]) -> float:
    """How many independent tasks would give a rate as variable as these do."""
    clusters = by_cluster(marks)
    size, rate = len(marks), fmean(mark for _, mark in marks)
    # The size if the tasks of a cluster always agree, which 0% or 100% cannot rule out.
    least = size**2 / sum(count**2 for _, count in clusters)
    if len(clusters) == 1 or rate in (0, 1):
        return least
    freedom = len(clusters) - 1
    spread = sum((passed - rate * count) ** 2 for passed, count in clusters)
    design_effect = spread * len(clusters) / freedom / (size * rate * (1 - rate))
    # Few clusters estimate that effect badly, so widen as Student's t does (Korn and Graubard).
    return max(least, size / max(design_effect, 1) / t_over_z(freedom) ** 2)


def t_over_z(freedom: int) -> float:
    return 1 + (_Z**2 + 1) / (4 * freedom) + (5 * _Z**4 + 16 * _Z**2 + 3) / (96 * freedom**2)


def wilson(rate: float, size: float) -> tuple[float, float]:
    pull = _Z**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def bootstrap(clusters: list[tuple[float, int]], rng: random.Random) -> tuple[float, float]:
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
