"""The three stages in order, with each trajectory's fate stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from footwork.checks.judge import AnswerJudge
from footwork.checks.verdicts import check_outcome
from footwork.core.records import Record, Rejection, Task, Tool, Trajectory
from footwork.core.settings.synthesis import CurateSettings
from footwork.curate.review import review
from footwork.curate.rules import check_rules
from footwork.curate.validity import check_validity
from footwork.models.chat.asking import Asker
from footwork.store.records import Notes


class Fate(Record):
    """What the filter made of a trajectory. It is kept if there is no rejection."""

    rejection: Rejection | None = None


def stored_fate(notes: Notes, curation: str, trajectory: Trajectory) -> Fate | None:
    return notes.get(f"fate {curation} {trajectory.id}", Fate)


@dataclass(frozen=True)
class Filter:
    """`name` stands for one run under one set of rules. With no `judge`, only rules apply."""

    name: str
    notes: Notes
    tools: Sequence[Tool]
    settings: CurateSettings
    judge: Asker | None

    async def keeps(self, task: Task, trajectory: Trajectory) -> bool:
        """A judge's outage is raised and nothing is stored, so that it is asked again."""
        fate = stored_fate(self.notes, self.name, trajectory)
        if fate is None:
            fate = Fate(rejection=await self._rejection(task, trajectory))
            self.notes.put(f"fate {self.name} {trajectory.id}", fate)
        return fate.rejection is None

    async def _rejection(self, task: Task, trajectory: Trajectory) -> Rejection | None:
        found = (
            check_validity(trajectory, self.tools)
            or await self._incorrect(task, trajectory)
            or check_rules(trajectory, self.settings)
        )
        if found is None and self.judge and self.settings.by_model:
            return await review(trajectory, self.judge)
        return found

    async def _incorrect(self, task: Task, trajectory: Trajectory) -> Rejection | None:
        if task.check is None:
            return Rejection(stage="correctness", reason="no_reference")
        if self.judge:
            verdict = await AnswerJudge(self.judge).judge(task, trajectory)
        else:
            verdict = check_outcome(task.check, trajectory.outcome)
        return None if verdict.passed else incorrect(trajectory.outcome.gave_up, verdict.reason)


def incorrect(gave_up: bool, detail: str) -> Rejection:
    reason = "gave_up" if gave_up else "wrong_answer"
    return Rejection(stage="correctness", reason=reason, detail=detail)
