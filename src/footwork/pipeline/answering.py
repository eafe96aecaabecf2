"""Who answers a question: retrieval, a student, or both. The student's tests decide."""

from pathlib import Path

from footwork.core.records import Record
from footwork.core.settings import Settings
from footwork.core.settings.research import Answering
from footwork.evaluate.exams import Exam, ExamResult
from footwork.pipeline.state import read_state
from footwork.pipeline.student import find_student
from footwork.store.workspace import Workspace
from footwork.teachers.builtin.proposer import METHOD as BUILT_IN

_ENOUGH_OF_OWN = 20
_WHO = {
    "retrieval": "retrieval alone",
    "together": "retrieval and the model together",
    "model": "the model alone",
}


class _Choice(Record):
    by: Answering = "together"
    on_own_questions: bool = False


def who_answers(workspace: Workspace) -> Answering:
    model = read_state(workspace).student
    if by := _set_by(workspace.settings):
        return by
    if model and find_student(workspace).manifest.skill == "research":
        return _chosen(workspace, model).by
    return "retrieval" if len(workspace.pages) else "model"


def choose(workspace: Workspace, model: str, exam: Exam, result: ExamResult) -> str | None:
    """Keep the best of a test, and say so. The user's questions outrank generated ones."""
    is_own, student = not exam.synthetic, read_state(workspace).student
    is_current = student and Path(model).resolve() == (workspace.folder / student).resolve()
    if not (result.added and is_current) or _set_by(workspace.settings):
        return None
    if len(exam.tasks) < _ENOUGH_OF_OWN if is_own else _chosen(workspace, model).on_own_questions:
        return None
    leads: dict[Answering, float] = {"retrieval": 0, "together": result.added.mean or 0}
    if all(task.method != BUILT_IN for task in exam.tasks):  # Its questions flatter a student.
        leads["model"] = result.gains["retrieval"].mean or 0
    best = max(leads, key=leads.__getitem__)
    workspace.notes.put(_note(model), _Choice(by=best, on_own_questions=is_own))
    return f"From this test on, `footwork ask` uses {_WHO[best]}."


def _set_by(settings: Settings) -> Answering | None:
    """Retrieval reads stored pages alone, so a model that looks elsewhere is left to itself."""
    looks_elsewhere = settings.open_web.search or settings.tools.search or settings.tools.extra
    return settings.ask.by or ("model" if looks_elsewhere else None)


def _chosen(workspace: Workspace, model: str) -> _Choice:
    return workspace.notes.get(_note(model), _Choice) or _Choice()


def _note(model: str) -> str:
    return f"answering {Path(model).name}"
