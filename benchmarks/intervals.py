"""How often the 95% intervals cover the truth, in simulation.

    python benchmarks/intervals.py [--trials 2000]

Clusters have one to nine tasks, and a success rate of their own that is drawn from a beta
distribution. In a pair, the second policy meets the same clusters, and often the same fate.
"""

import argparse
import random

from footwork.core.records import Outcome, Task, Trajectory, Verdict
from footwork.evaluate.scores import paired_difference, score

# The success rate, the number of clusters, and the correlation within one.
CASES = [(0.5, 30, 0.0), (0.2, 30, 0.3), (0.5, 30, 0.3), (0.85, 60, 0.1), (0.2, 190, 0.5)]
KEPT, GAINED = 0.9, 0.25  # The second policy's chance on a task that the first passed, or failed.
RUN = Trajectory(
    id="",
    task_id="",
    policy="",
    instruction="",
    steps=(),
    outcome=Outcome(),
    stop_reason="answered",
)
VERDICTS = {passed: Verdict(passed=passed) for passed in (False, True)}


def own_rate(rng, rate, correlation):
    weight = (1 - correlation) / correlation if correlation else 1e9
    return rng.betavariate(rate * weight, (1 - rate) * weight)


def exam(rng, tasks, rate, correlation):
    first, second = [], []
    for cluster in tasks:
        chance, gained = own_rate(rng, rate, correlation), own_rate(rng, GAINED, correlation)
        for task in cluster[: rng.randint(1, len(cluster))]:
            passed = rng.random() < chance
            first.append((task, RUN, VERDICTS[passed]))
            second.append((task, RUN, VERDICTS[rng.random() < (KEPT if passed else gained)]))
    return first, second


def coverage(rate, clusters, correlation, trials):
    rng, gap = random.Random(0), rate * KEPT + (1 - rate) * GAINED - rate
    tasks = [
        [Task(id=f"{c} {n}", instruction="", cluster=f"c{c}") for n in range(9)]
        for c in range(clusters)
    ]
    single = paired = 0
    for _ in range(trials):
        first, second = exam(rng, tasks, rate, correlation)
        low, high = score(first).interval
        single += low <= rate <= high
        low, high = paired_difference(second, first).interval
        paired += low <= gap <= high
    return single / trials, paired / trials


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    count = parser.parse_args().trials
    for case in CASES:
        figures = (
            "rate {}, {} clusters, correlation {}: {:.1%} for a score, {:.1%} for a difference"
        )
        print(figures.format(*case, *coverage(*case, count)), flush=True)
