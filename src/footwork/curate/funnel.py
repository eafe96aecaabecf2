"""How many questions and trajectories were made, and where the rest were lost."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from pydantic import Field

from footwork.core.records import Record, Split, Stage, Trajectory
from footwork.curate.filter import Fate


class Attempt(NamedTuple):
    """A trajectory has no fate while it waits for a judge."""

    trajectory: Trajectory
    fate: Fate | None

    @property
    def kept(self) -> bool:
        return self.fate is not None and self.fate.rejection is None


class Funnel(Record):
    """Every question that was written is either dropped or among `questions`."""

    written: int = 0
    dropped: dict[str, int] = Field(default_factory=dict)
    rewrites_rejected: dict[str, int] = Field(default_factory=dict)
    questions: int = 0
    attempted: int = 0  # Training and dev questions with a trajectory.
    sampled: int = 0
    rejected: dict[Stage, dict[str, int]] = Field(default_factory=dict)
    unjudged: int = 0
    kept: int = 0
    rl_pool: int = 0

    def describe(self) -> str:
        lines = [f"{self.written} questions written"]
        lines += _losses("dropped", self.dropped)
        lines += _losses("rewrites rejected on the way", self.rewrites_rejected)
        lines.append(f"{self.questions} questions kept")
        lines.append(f"{self.sampled} trajectories sampled for {self.attempted} of them")
        for stage, reasons in self.rejected.items():
            lines += _losses(f"rejected for {stage}", reasons)
        if self.unjudged:
            lines.append(f"  {self.unjudged} still wait for the judge")
        lines.append(f"{self.kept} trajectories kept")
        lines.append(f"{self.rl_pool} training questions with none kept, in the RL pool")
        return "\n".join(line.replace(line.lstrip(), f"- {line.lstrip()}") for line in lines)

    def losses(self) -> Counter[str]:
        """Of trajectories, by reason."""
        losses = Counter({"no verdict from the judge": self.unjudged})
        for reasons in self.rejected.values():
            losses.update(reasons)
        return +losses

    def biggest_loss(self) -> str:
        """The commonest reason at the last step that was reached."""
        losses = self.losses() if self.sampled else Counter(self.dropped)
        total = f"{self.sampled} trajectories" if self.sampled else f"{self.written} questions"
        return next((f"{why}, {n} of {total}" for why, n in losses.most_common(1)), "no reply")


def with_fates(questions: Funnel, tried: Iterable[tuple[Split, Sequence[Fate | None]]]) -> Funnel:
    """The funnel of the questions, carried on through the fates of each one's trajectories."""
    attempted = sampled = unjudged = pool = 0
    rejections: dict[Stage, Counter[str]] = {stage: Counter() for stage in get_args(Stage)}
    for split, fates in tried:
        attempted, sampled = attempted + bool(fates), sampled + len(fates)
        for fate in fates:
            if fate is None:
                unjudged += 1
            elif fate.rejection:
                rejections[fate.rejection.stage][fate.rejection.reason] += 1
        pool += in_rl_pool(split, fates)
    counts = {
        "attempted": attempted,
        "sampled": sampled,
        "rejected": {stage: dict(each.most_common()) for stage, each in rejections.items() if each},
        "unjudged": unjudged,
        "kept": sampled - unjudged - sum(each.total() for each in rejections.values()),
        "rl_pool": pool,
    }
    return questions.model_copy(update=counts)


def in_rl_pool(split: Split, fates: Sequence[Fate | None]) -> bool:
    """Whether a training question was tried, and every try was rejected."""
    return split == "train" and bool(fates) and all(fate and fate.rejection for fate in fates)


def _losses(what: str, reasons: dict[str, int]) -> list[str]:
    listed = ", ".join(f"{count} {reason}" for reason, count in reasons.items())
    return [f"  {sum(reasons.values())} {what}: {listed}"] if reasons else []
