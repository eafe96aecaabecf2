"""Writing a crawl to the workspace.

New pages are stored as they arrive. Whatever would replace or remove a stored page waits until
the crawl is over, when an outage or an expired login can be told from a change to the site.
"""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Mapping

from footwork.core.errors import SiteError
from footwork.core.records import Page
from footwork.core.settings.web import CrawlSettings
from footwork.store.pages import Pages
from footwork.store.visits import Outline, Visit, Visits
from footwork.web.crawl.reasons import SCRIPTED
from footwork.web.crawl.settlement import Settlement
from footwork.web.crawl.summary import CrawlSummary, Tally
from footwork.web.guard import EXCLUDED, OUT_OF_SCOPE
from footwork.web.index import Entry, Index, index_entries
from footwork.web.reading import Reading

COMMIT_SECONDS = 0.5


class Ledger:
    """The visits of the crawl that is under way, beside those of the last finished one."""

    def __init__(self, database: sqlite3.Connection, root: str, *, logged_in: bool = False) -> None:
        self._database = database
        self._root = root
        self._logged_in = logged_in
        self._pages, self._index = Pages(database), Index(database)
        self._visits = Visits(database, root)
        self._earlier = self._visits.outlines(finished=True)
        urls = set(self._pages.urls())
        self.stored = {url: v for url, v in self._earlier.items() if url in urls}
        self._interrupted = self._visits.outlines(finished=False)
        self._current: dict[str, Outline] = {}
        self._resumed: set[str] = set()
        self._wordings: set[str] = set()
        self._committed_at = time.monotonic()

    @property
    def page_count(self) -> int:
        """Distinct pages that this crawl has met."""
        return len(self._wordings)

    def resumed(self, url: str) -> Visit | None:
        """The visit that an interrupted crawl made, unless it is worth making again."""
        visit = self._interrupted.get(url)
        if not (visit and visit.kind in ("page", "moved", "gone")):
            return None
        self._resumed.add(url)
        return self._visits.get(url, finished=False)

    def known(self, url: str) -> Visit | None:
        """The visit that stored a page."""
        return self._visits.get(url, finished=True) if url in self.stored else None

    def record(self, visit: Visit, reading: Reading | None) -> None:
        self._current[visit.url] = visit.outline()
        is_first = visit.wording not in self._wordings
        if visit.kind == "page":
            self._wordings.add(visit.wording)
        if visit.url in self._resumed:
            self._resumed.remove(visit.url)
            return
        try:
            page = reading.document.page if reading else None
            if reading and is_first and self._pages.id_of(visit.url) is None:
                self._store(reading.document.page, reading.entries)
                page = None
            self._visits.add(visit, page)
        except BaseException:  # Such as Ctrl-C between a page and its index.
            self._database.rollback()
            raise

    def commit_if_due(self) -> None:
        if time.monotonic() - self._committed_at >= COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        self._database.commit()
        self._committed_at = time.monotonic()

    def finish(
        self, refused: Mapping[str, str], settings: CrawlSettings, *, cut_short: bool
    ) -> CrawlSummary:
        """Apply what has waited, in one transaction. `refused` addresses were not asked for."""
        self.commit()
        visits = self._interrupted | self._current
        plan = Settlement(
            visits, self.stored, self._latest, logged_in=self._logged_in, settings=settings
        )
        unwanted = {url for url, reason in refused.items() if reason in (EXCLUDED, OUT_OF_SCOPE)}
        pages = plan.pages - unwanted
        kept = plan.kept - unwanted
        # What the public sees of a page must not replace what a login saw of it.
        is_public = not (self._logged_in or settings.accept_losses)
        spared = self._visits.private_elsewhere() if is_public else set()
        with self._database:
            changed = {url for url in pages - spared if self._update(url) or url not in self.stored}
            removed = self.stored.keys() - pages - kept
            for url in (plan.dropped | (plan.pages & unwanted) | removed) - kept - spared:
                self._remove(url)
            for url, target in plan.aliases.items():
                if url not in spared:
                    self._pages.alias(url, target)
            lost = self._earlier.keys() - pages - kept
            self._visits.finish(pages - kept, lost, private=self._logged_in)
        self._index.prepare()
        if plan.doubt:
            raise SiteError(
                f"Most pages stored from {self._root} are missing or locked, as in an outage or "
                "after a login expires, so all were left as they were; try again or renew the "
                "login, or set crawl.accept_losses = true if they are really gone."
            )
        skipped: dict[str, list[str]] = defaultdict(list)
        for url, reason in {**plan.reasons, **refused}.items():
            skipped[reason].append(url)
        empty = skipped.pop(SCRIPTED, [])
        return CrawlSummary(
            root=self._root,
            pages=len(pages) + len(kept),
            stored=Tally.of(changed),
            unchanged=Tally.of(pages - changed),
            kept=Tally.of(kept),
            removed=Tally.of(removed),
            empty=Tally.of(empty),
            skipped={
                reason: Tally.of(urls)
                for reason, urls in sorted(skipped.items(), key=lambda item: -len(item[1]))
            },
            cut_short=cut_short,
        )

    def _latest(self, url: str) -> Page | None:
        return self._visits.pending_page(url) or self._pages.get(url)

    def _update(self, url: str) -> bool:
        page = self._visits.pending_page(url)
        return page is not None and self._store(page)

    def _store(self, page: Page, entries: list[Entry] | None = None) -> bool:
        page_id = self._pages.put(page)
        if page_id is not None:
            self._index.put(page_id, entries or index_entries(page))
        return page_id is not None

    def _remove(self, url: str) -> None:
        if (page_id := self._pages.id_of(url)) is not None:
            self._index.remove(page_id)
        self._pages.remove(url)
