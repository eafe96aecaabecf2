"""The crawled pages, and the other addresses that lead to them."""

import sqlite3
import string
from collections.abc import Iterator
from urllib.parse import quote

from footwork.core.records import Page, digest

_MAX_ALIAS_HOPS = 16
_SELECT = "SELECT url, title, markdown, year FROM pages"


class Pages:
    """Reads and writes pages. Writes join the connection's transaction: the caller commits."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM pages").fetchone()[0])

    def __iter__(self) -> Iterator[Page]:
        return map(_page, self._database.execute(f"{_SELECT} ORDER BY url"))

    def urls(self) -> list[str]:
        return [url for (url,) in self._database.execute("SELECT url FROM pages ORDER BY url")]

    def home(self) -> str | None:
        """The page with the shortest address, counting those that lead to one."""
        query = "SELECT url FROM pages UNION ALL SELECT url FROM aliases"
        shortest = self._database.execute(f"SELECT url FROM ({query}) ORDER BY length(url) LIMIT 9")
        return next((page.url for (url,) in shortest if (page := self._follow(url))), None)

    def titles(self) -> list[tuple[str, str]]:
        """Each page's address and title."""
        return self._database.execute("SELECT url, title FROM pages ORDER BY id").fetchall()

    def get(self, url: str) -> Page | None:
        """The page at an address, or the one that the address redirects to or duplicates."""
        url = url.partition("#")[0].encode(errors="replace").decode()
        # Browsers show spaces and letters unencoded, and no slash after a bare host.
        encoded = quote(url, safe=string.punctuation) + "/" * (url.count("/") == 2)
        return self._follow(url) or (self._follow(encoded) if encoded != url else None)

    def _follow(self, url: str) -> Page | None:
        for _ in range(_MAX_ALIAS_HOPS):
            if row := self._database.execute(f"{_SELECT} WHERE url = ?", (url,)).fetchone():
                return _page(row)
            alias = self._database.execute("SELECT target FROM aliases WHERE url = ?", (url,))
            if (row := alias.fetchone()) is None:
                break
            url = row[0]
        return None

    def fingerprint(self) -> str:
        """A digest that changes exactly when the stored content does."""
        versions = self._database.execute("SELECT version FROM pages ORDER BY url")
        return digest(*(version for (version,) in versions))

    def id_of(self, url: str) -> int | None:
        """The number of the page that is stored under exactly this address."""
        row = self._database.execute("SELECT id FROM pages WHERE url = ?", (url,)).fetchone()
        return int(row[0]) if row else None

    def put(self, page: Page) -> int | None:
        """Store a page and return its number, or None if it is already stored as it is."""
        version = digest(page.url, page.title, page.markdown, page.year)
        self._database.execute("DELETE FROM aliases WHERE url = ?", (page.url,))
        changed = self._database.execute(
            """
            INSERT INTO pages (url, year, version, title, markdown)
            VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (url) DO UPDATE SET
                year = excluded.year, version = excluded.version,
                title = excluded.title, markdown = excluded.markdown
            WHERE version != excluded.version
            """,
            (page.url, page.year, version, page.title, page.markdown),
        )
        return self.id_of(page.url) if changed.rowcount else None

    def alias(self, url: str, target: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO aliases VALUES (?, ?)", (url, target))

    def remove(self, url: str) -> None:
        """Forget the page or the alias at an address."""
        self._database.execute("DELETE FROM pages WHERE url = ?", (url,))
        self._database.execute("DELETE FROM aliases WHERE url = ?", (url,))


def _page(row: tuple[str, str, str, int | None]) -> Page:
    return Page(url=row[0], title=row[1], markdown=row[2], year=row[3])
