"""`eval`, `rescore` and `compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from footwork.core.defaults import DEFAULT_WORKSPACE
from footwork.core.errors import SettingsError
from footwork.core.records import Skill
from footwork.evaluate.comparison import Comparison
from footwork.evaluate.exams import Exam, ExamResult
from footwork.models.chat.ledger import check_cap
from footwork.models.hub import adapter_folder
from footwork.models.loading import load_student
from footwork.pipeline.budget import check_count, seconds_in
from footwork.pipeline.evaluating import candidates, judging, marking, stored
from footwork.pipeline.evaluating.candidates import Candidate, Style
from footwork.pipeline.evaluating.comparing import compared, save_comparison
from footwork.pipeline.evaluating.examiner import Examiner
from footwork.pipeline.evaluating.exams import exam_in, markable, sampled, with_corrections
from footwork.pipeline.evaluating.sitting import Sitting
from footwork.pipeline.student import Student, find_student, is_student, untrained
from footwork.pipeline.teaching import Teaching, named_teacher, served
from footwork.store.workspace import Workspace, open_workspace

Folder = str | Path


def eval(
    file: str | Path | None = None,
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    model: str | None = None,
    model_url: str | None = None,
    style: Style | None = None,
    attempts: int = 1,
    limit: int | None = None,
    one_per_template: bool = False,
    allow_writes: bool = False,
    controls: bool = True,
    name: str | None = None,
    judges: Sequence[str] = (),
    teacher: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
) -> ExamResult:
    """Test a policy on a benchmark's file, on your own tasks, or else on the held-out ones."""
    check_count("--attempts", attempts)
    check_count("--limit", limit)
    name = name and stored.check_name(name)
    with open_workspace(workspace, "write") as opened:
        teaching, panel = _models(opened, teacher, judges, base_url, max_cost, bool(model_url))
        exam = exam_in(opened, file, allow_writes=allow_writes, one_per_template=one_per_template)
        exam = sampled(opened, markable(opened, exam, judged=bool(teaching or panel)), limit)
        style = style or ("general" if model_url and not is_student(model) else "student")
        student = _student(opened, model, exam, style, attempts, served=bool(model_url))
        candidate = _candidate(opened, student, model or student.model, model_url, style, max_cost)
        examiner = Examiner(
            opened,
            student,
            [exam],
            teaching,
            judges=panel,
            attempts=attempts,
            explains_answers=style != "student",
        )
        wanted = controls and not exam.benchmark
        beside = examiner.controls(untrained=style == "student") if wanted else {}
        return examiner.results(candidate, beside, name)[0]


def rescore(
    name: str,
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    file: str | Path | None = None,
    judges: Sequence[str] = (),
    base_url: str | None = None,
    max_cost: float | None = None,
) -> ExamResult:
    """Mark a stored evaluation again: by today's checks, other judges, or a corrected file."""
    with open_workspace(workspace, "write") as opened:
        earlier = stored.require(opened, name)
        teaching, panel = _models(opened, None, judges, base_url, max_cost, False)
        audit = opened.settings.eval.audit if panel else 0
        panel = panel or ([teaching] if teaching else [])
        if earlier.by_judge and not panel:
            raise SettingsError(f"{name} was judged by {', '.join(earlier.by_judge)}; add --judge.")
        tasks = earlier.tasks(opened)
        if file:
            tasks = with_corrections(
                tasks, exam_in(opened, file, allow_writes=tasks[0].writes), file
            )
        exam, by_id = (
            earlier.exam.model_copy(update={"tasks": tuple(tasks)}),
            {t.id: t for t in tasks},
        )
        results = [r._replace(task=by_id[r.task.id]) for r in earlier.results(opened)]
        sitting = marking.checked(opened, exam, Sitting(earlier.label, earlier.runs, results), name)
        [marked], notes = marking.mark_alike([{name: sitting}], panel, audit)
        return marking.record(opened, exam, name, marked[name], {}, notes)


