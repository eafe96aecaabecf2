"""Drafting questions on a site whose facts would not fit in memory together.

Pages are dealt at random into shards. One shard's drafts are kept only if they still have their
one answer beside each other shard, so a question is checked against the whole site.
"""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import Self

from footwork.core.progress import progress
from footwork.core.records import Page, Split, digest
from footwork.teachers.builtin.catalogue import Catalogue, PageFacts, read_page
from footwork.teachers.builtin.questions import KINDS, Draft
from footwork.teachers.builtin.splits import HELD_OUT_FIRST

SHARD_PAGES = 5000

type _Question = tuple[str, tuple[str, ...]]  # A kind, and a draft's identity.
type Placed = dict[_Question, tuple[str, Draft]]  # With the page that it counts against.


class Shards:
    """Their files are in `folder`, and have no names."""

    def __init__(self, pages: int, folder: Path) -> None:
        self._resources = ExitStack()
        self._files = [
            self._resources.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
            for _ in range(-(-pages // SHARD_PAGES))
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def __len__(self) -> int:
        return len(self._files)

    def read(self, pages: Iterable[Page]) -> None:
        for page in pages:
            pickle.dump(read_page(page), self._files[int(digest(page.url), 16) % len(self)])

    def catalogue(self, *numbers: int) -> Catalogue:
        return Catalogue(chain.from_iterable(map(self._facts, numbers)))

    def drafts(self, number: int, own: Catalogue, splits: Mapping[str, Split]) -> Placed:
        """`own` is the shard's catalogue."""
        names, drafts = {subject.name for subject in own.subjects}, _placed(own, splits)
        others = [other for other in range(len(self)) if other != number]
        if not others:
            return drafts
        with progress("Checking against the rest", unit="shards", total=len(others)) as bar:
            for other in others:
                both = self.catalogue(number, other)
                both.subjects = [subject for subject in both.subjects if subject.name in names]
                again = _placed(both, splits)
                drafts = {
                    question: min(place, again[question], key=lambda p: _rank(splits[p[0]]))
                    for question, place in drafts.items()
                    if question in again and again[question][1].accepted == place[1].accepted
                }
                del both, again  # Before the next pair is loaded.
                bar.update()
        return drafts

    def _facts(self, number: int) -> Iterator[PageFacts]:
        file = self._files[number]
        file.seek(0)
        with suppress(EOFError):
            while True:
                yield pickle.load(file)


def _placed(catalogue: Catalogue, splits: Mapping[str, Split]) -> Placed:
    """A question that needs any held-out page is itself held out. Two pages may state one fact."""
    twins: dict[_Question, list[tuple[str, Draft]]] = defaultdict(list)
    for kind, drafts in KINDS.items():
        for draft in drafts(catalogue):
            twins[kind, draft.identity] += ((url, draft) for url in draft.urls)
    return {
        question: min(places, key=lambda place: _rank(splits[place[0]]))
        for question, places in twins.items()
    }


def _rank(split: Split) -> int:
    return HELD_OUT_FIRST.index(split)
