"""How several judges compare with each other, and with executable checks."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from footwork.core.records import Record
from footwork.evaluate.scores import Tally
from footwork.evaluate.tables import table

type Opinions = Mapping[str, Mapping[str, bool]]  # By judge, then by episode.


class JudgeFigures(Record):
    success: float | None  # The score if it judged alone.
    false_passes: Tally  # Of the audited episodes that failed their checks.
    false_fails: Tally  # Of those that passed.


class Agreement(Record):
    judges: tuple[str, str]
    episodes: int
    share: float
    kappa: float | None  # Cohen's. None if both always say the same one thing.


class Panel(Record):
    by_judge: dict[str, JudgeFigures]
    agreements: list[Agreement]

    def describe(self) -> str:
        rows = [
            [
                name,
                "no score" if judge.success is None else f"{judge.success:.0%}",
                "{}/{}".format(*judge.false_passes),
                "{}/{}".format(*judge.false_fails),
            ]
            for name, judge in self.by_judge.items()
        ]
        lines = [
            f"- {' and '.join(pair.judges)} agree on {pair.share:.0%} of {pair.episodes} episodes"
            + ("." if pair.kappa is None else f" (kappa {pair.kappa:.2f}).")
            for pair in self.agreements
        ]
        header = ["judge", "its score", "passed what checks fail", "failed what checks pass"]
        return f"{table(header, rows)}\n\n{'\n'.join(lines)}".strip()


def panel_of(
    successes: Mapping[str, float | None], opinions: Opinions, checked: Mapping[str, bool]
) -> Panel:
    """`checked` has the executable checks' verdicts on the episodes that were audited."""

    def errors(judge: str, truth: bool) -> Tally:
        said = [
            opinions[judge][id] for id in checked if checked[id] == truth and id in opinions[judge]
        ]
        return sum(opinion != truth for opinion in said), len(said)

    pairs = (_agreement(opinions, *pair) for pair in combinations(successes, 2))
    return Panel(
        by_judge={
            judge: JudgeFigures(
                success=success, false_passes=errors(judge, False), false_fails=errors(judge, True)
            )
            for judge, success in successes.items()
        },
        agreements=[pair for pair in pairs if pair],
    )


def majority(votes: Sequence[bool]) -> bool:
    """A tie fails."""
    return 2 * sum(votes) > len(votes)


def _agreement(opinions: Opinions, one: str, other: str) -> Agreement | None:
    both = [
        (said, opinions[other][id]) for id, said in opinions[one].items() if id in opinions[other]
    ]
    if not both:
        return None
    share = fmean(a == b for a, b in both)
    first, second = (fmean(votes) for votes in zip(*both, strict=True))
    chance = first * second + (1 - first) * (1 - second)
    kappa = (share - chance) / (1 - chance) if chance < 1 else None
    return Agreement(judges=(one, other), episodes=len(both), share=share, kappa=kappa)
