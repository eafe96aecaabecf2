"""All the stages in turn: from a site to a trained student and its report."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from footwork.core.progress import announce
from footwork.core.records import Record, digest
from footwork.envs.research.languages import is_english
from footwork.models.chat import read_spending
from footwork.pipeline import curation
from footwork.pipeline.budget import Budget, Sizer, control_tests_for, tests_for
from footwork.pipeline.changes import begin
from footwork.pipeline.data import (
    CollectSummary,
    TaskSummary,
    crawl_site,
    current_tasks,
    demonstrate,
    demonstrated,
    require_plain_tools,
    summarise,
    write_tasks,
)
from footwork.pipeline.evaluating.examiner import Examiner
from footwork.pipeline.evaluating.exams import held_out_exam, own_questions
from footwork.pipeline.funnel import read_funnel
from footwork.pipeline.preview import COLLECTION_SHARE, QUESTION_SHARE, Preview, preview
from footwork.pipeline.reinforcing import reinforce_in_spare_time
from footwork.pipeline.report import Report, save_report
from footwork.pipeline.state import read_state, use_skill
from footwork.pipeline.student import find_student
from footwork.pipeline.training import choose_student, prepare_course, train_student
from footwork.pipeline.writing import Commission
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace
from footwork.web.crawl import CrawlSummary

_CRAWLED = "crawl of learn"
_DEV_PER_TEST = 0.15
_NOT_ENGLISH = (
    "This site is not in English, which is all that the built-in teacher writes and the default "
    "CPU student reads. `footwork ask` works on it now, with no training. To train in the site's "
    "language, give a multilingual --teacher and --student."
)


class _Crawled(Record):
    """An unfinished run does not crawl again, or on a lively site it would never resume."""

    work: str = ""
    summary: CrawlSummary | None = None


class _Progress(Record):
    """An unfinished `learn`."""

    seconds: float = 0
    teacher_seconds: float = 0


class _Plan(Record):
    """How a run was sized. Measuring again would give a different run, and lose the first."""

    lessons: int
    testing_seconds: float
    training_seconds: float | None = None


class _Material(NamedTuple):
    """What a teacher has made, and how the rest of the run is sized."""

    tasks: TaskSummary
    demonstrations: CollectSummary
    lessons: list[Result]
    dev: list[Result]
    plan_note: str
    plan: _Plan


def learn_site(
    workspace: Workspace,
    source: str,
    *,
    student: str | None,
    task_file: str | Path | None,
    minutes: float,
    commission: Commission | None = None,
    on_preview: Callable[[Preview], None] = lambda _: None,
) -> Report:
    """With a commission, a model is the teacher, and its time is not counted in `minutes`."""
    teaching = commission.teaching if commission else None
    progress_note = f"learn {digest(source, minutes, student, workspace.settings.of_the_work)}"
    progress = workspace.notes.get(progress_note, _Progress) or _Progress()
    budget = Budget(minutes, progress.seconds)
    seeds = commission.pairs if commission else ()
    exams = [own_questions(workspace, task_file, seeds)] if task_file else []
    base = choose_student(workspace, student)
    crawled = _crawl_once(workspace, source)
    crawl = crawled.summary
    assert crawl
    notice = None if (student and commission) or is_english(workspace.pages) else _NOT_ENGLISH
    if notice:
        announce(notice)
    teacher_seconds = progress.teacher_seconds

    def keep_place() -> None:
        place = _Progress(seconds=budget.spent, teacher_seconds=teacher_seconds)
        workspace.notes.put(progress_note, place)
        workspace.notes.put(_CRAWLED, crawled)

    own_tests = sum(len(exam.tasks) for exam in exams)
    if commission:
        keep_place()
        before = budget.spent
        on_preview(preview(commission))
        made = _from_model(commission, base, budget, minutes, own_tests)
        teacher_seconds += budget.spent - before
        budget = Budget(minutes, before)
    else:
        made = _from_builtin(workspace, base, budget, minutes, own_tests, keep_place)
    keep_place()
    exams.insert(0, held_out_exam(workspace, tests_for(minutes)))
    course, plan = prepare_course(workspace, base, made.lessons), made.plan

    # The controls go first, so that training can take all the time that they leave.
    examiner = Examiner(workspace, course.student, exams, teaching)
    controls = examiner.controls(limit=control_tests_for(minutes))
    if plan.training_seconds is None:
        seconds = budget.for_training(plan.testing_seconds)
        plan = plan.model_copy(update={"training_seconds": seconds})
        workspace.notes.put(made.plan_note, plan)
        keep_place()
    training = train_student(workspace, course, made.dev, plan.training_seconds)
    keep_place()
    rl = reinforce_in_spare_time(
        workspace, (plan.training_seconds or 0) - training.seconds, teaching
    )

    trained = find_student(workspace)
    results = examiner.results(trained.model, controls)
    report = Report(
        notice=notice,
        crawl=crawl,
        tasks=made.tasks,
        demonstrations=made.demonstrations,
        training=training,
        rl=rl,
        model=trained.model,
        exams=results,
        funnel=read_funnel(workspace),
        teacher=teaching.model if teaching else None,
        spending=read_spending(workspace.database) if teaching else None,
        seconds=budget.spent + teacher_seconds,
    )
    save_report(report, workspace.folder)
    workspace.notes.put(progress_note, _Progress())
    workspace.notes.put(_CRAWLED, _Crawled())
    return report


def _crawl_once(workspace: Workspace, source: str) -> _Crawled:
    work = digest(source, workspace.settings.crawl, workspace.settings.login)
    last = workspace.notes.get(_CRAWLED, _Crawled) or _Crawled()
    if last.summary:
        begin(workspace, "Crawling", work)
    if last.summary and last.work == work:
        use_skill(workspace, "research")
        return last
    summary = crawl_site(workspace, source)
    begin(workspace, "Crawling", work, silently=True)
    return _Crawled(work=work, summary=summary)


def _from_builtin(
    workspace: Workspace,
    base: str,
    budget: Budget,
    minutes: float,
    own_tests: int,
    keep_place: Callable[[], None],
) -> _Material:
    """Demonstrate as many training questions as there will be time to learn from."""
    require_plain_tools(workspace)
    tasks = write_tasks(workspace)
    keep_place()
    dev_tasks = current_tasks(workspace, "dev")[: int(tests_for(minutes) * _DEV_PER_TEST)]
    dev = demonstrated(workspace, "dev", demonstrate(workspace, dev_tasks).trajectories)
    note = _plan_note(workspace, base, minutes)
    plan = workspace.notes.get(note, _Plan)
    if plan is None:
        sizer = _sizer(workspace, base, budget, minutes, own_tests)
        shown = demonstrate(workspace, current_tasks(workspace, "train"), sizer.enough)
        plan = _Plan(lessons=shown.trajectories, testing_seconds=sizer.testing_seconds())
        workspace.notes.put(note, plan)
    lessons = demonstrated(workspace, "train", plan.lessons)
    return _Material(tasks, summarise(lessons), lessons, dev, note, plan)


def _from_model(
    commission: Commission, base: str, budget: Budget, minutes: float, own_tests: int
) -> _Material:
    """Make all that was commissioned: it is paid for by the token, and outlives this student."""
    workspace = commission.teaching.workspace
    tasks = commission.write(QUESTION_SHARE, needed=("train", "test"))
    collected = curation.collect(commission.teaching, COLLECTION_SHARE)
    lessons, dev = demonstrated(workspace, "train"), demonstrated(workspace, "dev")
    note = _plan_note(workspace, base, minutes)
    plan = workspace.notes.get(note, _Plan)
    if plan is None:
        sizer = _sizer(workspace, base, budget, minutes, own_tests)
        plan = _Plan(lessons=len(lessons), testing_seconds=sizer.testing_seconds())
        workspace.notes.put(note, plan)
    return _Material(tasks, collected, lessons, dev, note, plan)


def _plan_note(workspace: Workspace, base: str, minutes: float) -> str:
    run = read_state(workspace).demonstrations
    return f"plan {digest(run, minutes, base, workspace.settings.train)}"


def _sizer(
    workspace: Workspace, base: str, budget: Budget, minutes: float, own_tests: int
) -> Sizer:
    from footwork.train.speed import tokens_per_second

    tests = len(held_out_exam(workspace, tests_for(minutes)).tasks)
    speed = tokens_per_second(base, workspace.settings.train)
    controlled = min(tests, control_tests_for(minutes))
    return Sizer(budget, speed, own_tests + tests, own_tests + controlled)
