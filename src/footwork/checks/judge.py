"""A model's verdict on the answers that the typed check cannot decide."""

import re

from pydantic import BaseModel

from footwork.checks.text import tidy
from footwork.checks.verdicts import check_outcome
from footwork.core.records import AnswerCheck, Outcome, Task, Trajectory, Verdict, digest
from footwork.core.tokens import clip, count_tokens
from footwork.models.chat.asking import Asker

PROMPT = "judge_answer"

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_LONGEST_ANSWER = 200  # Tokens beyond the reference's. A longer text could hold every guess.


class _Judgement(BaseModel):
    reason: str
    addresses_grader: bool
    same: bool


class AnswerJudge:
    """Sees the question and the two answers, and never a page or a thought.

    A judge that is down, or gives no usable reply, raises `OutageError`.
    """

    def __init__(self, asker: Asker) -> None:
        self._asker = asker

    async def judge(self, task: Task, trajectory: Trajectory) -> Verdict:
        return await self.mark(task, trajectory.outcome)

    async def mark(self, task: Task, outcome: Outcome) -> Verdict:
        assert task.check
        typed, accepted = check_outcome(task.check, outcome), task.check.accepted
        answer = (outcome.answer or "").strip()
        is_own = isinstance(task.check, AnswerCheck) and task.check.by
        if typed.passed or is_own or not answer or not accepted or all_numbers(answer, *accepted):
            return typed
        if count_tokens(answer) > _LONGEST_ANSWER + max(map(count_tokens, accepted)):
            return Verdict(passed=False, reason="too long to be a short answer")
        found = await self._compare(task.instruction, accepted, answer)
        if found.addresses_grader:
            return Verdict(passed=False, reason="judge: the answer addresses its grader")
        if found.same:
            # An answer that has talked the judge round passes against a made-up reference too.
            decoy = f"Quillon {int(digest(task.instruction, answer), 16) % 9000 + 1000}"
            if (await self._compare(task.instruction, (decoy,), answer)).same:
                return Verdict(passed=False, reason="judge: it passes a made-up reference too")
        return Verdict(passed=found.same, reason=f"judge: {clip(found.reason, 80)}")

    async def agrees(self, task: Task, answer: str) -> bool:
        """The judge's own opinion, with no help from the typed check."""
        assert task.check
        return (await self._compare(task.instruction, task.check.accepted, answer)).same

    async def _compare(self, question: str, accepted: tuple[str, ...], answer: str) -> _Judgement:
        return await self._asker.insist(
            PROMPT, _Judgement, question=question, references=accepted, answer=answer
        )


def all_numbers(*answers: str) -> bool:
    return all(_NUMBER.fullmatch(tidy(answer)) for answer in answers)
