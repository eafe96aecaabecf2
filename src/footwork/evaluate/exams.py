"""An exam is a set of tasks; its result sets a model's score beside the controls'."""

from collections.abc import Mapping, Sequence

from footwork.core.records import Record, Skill, Task
from footwork.evaluate.overlap import Overlap
from footwork.evaluate.panel import Panel
from footwork.evaluate.retrieval import RetrievalPolicy, together
from footwork.evaluate.scores import Difference, Score, paired_difference, score
from footwork.evaluate.tables import breakdown_tables, finding, other_scores, points, scores_table
from footwork.rollout.episodes import Result


class Exam(Record):
    """Synthetic tasks and the user's own are never mixed in one."""

    name: str
    synthetic: bool
    tasks: tuple[Task, ...]
    notes: tuple[str, ...] = ()
    benchmark: str = ""  # The published one that it is.


class ExamResult(Record):
    """`tasks`, `success` and `interval` are those of the model under test."""

    exam: str
    synthetic: bool
    benchmark: str = ""
    name: str = ""  # That the model's evaluation is stored under.
    skill: Skill = "research"
    tasks: int
    success: float | None
    interval: tuple[float, float] | None
    model: Score
    controls: dict[str, Score]
    gains: dict[str, Difference]  # The model's success less each control's, task by task.
    together: Score | None = None  # What `ask` gives from retrieval and the model.
    added: Difference | None = None  # That, less retrieval alone.
    judges: Panel | None = None
    overlap: Overlap | None = None
    notes: tuple[str, ...] = ()  # How it was marked, and what was left out.

    @property
    def noun(self) -> str:
        return "tasks" if self.skill == "operate" else "questions"

    @property
    def scores(self) -> dict[str, Score]:
        both = {"together": self.together} if self.together else {}
        return {"model": self.model, **both, **self.controls}

    def findings(self) -> list[str]:
        lines = [finding(name, gain) for name, gain in self.gains.items()]
        if self.added:
            lines.append(f"- Together with retrieval, it adds {points(self.added)}.")
        return lines

    def remarks(self) -> list[str]:
        remarks = list(self.notes)
        if lost := [f"{name} {s.excluded}" for name, s in self.scores.items() if s.excluded]:
            remarks.append(f"Left out because of outages: {', '.join(lost)}.")
        if (fewest := min(score.tasks for score in self.scores.values())) < self.tasks:
            remarks.append(
                f"Points are on the {fewest} {self.noun} that the controls took. "
                "`footwork eval` sets them all."
            )
        if self.synthetic:
            remarks.append(
                f"One generator wrote these {self.noun} and the lessons, so expect real ones "
                "to score lower. Measure that with `footwork eval FILE`."
            )
        return remarks

    def describe(self) -> str:
        origin = self.benchmark or f"{'Generated' if self.synthetic else 'Your'} {self.noun}"
        parts = [
            f"## {origin}: {self.exam} ({self.tasks})",
            scores_table(self.scores),
            *breakdown_tables(self.scores),
            "\n".join([*other_scores(self.model), *self.findings()]),
            *(part.describe() for part in (self.judges, self.overlap) if part),
            *self.remarks(),
        ]
        if self.name:
            parts.append(f"Stored as `{self.name}`, for `footwork compare` and `footwork rescore`.")
        return "\n\n".join(filter(None, parts))


def mark(
    exam: Exam, model: Sequence[Result], controls: Mapping[str, Sequence[Result]]
) -> ExamResult:
    """Score the episodes that belong to this exam."""
    ids = {task.id for task in exam.tasks}

    def taken(results: Sequence[Result]) -> list[Result]:
        return [result for result in results if result.task.id in ids]

    own = score(taken(model))
    read = taken(controls.get(RetrievalPolicy.name, ()))
    both = together(taken(model), read)
    return ExamResult(
        exam=exam.name,
        notes=exam.notes,
        synthetic=exam.synthetic,
        benchmark=exam.benchmark,
        skill=next((task.skill for task in exam.tasks), "research"),
        tasks=own.tasks,
        success=own.success,
        interval=own.interval,
        model=own,
        together=score(both) if both else None,
        added=paired_difference(both, read) if both else None,
        controls={name: score(taken(results)) for name, results in controls.items()},
        gains={
            name: paired_difference(taken(model), taken(results))
            for name, results in controls.items()
        },
    )
