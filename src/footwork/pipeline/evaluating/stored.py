"""Evaluations by name, to be compared, looked at or scored again."""

import re
from pathlib import Path

from footwork.core.errors import SettingsError, WorkspaceError
from footwork.core.records import Outcome, Record, Task, Trajectory, Verdict, digest
from footwork.evaluate.exams import Exam, ExamResult
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace

_NOTE = "evaluation "
_NAME = re.compile(r"\w[\w.@+-]{0,119}")


class Evaluation(Record):
    """One policy on one exam. Verdicts are by trajectory, and one that has none is excluded."""

    name: str
    label: str
    exam: Exam  # Without its tasks, which are a batch.
    batch: str
    runs: list[str]
    verdicts: dict[str, Verdict]
    by_judge: dict[str, dict[str, Verdict]]
    result: ExamResult

    def tasks(self, workspace: Workspace) -> list[Task]:
        return workspace.tasks.of(self.batch, "test")

    def results(self, workspace: Workspace) -> list[Result]:
        tasks, results = self.tasks(workspace), []
        for run in self.runs:
            played = {each.task_id: each for each, _ in workspace.trajectories.of(run)}
            episodes = ((task, played.get(task.id) or _outage(task)) for task in tasks)
            results += [Result(task, each, self.verdicts.get(each.id)) for task, each in episodes]
        return results


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise SettingsError("--name takes up to 120 letters, digits and any of . @ + - _")
    return name


def default_name(label: str, exam: Exam) -> str:
    parts = label, "held-out" if exam.synthetic else Path(exam.name).stem
    return "@".join(re.sub(r"[^\w.+-]+", "-", part)[:56].strip(".+-") or "x" for part in parts)


def folder_for(workspace: Workspace, name: str) -> Path:
    """Where a benchmark's own files for an evaluation go."""
    return workspace.folder / "evaluations" / name


def store_tasks(workspace: Workspace, tasks: tuple[Task, ...]) -> str:
    batch = f"exam {digest(*(task.model_dump_json() for task in tasks))}"
    workspace.tasks.add_batch(batch, tasks)
    return batch


def save(workspace: Workspace, evaluation: Evaluation) -> None:
    workspace.notes.put(_NOTE + evaluation.name, evaluation)


def find(workspace: Workspace, name: str) -> Evaluation | None:
    return workspace.notes.get(_NOTE + name, Evaluation)


def require(workspace: Workspace, name: str) -> Evaluation:
    if found := find(workspace, name):
        return found
    raise WorkspaceError(f"No evaluation is named {name!r}; {choices(workspace)}.")


def every(workspace: Workspace) -> list[Evaluation]:
    """Newest first."""
    return workspace.notes.all(_NOTE, Evaluation)[::-1]


def choices(workspace: Workspace) -> str:
    names = ", ".join(evaluation.name for evaluation in every(workspace)[:12])
    return f"the latest are {names}" if names else "`footwork eval` makes one"


def _outage(task: Task) -> Trajectory:
    return Trajectory(
        id="",
        task_id=task.id,
        policy="",
        instruction=task.instruction,
        steps=(),
        outcome=Outcome(),
        stop_reason="outage",
    )