def compare(
    names: Sequence[str] = (),
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    experiment: str | None = None,
    tasks: str | Path | None = None,
    limit: int | None = None,
    lessons: int | None = None,
    minutes: float | None = None,
    student: str | None = None,
    teacher: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
) -> Comparison:
    """Set stored evaluations or models against the first of them, or run an experiment."""
    from footwork.pipeline.evaluating.experiments import run_experiment

    check_count("--limit", limit)
    check_count("--lessons", lessons)
    seconds = seconds_in(minutes)
    with open_workspace(workspace, "write") as opened:
        teaching = named_teacher(opened, teacher, base_url, max_cost)

        def exam() -> Exam:
            whole = markable(opened, exam_in(opened, tasks), judged=bool(teaching))
            return sampled(opened, whole, limit)

        if experiment and not names:
            done = run_experiment(opened, experiment, exam(), teaching, student, lessons, seconds)
            return save_comparison(opened, experiment, done)
        if experiment or len(set(names)) < 2:
            raise SettingsError(
                "Name two or more evaluations or models, or else give --experiment; "
                f"{stored.choices(opened)}."
            )
        found = {name: stored.find(opened, name) for name in names}
        for name in found:
            if not (found[name] or "/" in name or Path(name).is_dir()):
                stored.require(opened, name)
        evaluations = [each or _tested(opened, n, exam(), teaching) for n, each in found.items()]
        return save_comparison(opened, "latest", compared(opened, evaluations))


def _tested(
    workspace: Workspace, model: str, exam: Exam, teaching: Teaching | None
) -> stored.Evaluation:
    student = _student(workspace, model, exam, "student", 1, served=False)
    [result] = Examiner(workspace, student, [exam], teaching).results(student.model, {})
    return stored.require(workspace, result.name)


def _models(
    workspace: Workspace,
    teacher: str | None,
    judges: Sequence[str],
    base_url: str | None,
    max_cost: float | None,
    has_endpoint: bool,
) -> tuple[Teaching | None, list[Teaching]]:
    """The teacher, and the judges."""
    check_cap(max_cost)
    panel = judging.named_judges(workspace, judges, base_url, max_cost)
    if teacher or workspace.settings.teacher.model or not (panel or has_endpoint):
        return named_teacher(workspace, teacher, base_url, max_cost), panel
    if base_url and not panel:
        raise SettingsError("--base-url is a teacher's or a judge's; add --teacher or --judge.")
    return None, panel


def _student(
    workspace: Workspace, model: str | None, exam: Exam, style: str, attempts: int, *, served: bool
) -> Student:
    """Whose tools and limits the policy gets."""
    skill: Skill = exam.tasks[0].skill
    if style not in get_args(Style.__value__):
        raise SettingsError(f"There is no style {style!r}; give student, general or webarena.")
    if style == "webarena" and skill == "research":
        raise SettingsError("--style webarena is for tasks in the browser; leave it out.")
    if model and style != "student":
        student = untrained(workspace, model, skill)
    else:
        student = find_student(
            workspace, None if served and not is_student(model) else model, skill
        )
    settings, agent = workspace.settings.eval, student.manifest.agent
    limits = {"max_steps": settings.benchmark_steps} if exam.benchmark else {}
    sampling = {"temperature": agent.temperature or settings.temperature} if attempts > 1 else {}
    manifest = student.manifest.model_copy(
        update={"agent": agent.model_copy(update=limits | sampling)}
    )
    return student.model_copy(update={"manifest": manifest})


def _candidate(
    workspace: Workspace,
    student: Student,
    model: str,
    url: str | None,
    style: Style,
    max_cost: float | None,
) -> Candidate:
    if not url and adapter_folder(model):
        load_student(model, move=False)  # One that changes nothing is refused before any work.
    if url or style != "student":
        teaching = served(workspace, model, url, student.manifest.agent.temperature, max_cost)
        return candidates.chat_model(teaching, student, style)
    return candidates.local_model(workspace, student, student.model)
