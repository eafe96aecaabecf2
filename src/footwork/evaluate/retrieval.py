"""The retrieval control, and how it shares questions with a student."""

from collections.abc import Collection, Sequence

from footwork.core.protocols import History
from footwork.core.records import Step, Trajectory
from footwork.core.turns import NOT_FOUND, answer_turn
from footwork.envs.research.answerer import Answerer
from footwork.envs.research.ranking import stems
from footwork.rollout.episodes import Result
from footwork.teachers.builtin.wording import all_wordings

_SURE, _UNSURE = "Sure: ", "Unsure: "
_MOST_STRANGE = 0.15  # Of a question's words.


class RetrievalPolicy:
    """Answers in one turn. Its thought says how sure it is, and quotes the page."""

    name = "retrieval"

    def __init__(self, answerer: Answerer, without: Collection[str]) -> None:
        self._answerer = answerer
        self._without = without

    async def act(self, history: History) -> Step:
        turn = answer_turn("No passage says.", NOT_FOUND)
        if found := await self._answerer.answer(history.instruction, self._without):
            turn = answer_turn((_SURE if found.is_sure else _UNSURE) + found.quote, found.answer)
        return Step(observation=history.observation, turn=turn)


def is_trusted(student: Trajectory) -> bool:
    """A small student matches words. Its answer counts if a page showed it, and if it has met
    nearly every word of the question, on the pages or in its lessons."""
    seen = " ".join(step.observation.text for step in student.steps)
    asked = stems(student.instruction)
    strange = asked - stems(seen) - stems(all_wordings("train"))
    return bool(student.outcome.quote) and len(strange) <= _MOST_STRANGE * len(asked)


def together(student: Sequence[Result], retrieval: Sequence[Result]) -> list[Result]:
    """What `ask` gives from both: retrieval's answer, unless it is unsure and the other trusted."""
    own = {result.task.id: result for result in reversed(student)}

    def chosen(read: Result) -> Result:
        is_sure = any(step.turn.thought.startswith(_SURE) for step in read.trajectory.steps)
        other = own[read.task.id]
        return other if not is_sure and is_trusted(other.trajectory) else read

    return list(map(chosen, retrieval))
