"""Plots as SVG, with no script and no outside file. They take the colour of their text."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from itertools import pairwise

from footwork.evaluate.scores import Score

_WIDTH, _RIGHT, _ROW = 640, 56, 30
_ACCENT = "#2f7de1"
_LONGEST_LABEL = 30


def scores_plot(scores: Mapping[str, Score], title: str) -> str:
    """A row for each policy: its success, and the 95% interval."""
    labels = [
        name if len(name) <= _LONGEST_LABEL else f"{name[:_LONGEST_LABEL]}…" for name in scores
    ]
    left, bottom = 20 + 7.5 * max(map(len, labels)), 8 + _ROW * len(scores)

    def x(share: float) -> float:
        return left + share * (_WIDTH - _RIGHT - left)

    marks = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        marks += [_rule(x(tick), 8, x(tick), bottom), _text(x(tick), bottom + 16, f"{tick:.0%}")]
    for row, (label, score) in enumerate(zip(labels, scores.values(), strict=True)):
        y = 8 + _ROW * (row + 0.5)
        marks.append(_text(left - 12, y + 4, label, "end"))
        if score.success is not None and score.interval:
            low, high = score.interval
            marks += [_line([(x(low), y), (x(high), y)]), _dot(x(score.success), y)]
            marks.append(_text(_WIDTH - 8, y + 4, f"{score.success:.0%}", "end"))
    return _svg(title, bottom + 26, marks)


def scaling_plot(points: Sequence[tuple[int, Score]], title: str) -> str:
    """Success against the number of trajectories, on a logarithmic axis."""
    left, top, bottom = 56, 12, 250
    least, most = (math.log(pick(count for count, _ in points)) for pick in (min, max))

    def x(count: int) -> float:
        return (
            left + 24 + (math.log(count) - least) / (most - least or 1) * (_WIDTH - 2 * left - 24)
        )

    def y(share: float) -> float:
        return bottom - share * (bottom - top)

    marks = [_text(_WIDTH / 2, bottom + 38, "trajectories")]
    for tick in (0, 0.25, 0.5, 0.75, 1):
        marks += [_rule(left, y(tick), _WIDTH - 16, y(tick))]
        marks += [_text(left - 8, y(tick) + 4, f"{tick:.0%}", "end")]
    scored = [
        (x(n), s.success, s.interval) for n, s in points if s.success is not None and s.interval
    ]
    marks += [_text(x(count), bottom + 18, str(count)) for count, _ in points]
    marks += [_line([(a[0], y(a[1])), (b[0], y(b[1]))]) for a, b in pairwise(scored)]
    for at, success, (low, high) in scored:
        marks += [_line([(at, y(low)), (at, y(high))], 0.45), _dot(at, y(success))]
    return _svg(title, bottom + 48, marks)


def curve_plot(values: Sequence[float], steps: int, title: str) -> str:
    """A figure over a training run, whose `values` are evenly spread over its steps."""
    left, top, bottom = 56, 12, 170
    low, high = min(0, *values), max(*values, 1e-9)

    def y(value: float) -> float:
        return bottom - (value - low) / (high - low) * (bottom - top)

    marks = [_text(left, bottom + 18, "1"), _text(_WIDTH - 16, bottom + 18, f"step {steps}", "end")]
    for tick in (low, (low + high) / 2, high):
        marks += [_rule(left, y(tick), _WIDTH - 16, y(tick))]
        marks += [_text(left - 8, y(tick) + 4, f"{tick:.2f}", "end")]
    stride = (_WIDTH - 16 - left) / max(1, len(values) - 1)
    points = [(left + number * stride, y(value)) for number, value in enumerate(values)]
    return _svg(title, bottom + 28, [*marks, _line(points), _dot(*points[-1])])


def _svg(title: str, height: float, marks: Sequence[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height:g}" role="img" '
        'font-family="system-ui, sans-serif" font-size="13" fill="currentColor">'
        f"<title>{escape(title)}</title>{''.join(marks)}</svg>"
    )


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _rule(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="currentColor" opacity=".15"/>'


def _line(points: Sequence[tuple[float, float]], opacity: float = 1) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    style = f'fill="none" stroke="{_ACCENT}" stroke-width="2" opacity="{opacity}"'
    return f'<polyline points="{path}" {style}/>'


def _dot(x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" fill="{_ACCENT}"/>'
