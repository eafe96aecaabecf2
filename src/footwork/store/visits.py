"""What each address of a site gave, so that a crawl can resume and the next can ask for changes."""

import json
import sqlite3
from collections.abc import Iterable
from typing import Literal, NamedTuple

from pydantic import Field

from footwork.core.records import Page, Record


class Visit(Record):
    """The result of asking for one address.

    - page: it has text.
    - moved: it redirects to `target`.
    - gone: the site says that there is no page to keep.
    - denied: it asks for a login.
    - failed: the site did not answer properly, which may pass.
    - skipped: it was not requested, or could not be read.
    """

    url: str
    kind: Literal["page", "moved", "gone", "denied", "failed", "skipped"]
    reason: str = ""
    target: str | None = None  # For a page, the address that it calls canonical.
    links: dict[str, str] = Field(default_factory=dict)  # Address -> label.
    nofollow: dict[str, str] = Field(default_factory=dict)
    wording: str = ""  # A digest that duplicates share.
    gist: str = ""  # A digest that pages share if they differ only in dates and counters.
    etag: str = ""
    modified: str = ""
    private: bool = False  # Whether it was asked for with a login.

    def outline(self) -> Outline:
        return Outline(self.url, self.kind, self.reason, self.target, self.wording, self.private)


class Outline(NamedTuple):
    """What a crawl keeps in memory of each visit."""

    url: str
    kind: str
    reason: str
    target: str | None
    wording: str
    private: bool


class Visits:
    """The visits to one site. Writes join the connection's transaction: the caller commits."""

    def __init__(self, database: sqlite3.Connection, site: str) -> None:
        self._database = database
        self._site = site

    def outlines(self, *, finished: bool) -> dict[str, Outline]:
        rows = self._database.execute(
            "SELECT url, json_remove(record, '$.links', '$.nofollow') FROM visits "
            "WHERE site = ? AND finished = ?",
            (self._site, finished),
        )
        return {url: Visit.model_validate_json(record).outline() for url, record in rows}

    def get(self, url: str, *, finished: bool) -> Visit:
        query = "SELECT record FROM visits WHERE site = ? AND finished = ? AND url = ?"
        row = self._database.execute(query, (self._site, finished, url)).fetchone()
        return Visit.model_validate_json(row[0])

    def add(self, visit: Visit, pending: Page | None = None) -> None:
        self._database.execute(
            "INSERT OR REPLACE INTO visits VALUES (?, 0, ?, ?, ?)",
            (
                self._site,
                visit.url,
                visit.model_dump_json(exclude_defaults=True),
                pending and pending.model_dump_json(),
            ),
        )

    def pending_page(self, url: str) -> Page | None:
        row = self._database.execute(
            "SELECT pending_page FROM visits WHERE site = ? AND finished = 0 AND url = ?",
            (self._site, url),
        ).fetchone()
        return Page.model_validate_json(row[0]) if row and row[0] else None

    def private_elsewhere(self) -> set[str]:
        """The pages that a crawl from another start stored with a login."""
        rows = self._database.execute(
            "SELECT url FROM visits WHERE site != ? AND finished "
            "AND json_extract(record, '$.private')",
            (self._site,),
        )
        return {url for (url,) in rows}

    def finish(self, pages: Iterable[str], lost: Iterable[str], *, private: bool) -> None:
        """End the crawl that is under way. Its visits to `pages` replace the earlier ones."""
        self._database.executemany(
            "INSERT OR REPLACE INTO visits SELECT site, 1, url, json_set(record, '$.private', "
            "json(?)), NULL FROM visits WHERE site = ? AND finished = 0 AND url = ?",
            ((json.dumps(private), self._site, url) for url in pages),
        )
        self._database.executemany(
            "DELETE FROM visits WHERE site = ? AND finished = 1 AND url = ?",
            ((self._site, url) for url in lost),
        )
        self._database.execute("DELETE FROM visits WHERE site = ? AND finished = 0", (self._site,))


def sites_of(database: sqlite3.Connection, url: str) -> list[str]:
    """The sites whose last finished crawl has a page at this address."""
    rows = database.execute("SELECT site FROM visits WHERE finished = 1 AND url = ?", (url,))
    return [site for (site,) in rows]
