"""Judges' verdicts on what checks cannot decide, and their opinions of what checks can."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from footwork.checks.arena_judge import judge_arena
from footwork.checks.judge import AnswerJudge, all_numbers
from footwork.checks.web_judge import web_judge
from footwork.checks.webarena import is_for_a_judge
from footwork.core.errors import SettingsError
from footwork.core.records import AnswerCheck, ArenaCheck, SiteCheck, Verdict
from footwork.core.settings.teacher import ModelChoice
from footwork.evaluate.panel import majority
from footwork.models.chat.asking import Asker
from footwork.models.chat.targets import choose_targets
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.evaluating.candidates import STAGE
from footwork.pipeline.teaching import Teaching, one_model
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace
from footwork.synth.pool import Pool


class Judging(NamedTuple):
    """What each judge said, by episode. One that could give no verdict has no entry."""

    verdicts: dict[str, dict[str, Verdict]]
    audit: dict[str, dict[str, bool]]


def named_judges(
    workspace: Workspace, names: Sequence[str], base_url: str | None, max_cost: float | None
) -> list[Teaching]:
    """Those on the command line, which run where a teacher would, or else those in `[eval]`."""
    listed = {judge.model: judge for judge in workspace.settings.eval.judges}
    judges = []
    for name in dict.fromkeys(names or listed):
        if name in listed:
            judges.append(one_model(workspace, listed[name], max_cost))
            continue
        settings = workspace.settings.teacher.model_copy(update={"judge": ModelChoice()})
        choose_targets(settings, name, base_url)
        judges.append(Teaching(workspace, name, base_url, max_cost, settings))
    return judges


def judge_name(judge: Teaching) -> str:
    return judge.settings.judge.model or judge.model


def needs_a_judge(result: Result) -> bool:
    check, run = result.task.check, result.trajectory
    if run.stop_reason == "outage":
        return False
    if isinstance(check, ArenaCheck):
        return is_for_a_judge(check, run.outcome)
    return check is None or (isinstance(check, AnswerCheck) and not result.passed)


def auditable(results: Sequence[Result], count: int) -> list[Result]:
    """Episodes whose checks are beyond doubt, and ask for nothing that a judge is not shown."""

    def is_decided(result: Result) -> bool:
        answer = result.trajectory.outcome.answer
        match result.task.check:
            case AnswerCheck(accepted=accepted) if answer and accepted:
                return result.passed or all_numbers(answer, *accepted)
            case (
                SiteCheck(accepted=())
                | ArenaCheck(exact=None, includes=(), means=(), infeasible=None)
            ):
                return bool(answer)
        return False

    decided = [result for result in results if result.verdict and is_decided(result)]
    return random.Random(0).sample(decided, min(count, len(decided)))


def consult(
    judges: Sequence[Teaching], results: Sequence[Result], audited: Sequence[Result]
) -> Judging | None:
    """None if the cost cap cannot pay for them all."""
    judging = Judging({}, {})

    async def work(judge: Teaching) -> bool:
        verdicts = judging.verdicts[judge_name(judge)] = {}
        audit = judging.audit[judge_name(judge)] = {}
        async with judge.open() as teacher:
            asker = Asker(teacher.judge, judge.workspace.prompts, STAGE)

            async def rule(result: Result) -> None:
                verdicts[result.trajectory.id] = await _verdict(asker, result)

            async def opine(result: Result) -> None:
                audit[result.trajectory.id] = await _opinion(asker, result)

            ruling, auditing = Pool(teacher, rule), Pool(teacher, opine)
            await ruling.run(list(filter(needs_a_judge, results)), "Judging")
            await auditing.run(audited, "Auditing")
            return not (ruling.capped or auditing.capped)

    if len(set(map(judge_name, judges))) < len(judges):
        raise SettingsError("Two judges have one name; list each model once.")
    return judging if all(run_blocking(work(judge)) for judge in judges) else None


def by_majority(results: Sequence[Result], panel: Sequence[dict[str, Verdict]]) -> list[Result]:
    """An episode on which a judge failed has no verdict, so it is left out."""

    def decided(result: Result) -> Result:
        if not (panel and needs_a_judge(result)):
            return result
        votes = [each[result.trajectory.id] for each in panel if result.trajectory.id in each]
        if len(votes) < len(panel):
            return result._replace(verdict=None)
        passed = majority([vote.passed for vote in votes])
        return result._replace(verdict=next(vote for vote in votes if vote.passed == passed))

    return list(map(decided, results))


async def _verdict(asker: Asker, result: Result) -> Verdict:
    task, run, _ = result
    if isinstance(task.check, ArenaCheck):
        return await judge_arena(asker, task, task.check, run.outcome)
    return await (
        AnswerJudge(asker).judge(task, run) if task.check else web_judge(asker, task, run)
    )


async def _opinion(asker: Asker, result: Result) -> bool:
    task, run, _ = result
    if task.skill == "research":
        return await AnswerJudge(asker).agrees(task, run.outcome.answer or "")
    return (await web_judge(asker, task, run)).passed
