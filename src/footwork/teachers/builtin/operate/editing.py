"""Refining a trajectory by rule: cutting the steps that did nothing, or that came full circle."""

from collections.abc import Sequence

from footwork.core.briefs import page_of
from footwork.core.records import Step


def without_detours(steps: Sequence[Step]) -> list[Step]:
    """Where a page comes round again, go on from its last showing. The edit must be replayed:
    a step can change the site and leave the page as it was."""
    pages = [page_of(step.observation.text) for step in steps]
    last = {page: number for number, page in enumerate(pages)}
    kept, number = [], 0
    while number < len(steps):
        number = last[pages[number]]
        kept.append(steps[number])
        number += 1
    return kept
