"""All the stages in turn: from an app to a student that operates it, and its report."""

from pathlib import Path
from statistics import fmean

from footwork.core.records import Record, digest
from footwork.models.chat import read_spending
from footwork.models.loading import sees_images
from footwork.pipeline.budget import Budget
from footwork.pipeline.data import CollectSummary, demonstrated
from footwork.pipeline.evaluating.examiner import Examiner
from footwork.pipeline.evaluating.exams import held_out_exam, own_tasks
from footwork.pipeline.funnel import read_funnel
from footwork.pipeline.operate import data, taught
from footwork.pipeline.operate.scores import DataScores
from footwork.pipeline.reinforcing import reinforce_in_spare_time
from footwork.pipeline.report import Report, save_report
from footwork.pipeline.student import find_student
from footwork.pipeline.teaching import Teaching
from footwork.pipeline.training import choose_student, prepare_course, train_student
from footwork.store.workspace import Workspace
from footwork.web.browser.rules import Rules

_TESTS_A_MINUTE = 1.5
_MIN_TESTS = 6
# Testing a student takes about so many times as long as demonstrating the same tasks did.
_TESTING_PER_DEMONSTRATING = 5


class _Progress(Record):
    """How far a `learn` has come. Sizing it again would give another run, and lose the first."""

    seconds: float = 0
    teacher_seconds: float = 0
    training_seconds: float | None = None


class TaughtReport(Report):
    """With a model as teacher. The scores of its data take the place of the funnel."""

    data: DataScores

    def describe(self) -> str:
        rest = Report.describe(self.model_copy(update={"teacher": None}))
        return f"{rest}\n\n## Data from {self.teacher}\n\n{self.data.describe()}"


def learn_app(
    workspace: Workspace,
    url: str,
    *,
    student: str | None,
    task_file: str | Path | None,
    minutes: float,
    allow_writes: bool,
    yes: bool,
    teaching: Teaching | None = None,
) -> Report:
    """The time that a model takes to write and demonstrate tasks is not counted in `minutes`."""
    teacher = teaching.model if teaching else None
    choices = url, minutes, student, allow_writes, teacher, workspace.settings.of_the_work
    note = f"learn {digest(*choices)}"
    progress = workspace.notes.get(note, _Progress) or _Progress()
    budget = Budget(minutes, progress.seconds)
    start = Rules(url, workspace.settings).start
    exams = [own_tasks(task_file, start, allow_writes=allow_writes)] if task_file else []
    base = choose_student(workspace, student)
    size = workspace.settings.operate.sized_for(minutes)

    def keep_place(**changes: float) -> None:
        nonlocal progress
        progress = progress.model_copy(update={"seconds": budget.spent, **changes})
        workspace.notes.put(note, progress)

    coverage = data.explore(
        workspace,
        url,
        allow_writes=allow_writes,
        yes=yes,
        actions=size.actions,
        teaching=teaching,
        share=data.EXPLORING_SHARE,
    )
    keep_place()
    collected = None
    if teaching:
        before = budget.spent
        tasks = taught.write_tasks(teaching, size.tasks, taught.WRITING_SHARE)
        collected = taught.collect(teaching, sees_images(base), taught.COLLECTION_SHARE)
        teacher_seconds = progress.teacher_seconds + budget.spent - before
        budget = Budget(minutes, before)
        keep_place(teacher_seconds=teacher_seconds)
        summary = CollectSummary(**collected.model_dump(exclude={"scores"}))
    else:
        tasks = data.write_tasks(workspace, size.tasks)
        keep_place()
        summary = data.demonstrate(workspace, sees_images(base))
        keep_place()
    exams.insert(0, held_out_exam(workspace, max(_MIN_TESTS, int(minutes * _TESTS_A_MINUTE))))
    course = prepare_course(workspace, base, demonstrated(workspace, "train"))

    examiner = Examiner(workspace, course.student, exams)
    controls = examiner.controls()
    if progress.training_seconds is None:
        each = fmean(lesson.seconds for lesson in course.lessons)
        testing = each * _TESTING_PER_DEMONSTRATING * sum(len(exam.tasks) for exam in exams)
        keep_place(training_seconds=budget.for_training(testing))
    dev = demonstrated(workspace, "dev")
    training = train_student(workspace, course, dev, progress.training_seconds)
    keep_place()
    spare_seconds = (progress.training_seconds or 0) - training.seconds
    rl = reinforce_in_spare_time(workspace, spare_seconds, teaching)

    trained = find_student(workspace)
    report = Report(
        exploration=coverage,
        tasks=tasks,
        demonstrations=summary,
        training=training,
        rl=rl,
        model=trained.model,
        exams=examiner.results(trained.model, controls),
        funnel=read_funnel(workspace),
        teacher=teacher,
        spending=read_spending(workspace.database) if teaching else None,
        seconds=budget.spent + progress.teacher_seconds,
    )
    if collected:
        report = TaughtReport(**dict(report), data=collected.scores)
    save_report(report, workspace.folder)
    workspace.notes.put(note, _Progress(training_seconds=progress.training_seconds))
    return report
