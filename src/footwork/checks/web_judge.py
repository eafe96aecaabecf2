"""WebJudge: requirements from the task, evidence from each screen, and a verdict from both."""

from typing import Annotated

from pydantic import BaseModel, Field

from footwork.core.briefs import page_of, step_briefs
from footwork.core.records import Observation, Task, Trajectory, Verdict
from footwork.core.tokens import clip
from footwork.models.chat.asking import Asker

_TELLING = 3  # The least rating, of 5, for a screen to be shown with the verdict.
_MOST_SCREENS = 50


class _Requirements(BaseModel):
    requirements: list[str] = Field(min_length=1)


class _Rating(BaseModel):
    evidence: str
    rating: Annotated[int, Field(ge=1, le=5)]


class _Ruling(BaseModel):
    analysis: str
    success: bool


async def web_judge(asker: Asker, task: Task, trajectory: Trajectory) -> Verdict:
    """It sees neither thoughts nor the answer. A step with no screenshot is shown as text."""
    needs = await asker.insist("webjudge_requirements", _Requirements, task=task.instruction)
    given = {"task": task.instruction, "requirements": needs.requirements}
    telling: list[tuple[Observation, str]] = []
    for seen in (step.observation for step in trajectory.steps):
        found = await asker.insist(
            "webjudge_screen", _Rating, _images(seen), page=_text(seen), **given
        )
        if found.rating >= _TELLING:
            telling.append((seen, found.evidence))
    telling = telling[:_MOST_SCREENS]
    briefs = zip(trajectory.steps, step_briefs(trajectory.steps), strict=True)
    ruling = await asker.insist(
        "webjudge_verdict",
        _Ruling,
        _images(*(seen for seen, _ in telling)),
        actions=[brief["action"] for step, brief in briefs if step.turn.call],
        screens=[{"page": _text(seen), "evidence": evidence} for seen, evidence in telling],
        **given,
    )
    reason = f"judge: {clip(ruling.analysis, 80)}"
    return Verdict(passed=ruling.success, reason=reason, cause="judged not done")


def _images(*screens: Observation) -> list[str]:
    return [seen.image for seen in screens if seen.image]


def _text(seen: Observation) -> str:
    return "" if seen.image else page_of(seen.text)
