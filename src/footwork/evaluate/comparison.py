"""Several policies on the same tasks, and whether their differences are real."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from pydantic import Field

from footwork.core.errors import SettingsError
from footwork.core.records import Record
from footwork.evaluate.scores import Difference, Result, Score, paired_difference, score
from footwork.evaluate.tables import breakdown_tables, points, scores_table, table


class Comparison(Record):
    """Each difference is a policy's success less the first one's."""

    title: str
    tasks: int
    scores: dict[str, Score]
    differences: dict[str, Difference]
    by_judge: dict[str, dict[str, float]]  # Each policy's success, if that judge were alone.
    lessons: dict[str, int] = Field(default_factory=dict)  # What each arm was trained on.
    notes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()

    @property
    def depends_on_judge(self) -> bool:
        """Whether one judge puts a policy above another, and a second judge below it."""
        above = {
            (one, other)
            for successes in self.by_judge.values()
            for one, other in permutations(successes, 2)
            if successes[one] > successes[other]
        }
        return any((other, one) in above for one, other in above)

    def describe(self) -> str:
        first = next(iter(self.scores))
        parts = [
            f"## {self.title} ({self.tasks} tasks)",
            scores_table(self.scores),
            "\n".join(_finding(name, first, gap) for name, gap in self.differences.items()),
            *breakdown_tables(self.scores),
        ]
        if self.by_judge:
            rows = [[j, *(f"{x:.0%}" for x in each.values())] for j, each in self.by_judge.items()]
            depends = "**The ranking depends on the judge.**"
            same = "No two judges rank these in opposite order."
            parts += [
                table(["judge", *self.scores], rows),
                depends if self.depends_on_judge else same,
            ]
        if self.lessons:
            counts = ", ".join(f"{name} {count}" for name, count in self.lessons.items())
            parts.append(f"Trajectories trained on: {counts}.")
        if len(self.differences) > 1:
            parts.append("Each interval stands alone: of 20 differences, one is real by chance.")
        parts += [*self.notes, *(f"Saved: {file}" for file in self.files)]
        return "\n\n".join(filter(None, parts))


def compare_results(
    title: str,
    results: Mapping[str, Sequence[Result]],
    by_judge: Mapping[str, Mapping[str, Sequence[Result]]] | None = None,
) -> Comparison:
    """On the tasks that all were set. `by_judge` has each judge's own version of `results`."""
    sets = [{task.id for task, _, _ in each} for each in results.values()]
    if not (shared := set.intersection(*sets)):
        raise SettingsError(
            f"{' and '.join(results)} share no task; evaluate them on the same file."
        )

    def on_shared(each: Sequence[Result]) -> list[Result]:
        return [result for result in each if result[0].id in shared]

    (_, first), *others = ((name, on_shared(each)) for name, each in results.items())
    judged = {
        judge: {name: score(on_shared(each)).success for name, each in own.items()}
        for judge, own in (by_judge or {}).items()
    }
    apart = len(set.union(*sets) - shared)
    return Comparison(
        title=title,
        tasks=len(shared),
        scores={name: score(on_shared(each)) for name, each in results.items()},
        differences={name: paired_difference(each, first) for name, each in others},
        by_judge={j: each for j, each in judged.items() if None not in each.values()},
        notes=(f"Left out, as not all were set them: {apart}.",) * bool(apart),
    )


def _finding(name: str, first: str, gap: Difference) -> str:
    low, high = gap.interval or (0, 0)
    standing = "better than" if low > 0 else "worse than" if high < 0 else "not clearly apart from"
    return f"- {name} is {standing} {first} ({points(gap)})."
