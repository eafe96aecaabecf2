"""One function for each `train` command. Several processes may run the same one together."""

from contextlib import AbstractContextManager
from pathlib import Path

from footwork.core.defaults import DEFAULT_WORKSPACE
from footwork.core.progress import is_leader
from footwork.models.hub import require_libraries
from footwork.pipeline import data, training
from footwork.pipeline.budget import seconds_in
from footwork.pipeline.imported import Imported
from footwork.pipeline.reinforcing import reinforce
from footwork.pipeline.state import read_state
from footwork.pipeline.student import find_student
from footwork.pipeline.teaching import named_teacher
from footwork.store.workspace import Workspace, open_workspace
from footwork.train.summary import RlSummary, TrainSummary


def train_sft(
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    student: str | None = None,
    minutes: float | None = None,
) -> TrainSummary:
    """Fine-tune a student on the demonstrations that passed their checks."""
    seconds = seconds_in(minutes)
    with _open(workspace) as opened:
        lessons, dev = data.demonstrated(opened, "train"), data.demonstrated(opened, "dev")
        if read_state(opened).skill == "research":
            lessons += Imported(opened).lessons()
        course = training.prepare_course(opened, training.choose_student(opened, student), lessons)
        return training.train_student(opened, course, dev, seconds)


def train_dpo(
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    model: str | None = None,
    minutes: float | None = None,
) -> TrainSummary:
    """Teach the current student, or `model`, to prefer kept trajectories to the others."""
    seconds = seconds_in(minutes)
    with _open(workspace) as opened:
        student = find_student(opened, model, read_state(opened).skill)
        return training.train_on_preferences(opened, student, seconds)


def train_rl(
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    model: str | None = None,
    minutes: float | None = None,
    teacher: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
) -> RlSummary:
    """Improve the current student, or `model`, by DAPO. A teacher judges where checks cannot."""
    seconds = seconds_in(minutes)
    with _open(workspace) as opened:
        student = find_student(opened, model, read_state(opened).skill)
        teaching = named_teacher(opened, teacher, base_url, max_cost)
        return reinforce(opened, student, seconds, teaching)


def _open(workspace: str | Path) -> AbstractContextManager[Workspace]:
    require_libraries()
    return open_workspace(workspace, "write" if is_leader() else "read")
