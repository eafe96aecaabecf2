"""Keyword search: BM25 over passages, in SQLite's FTS5."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

from footwork.core.records import Page
from footwork.web.passages import split_passages
from footwork.web.terms import spaced_terms, terms

if TYPE_CHECKING:
    from footwork.web.postings import Postings

Entry = tuple[str, str, str, str, str, str]  # A row of the `passages` table.

_PAGE_SHIFT = 24
_WEIGHTS = {"title_terms": 1.5, "heading_terms": 0.7, "label_terms": 3.0, "text_terms": 1.0}
LARGE = 50_000  # Passages, from which common terms are scored ahead.
_TIES = 32  # Passages beyond the limit, so that equals are chosen by address and not by arrival.
_MAX_QUERY_CHARACTERS = 2000
_MAX_QUERY_TERMS = 64
_FILLER = frozenset(
    terms(
        """a about an and are as at be been but by can could did do does for from had has have how
        i if in into is it its me my of on or s should so that the their them there these they this
        to was we were what when where which who whom whose why will with would you your"""
    )
)


@dataclass(frozen=True, slots=True)
class Match:
    """A passage that matched. A higher score is better."""

    url: str
    title: str
    label: str
    text: str
    score: float


def index_entries(page: Page) -> list[Entry]:
    """What the index holds for a page. This is the slow part of indexing, and needs no database."""
    title = spaced_terms(page.title)
    entries = []
    for (context, label), passages in groupby(split_passages(page), attrgetter("context", "label")):
        above = (title, spaced_terms(" ".join(context)), spaced_terms(label))
        entries += [(*above, spaced_terms(each.text), label, each.text) for each in passages]
    return entries or [(title, "", "", "", "", page.title)]  # Still found by its title.


class Index:
    """Searches the stored pages. Writes join the connection's transaction: the caller commits."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._has_changed = False

    def search(
        self, query: str, *, limit: int, year: int | None = None, without: Collection[str] = ()
    ) -> list[Match]:
        """The passages that best match any words of the query, best first."""
        wanted = _query_terms(query)
        if not wanted or limit < 1:
            return []
        of_year = "SELECT id FROM pages WHERE year = :year" if year is not None else ""
        left_out = "SELECT id FROM pages WHERE url IN (SELECT value FROM json_each(:without))"
        values = {
            "query": _expression(wanted, "OR"),
            "limit": limit,
            "year": str(year),  # As text, since a model may ask for a year beyond 64 bits.
            "without": json.dumps(list(without)),
        }
        with self._one_view():
            if self._has_postings():
                only = self._ids(of_year, values) if of_year else None
                best = self._postings().best(
                    wanted, limit + _TIES, only, self._ids(left_out, values)
                )
                values["best"] = json.dumps(best)
                scored = (
                    "SELECT CAST(key AS INTEGER) AS passage, value AS score FROM json_each(:best)"
                )
            else:
                filters = f"AND rowid >> {_PAGE_SHIFT} IN ({of_year})" * bool(of_year)
                filters += f"AND rowid >> {_PAGE_SHIFT} NOT IN ({left_out})" * bool(without)
                weights = ", ".join(map(str, _WEIGHTS.values()))
                scored = f"""
                    SELECT rowid AS passage, -bm25(passages, {weights}) AS score FROM passages
                    WHERE passages MATCH :query {filters}
                    ORDER BY score DESC LIMIT :limit + {_TIES}"""
            rows = self._database.execute(
                f"""
                SELECT url, title, label, text, score FROM ({scored})
                CROSS JOIN passages ON passages.rowid = passage
                CROSS JOIN pages ON pages.id = passage >> {_PAGE_SHIFT}
                ORDER BY score DESC, url, passage LIMIT :limit
                """,
                values,
            )
            return [Match(*row) for row in rows]

    def prepare(self) -> None:
        """Make a large index quick to search. Call it when a round of changes is over."""
        self._has_changed = False
        count = "SELECT count(*) FROM passages_docsize"
        if not self._has_postings() and self._database.execute(count).fetchone()[0] >= LARGE:
            with self._database:
                self._postings().build()

    def pages_with(self, *phrases: str) -> list[str]:
        """The pages on which one passage, with its label, holds every term of the phrases."""
        wanted = dict.fromkeys(terms(" ".join(phrases)))
        if not wanted:
            return []
        rows = self._database.execute(
            f"""SELECT url FROM pages WHERE id IN (
                SELECT rowid >> {_PAGE_SHIFT} FROM passages WHERE passages MATCH ?) ORDER BY url""",
            (f"{{label_terms text_terms}}: ({_expression(wanted, 'AND')})",),
        )
        return [url for (url,) in rows]

    def put(self, page_id: int, entries: Iterable[Entry]) -> None:
        """Replace what is indexed for a page."""
        self.remove(page_id)
        self._database.executemany(
            """INSERT INTO passages (rowid, title_terms, heading_terms, label_terms, text_terms,
            label, text) VALUES (?, ?, ?, ?, ?, ?, ?)""",
            [(rowid, *entry) for rowid, entry in enumerate(entries, page_id << _PAGE_SHIFT)],
        )

    def remove(self, page_id: int) -> None:
        if not self._has_changed:
            self._database.execute("DELETE FROM postings")
            self._has_changed = True
        first, after = page_id << _PAGE_SHIFT, (page_id + 1) << _PAGE_SHIFT
        # Even a DELETE of nothing makes FTS5 write out the terms that it is gathering in memory.
        if self._database.execute("SELECT 1 FROM passages WHERE rowid = ?", (first,)).fetchone():
            self._database.execute(
                "DELETE FROM passages WHERE rowid >= ? AND rowid < ?", (first, after)
            )

    @contextmanager
    def _one_view(self) -> Iterator[None]:
        """Another command may be crawling."""
        self._database.execute("SAVEPOINT search")
        try:
            yield
        finally:
            self._database.execute("RELEASE search")

    def _ids(self, query: str, values: Mapping[str, object]) -> list[int]:
        return [id for (id,) in self._database.execute(query, values)]

    def _has_postings(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM postings LIMIT 1").fetchone())

    def _postings(self) -> Postings:
        from footwork.web.postings import Postings

        return Postings(self._database, _WEIGHTS, _PAGE_SHIFT)


def _query_terms(query: str) -> list[str]:
    """The terms that carry meaning. A filler word in capitals, such as WHERE, may be a keyword."""
    words = query[:_MAX_QUERY_CHARACTERS].split()
    meaningful = [
        term
        for word in words
        for term in terms(word)
        if term not in _FILLER or (len(term) > 1 and word.isupper())
    ]
    return list(dict.fromkeys(meaningful or terms(" ".join(words))))[:_MAX_QUERY_TERMS]


def _expression(wanted: Iterable[str], operator: str) -> str:
    """An FTS5 query. Terms hold no quotation marks, so quoting them makes them plain text."""
    return f" {operator} ".join(f'"{term}"' for term in wanted)
