"""The site as a writer may use it: by split, by link and by search."""

import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

from footwork.core.records import Page, Split, digest
from footwork.store.pages import Pages
from footwork.teachers.model.excerpts import Source, around, most_relevant
from footwork.web.index import Index
from footwork.web.inline import LINK
from footwork.web.passages import Passage, split_passages

# A question that needs a held-out page is itself held out.
_MAY_USE: dict[Split, tuple[Split, ...]] = {
    "train": ("train",),
    "dev": ("train", "dev"),
    "test": ("train", "dev", "test"),
}
_MENU_SHARE = 0.5  # A link that more of the pages have is part of a menu.
_MENU_PAGES = 5
_LEAST_PROSE = 150  # Characters outside links.
_MATCHES = 40


class Library:
    def __init__(
        self,
        pages: Pages,
        index: Index,
        splits: Mapping[str, Split],
        clusters: Mapping[str, str],
        *,
        page_tokens: int,
        seed: int,
    ) -> None:
        self.splits, self.clusters, self.seed = splits, clusters, seed
        self.page_tokens = page_tokens
        self._pages, self._index = pages, index
        self.read = lru_cache(maxsize=256)(self._read)
        self.resolve = lru_cache(maxsize=1 << 16)(self._resolve)
        linked: dict[str, tuple[str, ...]] = {}
        self._starts: dict[Split, list[str]] = defaultdict(list)
        for page in pages:
            links = list(LINK.finditer(page.markdown))
            targets = {to for link in links if (to := self.resolve(link["url"]))}
            linked[page.url] = tuple(map(sys.intern, targets))
            prose = len(page.markdown) - sum(len(link[0]) for link in links)
            if prose >= max(_LEAST_PROSE, sum(len(link["label"]) for link in links)):
                self._starts[splits[page.url]].append(page.url)
        for urls in self._starts.values():
            urls.sort(key=lambda url: digest(seed, url.rpartition("/")[2]))
        counts = Counter(to for targets in linked.values() for to in targets)
        menu = {to for to, n in counts.items() if n > max(_MENU_PAGES, _MENU_SHARE * len(linked))}
        readable = {url for urls in self._starts.values() for url in urls} - menu
        self._links = {
            url: tuple(to for to in targets if to in readable and to != url)
            for url, targets in linked.items()
        }
        self._backlinks: dict[str, list[str]] = defaultdict(list)
        for url in readable:
            for to in self._links[url]:
                self._backlinks[to].append(url)

    def starts(self, split: Split) -> Sequence[str]:
        """The pages of a split that are more than lists of links, in a fixed, shuffled order."""
        return self._starts[split]

    def allows(self, split: Split, url: str) -> bool:
        return self.splits[url] in _MAY_USE[split]

    def links(self, url: str, split: Split) -> list[str]:
        return sorted(to for to in self._links[url] if self.allows(split, to))

    def backlinks(self, url: str, split: Split) -> list[str]:
        return sorted(to for to in self._backlinks[url] if self.allows(split, to))

    def excerpt(self, url: str, focus: str | int, tokens: int | None = None) -> Source:
        """The stretch of a page around a passage, given by its number or by some words."""
        page, passages = self.read(url)
        centre = most_relevant(passages, focus) if isinstance(focus, str) else focus
        return around(page, passages, centre, tokens or self.page_tokens)

    def find(self, query: str, split: Split, limit: int) -> list[Source]:
        """The pages that a split may use which match best, each cut to its best passage."""
        best: dict[str, str] = {}
        for match in self._index.search(query, limit=_MATCHES):
            if self.allows(split, match.url):
                best.setdefault(match.url, match.text)
        found = []
        for url, text in list(best.items())[:limit]:
            texts = [passage.text for passage in self.read(url)[1]]
            centre = texts.index(text) if text in texts else 0
            found.append(self.excerpt(url, centre, self.page_tokens // 3))
        return found

    def _read(self, url: str) -> tuple[Page, list[Passage]]:
        page = self._pages.get(url)
        assert page
        return page, split_passages(page) or [Passage("", page.title)]

    def _resolve(self, link: str) -> str | None:
        url = link.partition("#")[0]
        if url in self.clusters:
            return url
        page = self._pages.get(url)
        return page.url if page else None
