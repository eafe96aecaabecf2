"""The stage that sets a model and its controls the same tasks, with the same tools."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from footwork.core.records import Trajectory
from footwork.evaluate.exams import Exam, ExamResult
from footwork.models.chat import CostCapError
from footwork.pipeline.answering import choose
from footwork.pipeline.data import demonstrated
from footwork.pipeline.evaluating import candidates, marking, stored
from footwork.pipeline.evaluating.candidates import Candidate
from footwork.pipeline.evaluating.marking import Marked, mark_alike
from footwork.pipeline.evaluating.sitting import Hall, Sitting
from footwork.pipeline.state import read_state
from footwork.pipeline.student import Student
from footwork.pipeline.teaching import Teaching
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace

RETRIEVAL, UNTRAINED, TEACHER = "retrieval", "untrained", "teacher"
_MODEL = "model"
_EXAMPLES, _EXAMPLES_AMONG = 2, 2000


class Examiner:
    """With no `judges`, a teacher is the judge. On the user's site it is also one more control."""

    def __init__(
        self,
        workspace: Workspace,
        student: Student,
        exams: Sequence[Exam],
        teaching: Teaching | None = None,
        *,
        judges: Sequence[Teaching] = (),
        attempts: int = 1,
        explains_answers: bool = False,
    ) -> None:
        self._workspace = workspace
        self._student = student
        self._exams = exams
        self._teaching = teaching
        self._judges = judges or ([teaching] if teaching else [])
        self._audit = workspace.settings.eval.audit if judges else 0
        tasks = [task for exam in exams for task in exam.tasks]
        self._hall = Hall(workspace, student.manifest, tasks, teaching, attempts, explains_answers)

    def controls(self, *, untrained: bool = True, limit: int | None = None) -> dict[str, Sitting]:
        """Retrieval with a reader; and the base model, if there are examples to show it.

        They take all of the user's tasks, and up to `limit` generated ones.
        """
        workspace, student, controls = self._workspace, self._student, {}
        tasks = [t for e in self._exams for t in e.tasks[: limit if e.synthetic else None]]
        hall = self._hall._replace(tasks=tasks)
        if student.manifest.skill == "research" and len(workspace.pages):
            reading = candidates.retrieval(workspace, student)
            controls[RETRIEVAL] = hall._replace(attempts=1).sit(RETRIEVAL, reading)
        if untrained and (examples := self._examples()):
            base = candidates.local_model(workspace, student, student.manifest.base, examples)
            controls[UNTRAINED] = hall.sit(UNTRAINED, base)
        return controls

    def results(
        self, model: str | Candidate, controls: Mapping[str, Sitting], name: str | None = None
    ) -> list[ExamResult]:
        """Test a model, and mark it beside the controls."""
        if isinstance(model, str):
            model = candidates.local_model(self._workspace, self._student, model)
        sittings = {_MODEL: self._hall.sit(_MODEL, model), **controls}
        names = [name or stored.default_name(model.label, exam) for exam in self._exams]
        marked, notes = self._marked(sittings, names)
        if controls and self._teaching and self._student.manifest.skill == "research":
            notes += self._add_teacher(self._teaching, marked, names)
        results = []
        for exam, called, each in zip(self._exams, names, marked, strict=True):
            result = marking.record(self._workspace, exam, called, each.pop(_MODEL), each, notes)
            if said := choose(self._workspace, model.folder, exam, result):
                result = result.model_copy(update={"notes": (*result.notes, said)})
            results.append(result)
        return results

    def _marked(
        self, sittings: Mapping[str, Sitting], names: Sequence[str]
    ) -> tuple[list[dict[str, Marked]], list[str]]:
        """For each exam. If the cap cannot pay the judges for all, they count for none."""
        typed = [
            {role: marking.checked(self._workspace, exam, s, name) for role, s in sittings.items()}
            for exam, name in zip(self._exams, names, strict=True)
        ]
        return mark_alike(typed, self._judges, self._audit)

    def _add_teacher(
        self, teaching: Teaching, marked: list[dict[str, Marked]], names: Sequence[str]
    ) -> list[str]:
        """After the verdicts are paid for, so that its own test cannot use up the cap."""
        if not marked[0][_MODEL].said.verdicts:
            return []  # The cap could not pay for those.
        with suppress(CostCapError):
            solver = candidates.chat_model(teaching, self._student, "general")
            own, _ = self._marked({TEACHER: self._hall.sit(TEACHER, solver)}, names)
            if all(each[TEACHER].said.verdicts for each in own):
                for each, more in zip(marked, own, strict=True):
                    each |= more
                return []
        return [teaching.cut_short("The teacher control")]

    def _examples(self) -> list[Trajectory]:
        """Short demonstrations of different kinds."""
        state = read_state(self._workspace)
        if state.tasks is None or state.skill != self._student.manifest.skill:
            return []
        kept = [
            result
            for result in demonstrated(self._workspace, "train", _EXAMPLES_AMONG)
            if result.passed
        ]
        by_kind: dict[str, Trajectory] = {}
        for result in sorted(kept, key=_bulk):
            by_kind.setdefault(result.task.kind, result.trajectory)
        return list(by_kind.values())[:_EXAMPLES]


def _bulk(example: Result) -> tuple[int, ...]:
    """An example keeps all its pages, so in the browser it should have a few, and short ones."""
    steps = example.trajectory.steps
    if example.task.skill == "research":
        return (abs(len(steps) - 3),)
    return len(steps) < 3, sum(len(step.observation.text) for step in steps)
