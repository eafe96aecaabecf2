"""From played episodes to a stored evaluation. No episode is played here."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from footwork.checks import verified
from footwork.core.records import Task, VerifiedCheck
from footwork.evaluate.exams import Exam, ExamResult, mark
from footwork.evaluate.overlap import find_overlap
from footwork.evaluate.panel import Panel, panel_of
from footwork.evaluate.scores import score
from footwork.formats.benchmarks import MIND2WEB, VERIFIED
from footwork.formats.mind2web import write_result
from footwork.pipeline.data import all_questions
from footwork.pipeline.evaluating import judging, stored
from footwork.pipeline.evaluating.judging import judge_name
from footwork.pipeline.evaluating.sitting import Sitting
from footwork.pipeline.imported import Imported
from footwork.pipeline.teaching import Teaching
from footwork.rollout.episodes import Result, verdict_on
from footwork.store.workspace import Workspace


@dataclass(frozen=True)
class Marked:
    """A sitting with its last verdicts, and with what the judges said of it."""

    sitting: Sitting
    said: judging.Judging = field(default_factory=lambda: judging.Judging({}, {}))
    panel: Panel | None = None


def checked(workspace: Workspace, exam: Exam, sitting: Sitting, name: str) -> Sitting:
    """Its episodes of this exam, with the verdicts of the checks as they are now."""
    tasks = {task.id for task in exam.tasks}
    results = [
        Result(task, run, None if run.stop_reason == "outage" else verdict_on(task, run))
        for task, run, _ in sitting.results
        if task.id in tasks
    ]
    if exam.benchmark in (VERIFIED, MIND2WEB):
        write = _verified if exam.benchmark == VERIFIED else _mind2web
        folder = stored.folder_for(workspace, name)
        shutil.rmtree(folder, ignore_errors=True)
        size, several = len(tasks), len(sitting.runs) > 1
        results = [
            result
            for n in range(len(sitting.runs))
            for result in write(
                workspace, folder / (f"attempt-{n + 1}" * several), results[n * size :][:size]
            )
        ]
    return sitting._replace(results=results)


def judged(sitting: Sitting, judges: Sequence[Teaching], audit: int) -> Marked | None:
    """None if the cost cap cannot pay for it. Judges are compared if any episode is audited."""
    audited = judging.auditable(sitting.results, audit)
    if (said := judging.consult(judges, sitting.results, audited)) is None:
        return None
    successes = {
        judge: score(judging.by_majority(sitting.results, [verdicts])).success
        for judge, verdicts in said.verdicts.items()
    }
    opinions = {
        judge: {id: verdict.passed for id, verdict in verdicts.items()} | said.audit[judge]
        for judge, verdicts in said.verdicts.items()
    }
    truths = {result.trajectory.id: result.passed for result in audited}
    panel = panel_of(successes, opinions, truths) if audited or len(judges) > 1 else None
    results = judging.by_majority(sitting.results, list(said.verdicts.values()))
    return Marked(sitting._replace(results=results), said, panel)


def record(
    workspace: Workspace,
    exam: Exam,
    name: str,
    model: Marked,
    controls: Mapping[str, Marked],
    notes: Sequence[str] = (),
) -> ExamResult:
    """Store the model's evaluation under a name, and each control's under its own."""
    others = {role: control.sitting.results for role, control in controls.items()}
    for role, control in controls.items():
        taken = {result.task.id: result.task for result in control.sitting.results}
        part = exam.model_copy(update={"tasks": tuple(taken.values())})
        record(workspace, part, stored.default_name(role, exam), control, {}, notes)
    if exam.benchmark in (VERIFIED, MIND2WEB):
        notes = [*notes, f"{exam.benchmark}'s files are in {stored.folder_for(workspace, name)}"]
    sitting = model.sitting
    more = {"name": name, "judges": model.panel, "notes": (*exam.notes, *notes)}
    overlap = find_overlap(sitting.results, _training_tasks(workspace))
    result = mark(exam, sitting.results, others).model_copy(update=more | {"overlap": overlap})
    evaluation = stored.Evaluation(
        name=name,
        label=sitting.label,
        exam=exam.model_copy(update={"tasks": ()}),
        batch=stored.store_tasks(workspace, exam.tasks),
        runs=sitting.runs,
        verdicts={run.id: verdict for _, run, verdict in sitting.results if verdict},
        by_judge=model.said.verdicts,
        result=result,
    )
    stored.save(workspace, evaluation)
    return result


def _training_tasks(workspace: Workspace) -> list[Task]:
    return [*all_questions(workspace, "train"), *Imported(workspace).demonstrated()]


def _mind2web(workspace: Workspace, folder: Path, results: list[Result]) -> list[Result]:
    for task, run, _ in results:
        if run.stop_reason != "outage":
            write_result(folder, task, run, workspace.blobs)
    return results


def _verified(workspace: Workspace, folder: Path, results: list[Result]) -> list[Result]:
    from footwork.envs.browser.arena import TRACE
    from footwork.envs.browser.environment import WRITES

    checks = {}
    for task, run, verdict in results:
        if verdict and isinstance(task.check, VerifiedCheck):
            checks[task.number], state = task.check, run.outcome.state
            (own := folder / task.number).mkdir(parents=True)
            answer = verified.typed_answer(run.outcome, wrote=bool(state[WRITES]))
            (own / verified.ANSWER_FILE).write_text(json.dumps(answer, indent=2))
            shutil.copyfile(workspace.blobs.path(str(state[TRACE])), own / verified.TRACE_FILE)
    command = verified.verifier_command(workspace.settings.webarena.verifier)
    verdicts = verified.score_folder(command, folder, checks)
    return [result._replace(verdict=verdicts.get(result.task.number)) for result in results]


def mark_alike(
    groups: Sequence[Mapping[str, Sitting]], judges: Sequence[Teaching], audit: int
) -> tuple[list[dict[str, Marked]], list[str]]:
    """With a note on how. Only the first sitting of each group is audited."""
    typed = [{role: Marked(sitting) for role, sitting in group.items()} for group in groups]
    if not judges:
        return typed, []
    marked: list[dict[str, Marked]] = [{} for _ in groups]
    for group, done in zip(groups, marked, strict=True):
        for role, sitting in group.items():
            if (ruled := judged(sitting, judges, 0 if done else audit)) is None:
                why = judges[0].cut_short("Judging")
                return typed, [f"All were marked by typed checks alone. {why}"]
            done[role] = ruled
    who = "the majority of " * (len(judges) > 1) + ", ".join(map(judge_name, judges))
    return marked, [f"What checks cannot decide was judged by {who}, for all alike."]
