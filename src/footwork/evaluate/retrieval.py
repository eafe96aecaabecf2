"""The retrieval control, and how it shares questions with a student."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Literal

from footwork.core.protocols import History
from footwork.core.records import Step, Trajectory
from footwork.core.turns import NOT_FOUND, answer_turn
from footwork.envs.research import spans
from footwork.envs.research.answerer import Answerer, Found
from footwork.envs.research.ranking import stems
from footwork.rollout.episodes import Result
from footwork.teachers.builtin.wording import all_wordings

type Stance = Literal["Settled", "Wordy", "Unsure"]

_PHRASE_WORDS = 6  # More is a passage, which was asked for.
_MOST_STRANGE = 0.15  # Of a question's words.


class RetrievalPolicy:
    """Answers in one turn. Its thought gives its stance, and quotes the page."""

    name = "retrieval"

    def __init__(self, answerer: Answerer, without: Collection[str]) -> None:
        self._answerer = answerer
        self._without = without

    async def act(self, history: History) -> Step:
        found = await self._answerer.answer(history.instruction, self._without)
        thought = f"{stance_of(found, history.instruction)}: {found.quote}"
        turn = answer_turn(thought, found.answer or NOT_FOUND)
        return Step(observation=history.observation, turn=turn)


def stance_of(found: Found, question: str) -> Stance:
    """Where it is settled, a student could do no better, and is not asked."""
    if not _is_familiar(question, found.read):
        return "Settled"
    if not found.is_sure:
        return "Unsure"
    return "Wordy" if 1 < len((found.answer or "").split()) <= _PHRASE_WORDS else "Settled"


def overrules(student: Trajectory, stance: str, answer: str | None) -> bool:
    """A student's answer must be from a page. Against a sure reader, it may only cut words."""
    seen = " ".join(step.observation.text for step in student.steps)
    if not (student.outcome.quote and _is_familiar(student.instruction, seen)):
        return False
    is_part = bool(spans.find(student.outcome.answer or "", answer or ""))
    return stance == "Unsure" or (stance == "Wordy" and is_part)


def together(student: Sequence[Result], retrieval: Sequence[Result]) -> list[Result]:
    """What `ask` gives from both."""
    own = {result.task.id: result for result in reversed(student)}

    def chosen(read: Result) -> Result:
        stance = "".join(step.turn.thought for step in read.trajectory.steps).partition(":")[0]
        other = own[read.task.id]
        return (
            other if overrules(other.trajectory, stance, read.trajectory.outcome.answer) else read
        )

    return list(map(chosen, retrieval))


@cache
def _taught_stems() -> frozenset[str]:
    return frozenset(stems(all_wordings("train")))


def _is_familiar(question: str, pages: str) -> bool:
    """A small student matches words, so it needs nearly all of them in its lessons or the pages."""
    asked = stems(question)
    strange = asked - stems(pages) - _taught_stems()
    return len(strange) <= _MOST_STRANGE * len(asked)
