"""Searching, filtering and paging any list of rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

PAGE_SIZE = 50


@dataclass(frozen=True)
class Listing[Row]:
    found: list[Row]
    page: int
    facets: dict[str, dict[str, int]]  # For each filter, its values among what the search found.

    @property
    def rows(self) -> list[Row]:
        return self.found[(self.page - 1) * PAGE_SIZE :][:PAGE_SIZE]

    @property
    def pages(self) -> int:
        return max(1, -(-len(self.found) // PAGE_SIZE))


def listing[Row](
    rows: Iterable[Row],
    query: Mapping[str, str],
    words_of: Callable[[Row], str],
    filters: Mapping[str, Callable[[Row], str]],
) -> Listing[Row]:
    """`query` has `q`, all of whose words a row must have; `page`; and a value for any filter."""
    found = list(rows)
    for word in query.get("q", "").casefold().split()[:12]:
        found = [row for row in found if word in words_of(row)]
    facets = {name: dict(Counter(map(of, found)).most_common()) for name, of in filters.items()}
    for name, of in filters.items():
        if wanted := query.get(name):
            found = [row for row in found if of(row) == wanted]
    page = query.get("page", "")
    return Listing(found, max(1, int(page)) if page.isdecimal() and len(page) < 9 else 1, facets)
