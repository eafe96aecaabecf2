"""Telling when two questions ask the same thing."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator

from footwork.core.records import Task, digest
from footwork.envs.research.ranking import stems
from footwork.teachers.model.quotes import words

# The Jaccard similarity at which two questions with one answer are the same. "On" or "2" answers
# many questions in one wording, so those that rest on different pages must be more alike.
_ALIKE, _ALIKE_ELSEWHERE = 0.6, 0.85
_PROBES = 4


class Asked:
    """Questions seen so far. A rewritten question is also known by its earlier forms."""

    def __init__(self, tasks: Iterable[Task] = ()) -> None:
        self._exact: set[str] = set()
        self._similar: dict[tuple[str, str], list[tuple[str, tuple[str, ...]]]] = defaultdict(list)
        for task in tasks:
            self.add(task)

    def __contains__(self, task: Task) -> bool:
        own = _pages(task)
        return any(digest(*key) in self._exact for key in _keys(task)) or any(
            len(terms.intersection(other.split())) / len(terms.union(other.split()))
            >= (_ALIKE_ELSEWHERE if own and pages and own.isdisjoint(pages) else _ALIKE)
            for probe, terms in _probes(task)
            for other, pages in self._similar.get(probe, ())
        )

    def add(self, task: Task) -> None:
        self._exact.update(digest(*key) for key in _keys(task))
        pages = tuple(_pages(task))
        for probe, terms in _probes(task):
            self._similar[probe].append((sys.intern(" ".join(terms)), pages))


def _pages(task: Task) -> set[str]:
    return {evidence.url for evidence in task.evidence}


def _forms(task: Task) -> list[str]:
    return [task.instruction, *(revision.instruction for revision in task.revisions)]


def _answer(task: Task) -> str:
    answer = task.check.accepted[0] if task.check and task.check.accepted else ""
    return " ".join(words(answer)) or answer


def _keys(task: Task) -> Iterator[tuple[str, ...]]:
    """The same words, or the same answer from the same quote."""
    for form in _forms(task):
        yield ("words", *form.casefold().strip(" ?.").split())
    for evidence in task.hops[-1].evidence if task.hops else ():
        if evidence.quote:
            yield ("fact", _answer(task), evidence.url, *words(evidence.quote))


def _probes(task: Task) -> Iterator[tuple[tuple[str, str], set[str]]]:
    """Similar questions very likely share one of the terms that hash lowest."""
    for form in _forms(task):
        terms = stems(form)
        for term in sorted(terms, key=digest)[:_PROBES]:
            yield (_answer(task), term), terms
