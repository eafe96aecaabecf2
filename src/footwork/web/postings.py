"""Scores for the common terms of a large index, worked out ahead.

FTS5 scores every passage that holds any word of a query, which on a large site takes seconds.
A query's BM25 is the sum of its terms', so adding stored arrays gives the same ranking.
"""

import math
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from footwork.core.progress import progress

_COMMON = 300  # Passages. FTS5 scores fewer than these in a millisecond.
_K1, _B = 1.2, 0.75  # As FTS5's bm25() has them.
_LEAST_IDF = 1e-6
# In place of a term: where each page's passages start, when all are numbered in a row.
_FIRSTS = ""
_SAMPLE_STEP = 64

type _Scores = tuple[NDArray[np.integer], NDArray[np.floating]]


class Postings:
    """`weights` are by column. A passage's rowid, shifted right by `shift`, is its page's id."""

    def __init__(
        self, database: sqlite3.Connection, weights: Mapping[str, float], shift: int
    ) -> None:
        self._database = database
        self._weights = weights
        self._shift = shift

    def build(self) -> None:
        """The caller commits."""
        run = self._database.execute
        run("CREATE VIRTUAL TABLE IF NOT EXISTS temp.terms USING fts5vocab(main, passages, row)")
        run(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.uses USING fts5vocab(main, passages, instance)"
        )
        sizes = run("SELECT id, sz FROM passages_docsize ORDER BY id")
        rows = np.fromiter(((id, _sum_of_varints(size)) for id, size in sizes), (np.int64, 2))
        firsts = np.concatenate([[0], np.bincount(rows[:, 0] >> self._shift).cumsum()])
        damping = _K1 * (1 - _B + _B * rows[:, 1] / rows[:, 1].mean())
        column = " ".join(f"WHEN '{name}' THEN {n}" for n, name in enumerate(self._weights))
        weights, width = np.array([*self._weights.values()]), len(self._weights)
        uses = (
            f"SELECT group_concat(doc * {width} + CASE col {column} END) FROM uses WHERE term = ?"
        )
        common = run("SELECT term FROM terms WHERE doc >= ?", (_COMMON,)).fetchall()
        with progress("Indexing", unit="terms", total=len(common)) as bar:
            for term in common:
                found = np.fromstring(run(uses, term).fetchone()[0], np.int64, sep=",")
                numbers = self._numbers(found // width, firsts)  # In order.
                starts = np.flatnonzero(np.diff(numbers, prepend=-1))
                numbers, counts = numbers[starts], np.add.reduceat(weights[found % width], starts)
                idf = math.log((len(rows) - len(numbers) + 0.5) / (len(numbers) + 0.5))
                scores = max(idf, _LEAST_IDF) * counts * (_K1 + 1) / (counts + damping[numbers])
                self._put(term[0], (numbers, scores))
                bar.update()
        self._put(_FIRSTS, (firsts, np.empty(0)))

    def best(
        self, terms: Collection[str], limit: int, only: Iterable[int] | None, without: Iterable[int]
    ) -> dict[int, float]:
        """The scores of the best passages, by rowid. `only` and `without` are pages' ids."""
        stored = self._get(_FIRSTS)
        assert stored
        firsts = stored[0].astype(np.int64)
        totals = np.zeros(firsts[-1], np.float32)
        for term, stem in self._stems(terms).items():
            np.add.at(totals, *(stem and self._get(stem)) or self._from_fts(term, firsts))
        if only is not None:
            wanted = np.isin(np.arange(len(firsts) - 1), list(only))
            totals *= wanted.repeat(np.diff(firsts))
        for page in without:
            totals[firsts[page] : firsts[page + 1]] = 0
        # The best of a sample bound the best of all from below, which leaves few to sort.
        floor = np.sort(totals[::_SAMPLE_STEP])[-limit:][0] * (len(totals) > limit * _SAMPLE_STEP)
        near = np.flatnonzero(totals >= max(floor, np.finfo(np.float32).tiny))
        if len(near) > limit:
            near = near[totals[near] >= np.partition(totals[near], -limit)[-limit]]
        best = near[np.argsort(-totals[near], kind="stable")[:limit]]
        pages = np.searchsorted(firsts, best, "right") - 1
        rowids = (pages << self._shift) + best - firsts[pages]
        return dict(zip(rowids.tolist(), totals[best].tolist(), strict=True))

    def _numbers(self, rowids: NDArray[np.int64], firsts: NDArray[np.int64]) -> NDArray[np.int64]:
        return firsts[rowids >> self._shift] + (rowids & (1 << self._shift) - 1)

    def _from_fts(self, term: str, firsts: NDArray[np.int64]) -> _Scores:
        weights = ", ".join(map(str, self._weights.values()))
        query = f"SELECT rowid, -bm25(passages, {weights}) FROM passages WHERE passages MATCH ?"
        found = np.fromiter(self._database.execute(query, (f'"{term}"',)), "i8, f4")
        return self._numbers(found["f0"], firsts), found["f1"]

    def _stems(self, terms: Collection[str]) -> dict[str, str | None]:
        """As the index's own tokenizer makes them; None for a term that it splits."""
        schema = self._database.execute("SELECT sql FROM sqlite_schema WHERE name = 'passages'")
        with closing(sqlite3.connect(":memory:")) as scratch:
            scratch.execute(schema.fetchone()[0])
            scratch.execute("CREATE VIRTUAL TABLE uses USING fts5vocab(passages, instance)")
            scratch.executemany("INSERT INTO passages (text_terms) VALUES (?)", zip(terms))
            stems = dict(
                scratch.execute("SELECT doc, term FROM uses GROUP BY doc HAVING count() = 1")
            )
        return {term: stems.get(number) for number, term in enumerate(terms, 1)}

    def _put(self, term: str, found: _Scores) -> None:
        row = term, found[0].astype("<i4").tobytes(), found[1].astype("<f4").tobytes()
        self._database.execute("INSERT INTO postings VALUES (?, ?, ?)", row)

    def _get(self, term: str) -> _Scores | None:
        query = "SELECT rowid FROM postings WHERE term = ?"
        if (row := self._database.execute(query, (term,)).fetchone()) is None:
            return None

        def read(column: str) -> bytes:
            """A SELECT would copy it twice."""
            with self._database.blobopen("postings", column, row[0], readonly=True) as blob:
                return blob.read()

        return np.frombuffer(read("passages"), "<i4"), np.frombuffer(read("scores"), "<f4")


def _sum_of_varints(sizes: bytes) -> int:
    """A passage's length, from the lengths of its columns."""
    total = value = 0
    for byte in sizes:
        value = value << 7 | byte & 127
        if byte < 128:
            total, value = total + value, 0
    return total
