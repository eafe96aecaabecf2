"""The two questions that WebArena puts to a model."""

from pydantic import BaseModel

from footwork.checks.judge import AnswerJudge
from footwork.checks.webarena import arena_verdict
from footwork.core.records import AnswerCheck, ArenaCheck, Outcome, Task, Verdict
from footwork.models.chat.asking import Asker


class _Reason(BaseModel):
    analysis: str
    same: bool


async def judge_arena(asker: Asker, task: Task, check: ArenaCheck, outcome: Outcome) -> Verdict:
    if check.infeasible is not None:
        texts = {"task": task.instruction, "reason": check.infeasible, "report": outcome.answer}
        right = (await asker.insist("judge_reason", _Reason, **texts)).same
    else:
        references = [AnswerCheck(accepted=(meaning,)) for meaning in check.means]
        parts = [task.model_copy(update={"check": reference}) for reference in references]
        right = all([(await AnswerJudge(asker).mark(part, outcome)).passed for part in parts])
    return arena_verdict(check, outcome, judged_right=right)
