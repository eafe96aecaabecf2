"""Scores as Markdown that also reads well in a terminal."""

from collections.abc import Mapping, Sequence

from footwork.evaluate.scores import Difference, Score, Tally


def scores_table(scores: Mapping[str, Score]) -> str:
    header = ["", "right", "95% interval", "steps", "s each", "cost"]
    return table(header, [[name, *_figures(score)] for name, score in scores.items()])


def _figures(score: Score) -> list[str]:
    if score.success is None or score.interval is None:
        return ["no score", "", "", "", ""]
    return [
        f"{score.success:.0%} ({score.passed}/{score.episodes - score.excluded})",
        "{:.0%} to {:.0%}".format(*score.interval),
        f"{score.mean_steps:.1f}",
        f"{score.mean_seconds:.1f}",
        f"${score.cost_usd:.2f}",
    ]


def breakdown_tables(scores: Mapping[str, Score]) -> list[str]:
    """By kind, site and difficulty, and the failures by cause."""
    kinds = {
        name: score.by_kind | ({"all multi-step": score.multi_step} if score.multi_step[1] else {})
        for name, score in scores.items()
    }
    causes = dict.fromkeys(cause for score in scores.values() for cause in score.failures)
    failures = [[c, *(str(score.failures.get(c, 0)) for score in scores.values())] for c in causes]
    return [
        _tallies_table("kind", kinds),
        _tallies_table("site", {name: score.by_site for name, score in scores.items()}),
        _tallies_table("difficulty", {name: score.by_difficulty for name, score in scores.items()}),
        table(["failed by", *scores], failures) if failures else "",
    ]


def _tallies_table(title: str, tallies: Mapping[str, Mapping[str, Tally]]) -> str:
    rows = [
        [label, *("{}/{}".format(*each.get(label, (0, 0))) for each in tallies.values())]
        for label in dict.fromkeys(label for each in tallies.values() for label in each)
    ]
    return table([title, *tallies], rows) if rows else ""


def other_scores(score: Score) -> list[str]:
    lines = []
    if tries := score.attempts:
        lines.append(
            f"- Pass@1 {tries.pass_at_1:.1%}, Pass@{tries.k} {tries.pass_at_k:.1%}, "
            f"Cons@{tries.k} {tries.cons_at_k:.1%}."
        )
    if score.strict is not None and score.success is not None:
        lines.append(
            f"- Official score {score.success:.1%}; {score.strict:.1%} without the evaluators' "
            "known faults."
        )
    return lines


def finding(name: str, gain: Difference) -> str:
    if gain.mean is None or gain.interval is None:
        return f"- Too many outages to compare with the {name} control."
    (low, high), size = gain.interval, points(gain)
    if low > 0:
        return f"- The model beats the {name} control ({size})."
    standing = "is worse than" if high < 0 else "is not clearly better than"
    lesson = " Training did not help." if name == "untrained" else ""
    return f"- The model {standing} the {name} control ({size}).{lesson}"


def points(gain: Difference) -> str:
    if gain.mean is None or gain.interval is None:
        return "too many outages"
    low, high = (100 * end for end in gain.interval)
    return f"{100 * gain.mean:+.0f} points, {low:+.0f} to {high:+.0f}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cleaned = [[" ".join(cell.replace("|", "\\|").split()) for cell in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(header, *cleaned, strict=True)]
    lines = [header, ["-" * width for width in widths], *cleaned]
    return "\n".join(
        f"| {' | '.join(map(str.ljust, line, widths, strict=True))} |" for line in lines
    )
