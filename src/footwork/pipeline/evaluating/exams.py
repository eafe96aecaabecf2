"""The sets of tasks that a policy can be tested on."""

import random
from collections.abc import Sequence
from pathlib import Path

from footwork.checks.verified import verifier_command
from footwork.core.errors import SettingsError, TaskFileError, WorkspaceError
from footwork.core.records import ArenaCheck, Task
from footwork.evaluate.exams import Exam
from footwork.formats.benchmarks import MIND2WEB, VERIFIED, WEBARENA, read_benchmark
from footwork.formats.operate_tasks import read_operate_tasks
from footwork.formats.task_files import read_tasks
from footwork.models.hub import dataset_file
from footwork.pipeline.data import current_tasks, demonstrated
from footwork.pipeline.seeds import unseeded
from footwork.pipeline.state import read_state
from footwork.store.workspace import Workspace


def held_out_exam(workspace: Workspace, limit: int | None = None) -> Exam:
    """In operating, only tasks whose checks a demonstration has passed."""
    if read_state(workspace).skill == "research":
        questions = tuple(current_tasks(workspace, "test")[:limit])
        return Exam(name="held-out pages", synthetic=True, tasks=questions)
    shown = demonstrated(workspace, "test")
    tasks = tuple(result.task for result in shown if result.passed and result.task.check)
    if not tasks:
        raise WorkspaceError(
            f"{workspace.folder} holds no verified test task; run `footwork collect`, or explore "
            "more of the site."
        )
    return Exam(name="held-out functions", synthetic=True, tasks=tasks[:limit])


def own_questions(workspace: Workspace, path: str | Path, seeds: Sequence[Task] = ()) -> Exam:
    """The user's questions, but for any that are seeds of the workspace's own."""
    file = Path(path).expanduser()
    given = read_tasks(file)
    tasks = unseeded(workspace, given, seeds)
    if not tasks:
        raise TaskFileError(f"Every question in {file} is also a seed; test on other questions.")
    seeded = len(given) - len(tasks)
    notes = (f"Left out because they were given as seeds: {seeded}.",) if seeded else ()
    return Exam(name=file.name, synthetic=False, tasks=tuple(tasks), notes=notes)


def own_tasks(path: str | Path, start: str, *, allow_writes: bool) -> Exam:
    file = Path(path).expanduser()
    tasks = read_operate_tasks(file, start)
    if not allow_writes and any(task.writes for task in tasks):
        raise SettingsError(f"{file} has tasks that write; add --allow-writes.")
    return Exam(name=file.name, synthetic=False, tasks=tuple(tasks))


def exam_in(
    workspace: Workspace,
    source: str | Path | None,
    *,
    allow_writes: bool = False,
    one_per_template: bool = False,
) -> Exam:
    """A benchmark's file, the user's own, or with none the held-out tasks."""
    from footwork.pipeline.operate.data import current_map

    sites = workspace.settings.webarena.placeholders
    file = None if source is None else dataset_file(source)
    benchmark = file and read_benchmark(file, sites, one_per_template=one_per_template)
    is_arena = bool(benchmark and benchmark.name in (WEBARENA, VERIFIED))
    if one_per_template and not is_arena:
        raise SettingsError("--one-per-template is for WebArena's files; leave it out.")
    if file is None:
        return held_out_exam(workspace)
    if not benchmark:
        if read_state(workspace).skill == "research":
            return own_questions(workspace, file)
        site_map = current_map(workspace)
        return own_tasks(file, site_map.start, allow_writes=allow_writes or site_map.writes)
    if allow_writes and not is_arena:
        raise SettingsError(f"{benchmark.name} is run without writes; leave out --allow-writes.")
    if not allow_writes and any(task.writes for task in benchmark.tasks):
        raise SettingsError(f"{file} has tasks that write; add --allow-writes.")
    # WebArena's files do not say which tasks write, and many a search is a POST.
    tasks = tuple(task.model_copy(update={"writes": allow_writes}) for task in benchmark.tasks)
    notes = tuple(benchmark.notes)
    return Exam(name=file.name, synthetic=False, tasks=tasks, notes=notes, benchmark=benchmark.name)


def markable(workspace: Workspace, exam: Exam, *, judged: bool) -> Exam:
    """Whatever could keep the tasks from being scored is found before they are played."""
    if exam.benchmark == VERIFIED:
        verifier_command(workspace.settings.webarena.verifier)
    if judged:
        return exam
    if exam.benchmark == MIND2WEB:
        raise SettingsError(f"{MIND2WEB} is scored by a model; add --judge MODEL --base-url URL.")
    tasks = [t for t in exam.tasks if not (isinstance(t.check, ArenaCheck) and t.check.means)]
    if not tasks:
        raise SettingsError(f"Every task in {exam.name} needs a judge; add --judge MODEL.")
    notes = [f"Left out, as they need a judge: {len(exam.tasks) - len(tasks)}."]
    notes *= len(tasks) < len(exam.tasks)
    if exam.benchmark and exam.benchmark != VERIFIED:
        notes.append("Published scores use a judge. Without --judge, this one does not compare.")
    return exam.model_copy(update={"tasks": tuple(tasks), "notes": (*exam.notes, *notes)})


def sampled(workspace: Workspace, exam: Exam, limit: int | None) -> Exam:
    """A larger limit takes the same tasks and more, in the order of the file."""
    if limit is None or limit >= len(exam.tasks):
        return exam
    order = random.Random(workspace.settings.seed).sample(range(len(exam.tasks)), len(exam.tasks))
    tasks = tuple(exam.tasks[n] for n in sorted(order[:limit]))
    note = f"{limit} of {len(exam.tasks)} were drawn at random."
    return exam.model_copy(update={"tasks": tasks, "notes": (*exam.notes, note)})


def with_corrections(tasks: Sequence[Task], exam: Exam, file: str | Path) -> list[Task]:
    """The stored tasks, with the checks and labels that the file now gives their instructions."""
    given = {(task.number, task.instruction): task for task in exam.tasks}
    corrected = []
    for task in tasks:
        if (new := given.get((task.number, task.instruction))) is None:
            which = (task.number or task.id) if task.private else repr(task.instruction)
            raise TaskFileError(
                f"{file} lacks the task {which}; run `footwork eval` on it instead."
            )
        if _reads(new) != _reads(task):
            raise TaskFileError(
                f"{file} checks {task.instruction!r} on other pages; run `footwork eval` on it."
            )
        corrected.append(new.model_copy(update={"id": task.id}))
    return corrected


def _reads(task: Task) -> list[object]:
    """What an episode captured for its check."""
    check = task.check
    if isinstance(check, ArenaCheck):
        return [(test.url, test.locator, test.preparation) for test in check.pages]
    return [probe.path for probe in check.probes] if check and check.kind == "site" else []
