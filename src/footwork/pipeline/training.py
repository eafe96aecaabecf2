"""The stages that fine-tune a student on stored trajectories."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from footwork.core.errors import SettingsError, WorkspaceError
from footwork.core.progress import is_leader
from footwork.core.records import Trajectory, digest
from footwork.models.hub import weight_stamps
from footwork.models.loading import check_student, default_student, sees_images
from footwork.pipeline.changes import begin
from footwork.pipeline.limits import fit_limits
from footwork.pipeline.pairs import preference_pairs
from footwork.pipeline.state import read_state, update_state
from footwork.pipeline.student import Student, folder_files, untrained
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace
from footwork.teachers.builtin.operate.drills import drills
from footwork.teachers.builtin.operate.proposer import METHOD
from footwork.train.summary import RlSummary, TrainSummary

if TYPE_CHECKING:
    from footwork.train.job import Job


class Course(NamedTuple):
    """A model that is yet to be trained, with limits that hold its lessons."""

    student: Student
    lessons: list[Trajectory]
    too_long: int
    drills: list[Trajectory]


def choose_student(workspace: Workspace, student: str | None) -> str:
    """The model to start from, checked before any long work is done."""
    name = student or workspace.settings.train.student or default_student()
    check_student(name)
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def prepare_course(workspace: Workspace, base: str, lessons: Sequence[Result]) -> Course:
    trajectories = [result.trajectory for result in lessons if result.passed]
    if not trajectories:
        raise WorkspaceError(
            f"{workspace.folder} holds no demonstration that passed its check; run "
            "`footwork collect`, or crawl more of the site."
        )
    student = untrained(workspace, base, trajectories[0].skill)
    student, fitting = fit_limits(student, trajectories, student.tools, blobs=workspace.blobs)
    if not fitting:
        raise SettingsError(
            f"None of the {len(trajectories)} trajectories fits the student; unset or raise "
            "agent.max_turn_tokens and agent.context_tokens, or name a student with more context."
        )
    fit, settings = {trajectory.id for trajectory in fitting}, workspace.settings
    # A model teacher's thoughts may rest on any line of a page, and a screenshot cannot be thinned.
    routed = [
        (r.task, r.trajectory)
        for r in lessons
        if r.task.route and r.trajectory.id in fit and r.task.method == METHOD
    ]
    count = 0 if sees_images(base) else settings.operate.drills
    extra = list(drills(routed, count, settings.seed))
    return Course(student, fitting, len(trajectories) - len(fitting), extra)


def train_student(
    workspace: Workspace, course: Course, dev: Sequence[Result], seconds: float | None
) -> TrainSummary:
    from footwork.train.sft import train_sft

    def train(job: Job) -> TrainSummary:
        held_out = [result.trajectory for result in dev if result.passed]
        summary = train_sft(job, course.lessons, course.student.tools, held_out, course.drills)
        return summary.model_copy(update={"skipped": summary.skipped + course.too_long})

    ids = [trajectory.id for trajectory in course.lessons + course.drills]
    data = read_state(workspace).demonstrations, ids
    return train_once(workspace, course.student, "sft", data, seconds, train, TrainSummary)


def train_on_preferences(
    workspace: Workspace, student: Student, seconds: float | None
) -> TrainSummary:
    from footwork.train.dpo import train_dpo

    pairs, dev = preference_pairs(workspace, "train"), preference_pairs(workspace, "dev")
    if not pairs:
        raise WorkspaceError(
            f"{workspace.folder} holds no task with both a kept and a failed or unedited "
            "trajectory; run `footwork collect --teacher MODEL`, or `footwork train rl` instead."
        )
    settings, tools = workspace.settings.dpo, student.tools
    data = settings, read_state(workspace).demonstrations, [(a.id, b.id) for a, b in pairs]
    return train_once(
        workspace,
        student,
        "dpo",
        data,
        seconds,
        lambda job: train_dpo(job, settings, pairs, tools, dev),
        TrainSummary,
    )


def train_once[S: (TrainSummary, RlSummary)](
    workspace: Workspace,
    student: Student,
    stage: str,
    data: object,
    seconds: float | None,
    train: Callable[[Job], S],
    kind: type[S],
) -> S:
    """Train, unless this very model has been trained. Either way it becomes the current one."""
    from footwork.train.job import Job

    settings, files = workspace.settings, folder_files(student)
    recipe = settings.train.model_dump(exclude={"student", "pass_tokens"}), settings.seed, seconds
    folder = f"models/{stage}-{digest(weight_stamps(student.model), files, data, recipe)[:8]}"
    begin(workspace, f"Training ({stage})", folder)
    output, summary = workspace.folder / folder, workspace.notes.get(folder, kind)
    if summary is None or (summary.saved and not output.is_dir()):
        summary = train(
            Job(
                student=student.model,
                output=output,
                settings=settings.train,
                agent=student.manifest.agent,
                prompts=student.prompts,
                seed=settings.seed,
                seconds=seconds,
                extra_files=files,
                blobs=workspace.blobs,
            )
        )
    if is_leader():
        workspace.notes.put(folder, summary)
    if is_leader() and summary.saved:
        update_state(workspace, student=folder)
    return summary
