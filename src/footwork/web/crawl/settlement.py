"""Deciding, from all the visits of a crawl, which pages the site now has."""

from collections import Counter
from collections.abc import Callable, Mapping

from footwork.core.records import Page
from footwork.core.settings.web import CrawlSettings
from footwork.store.visits import Outline
from footwork.web.crawl.frontier import MAX_REDIRECTS
from footwork.web.crawl.reasons import NEEDS_LOGIN
from footwork.web.terms import terms

DUPLICATE = "a duplicate"
HELD = "missing, but the login may have expired (crawl.accept_losses removes them)"

_FEW_LOSSES = 10  # Fewer pages than this can vanish from a public site without raising doubt.


class Settlement:
    """Sorts addresses into `pages`, `aliases`, `dropped`, and `kept`: stored, and left as they are.

    At any sign that a login has expired, every stored page is kept. So too if most of them are
    lost at once, which also sets `doubt`.
    """

    def __init__(
        self,
        visits: Mapping[str, Outline],
        stored: Mapping[str, Outline],
        latest: Callable[[str], Page | None],
        *,
        logged_in: bool,
        settings: CrawlSettings,
    ) -> None:
        self._visits, self._stored, self._latest = visits, stored, latest
        self.reasons = {url: visit.reason for url, visit in visits.items() if visit.reason}
        self.aliases: dict[str, str] = {}

        notices = set() if settings.accept_losses else self._notices()
        self.reasons |= dict.fromkeys(notices, "replaced by the same notice as other pages")
        read = {url for url, visit in visits.items() if visit.kind == "page"}
        self.pages = self._distinct(read - notices)
        self._fold_canonicals()
        self._follow_redirects()
        gone = {url for url, visit in visits.items() if visit.kind == "gone"}
        denied = {url for url in stored if self.reasons.get(url, "").startswith(NEEDS_LOGIN)}
        if settings.accept_losses:
            gone |= denied
        self.kept = stored.keys() - self.pages - self.aliases.keys() - gone
        self.dropped = (read | gone | self.aliases.keys()) - self.pages - self.kept
        self.doubt = False
        if settings.accept_losses:
            return

        was_private = any(visit.private for visit in stored.values())
        lost = (stored.keys() & (self.dropped | notices)) | denied
        shortfall = len(lost) - len(self.pages - stored.keys())
        alarming = was_private or denied or notices or len(lost) >= _FEW_LOSSES
        self.doubt = bool(alarming) and 2 * shortfall > len(stored)
        if self.doubt or (was_private and (denied or not logged_in or self._sent_to_one_page())):
            self.reasons |= dict.fromkeys(lost - denied, HELD)
            self.kept = set(stored)
            self.pages -= self.kept
            self.aliases = {u: to for u, to in self.aliases.items() if u not in stored}
            self.dropped -= self.kept

    def _notices(self) -> set[str]:
        """Where different stored pages now say the same new thing, such as "Back soon"."""
        now = {url: v.wording for url, v in self._visits.items() if v.kind == "page"}
        changes = {(old.wording, now[url]) for url, old in self._stored.items() if url in now}
        arrivals = Counter(new for old, new in changes if old != new)
        return {url for url, wording in now.items() if arrivals[wording] > 1}

    def _distinct(self, urls: set[str]) -> set[str]:
        """One address for each wording: the one already stored, else the plainest."""
        chosen: dict[str, str] = {}
        for url in sorted(urls, key=self._preference):
            if (original := chosen.setdefault(self._visits[url].wording, url)) != url:
                self.aliases[url], self.reasons[url] = original, DUPLICATE
        return set(chosen.values())

    def _preference(self, url: str) -> tuple[bool, bool, bool, int, str]:
        defers = self._visits[url].target in self._visits
        return defers, url not in self._stored, "?" in url, len(url), url

    def _fold_canonicals(self) -> None:
        """Believe a canonical link only if that page says the same: many sites set it wrongly."""
        for url in sorted(self.pages):
            target = self._visits[url].target
            if target in self.pages and _adds_nothing(self._latest(url), self._latest(target)):
                self.pages.remove(url)
                self.aliases[url], self.reasons[url] = target, DUPLICATE

    def _follow_redirects(self) -> None:
        for url, first in self._visits.items():
            if first.kind != "moved":
                continue
            last: Outline | None = first
            for _ in range(MAX_REDIRECTS):
                if last and last.kind == "moved":
                    last = self._visits.get(last.target or "")
            if last is None:
                continue
            if last.url in self.pages or (last.kind == "page" and last.url in self.aliases):
                self.aliases[url] = last.url
            elif last.kind in ("denied", "moved"):
                self.reasons[url] = last.reason or "redirected without end"

    def _sent_to_one_page(self) -> bool:
        """Whether stored pages now redirect to the same place, as they do after logging out."""
        visits = (self._visits[url] for url in self._stored if url in self._visits)
        targets = [self.aliases.get(v.url, v.target) for v in visits if v.kind == "moved"]
        return len(set(targets)) < len(targets)


def _adds_nothing(copy: Page | None, original: Page | None) -> bool:
    if copy is None or original is None:
        return False
    words = set(terms(copy.markdown))
    extra = len(words - set(terms(original.markdown)))
    return extra <= len(words) // 10 or (extra <= 5 and copy.title == original.title)
