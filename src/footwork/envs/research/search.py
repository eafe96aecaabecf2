"""Search over the crawled pages: BM25 finds passages, and a small model orders them."""

from collections.abc import Collection

from footwork.core.records import Hit
from footwork.core.settings.research import ToolSettings
from footwork.envs.research.excerpts import excerpt
from footwork.envs.research.ranking import Scorer, best_first, rerank
from footwork.web.index import Index, Match


class SiteSearch:
    """The `Search` of a workspace."""

    def __init__(self, index: Index, scorer: Scorer | None, settings: ToolSettings) -> None:
        self._index = index
        self._scorer = scorer
        self._settings = settings

    def passages(
        self, query: str, *, year: int | None = None, without: Collection[str] = ()
    ) -> list[Match]:
        """Matching passages, best first."""
        found = self._index.search(
            query, limit=self._settings.candidates, year=year, without=without
        )
        texts = [with_context(match) for match in found]
        order = best_first(rerank(self._scorer, query, texts, [match.score for match in found]))
        return [found[position] for position in order]

    async def search(
        self, query: str, *, limit: int, year: int | None = None, without: Collection[str] = ()
    ) -> list[Hit]:
        best: dict[str, Match] = {}
        while len(best) < limit:  # Again only when a few pages fill all the candidates' places.
            found = self.passages(query, year=year, without=[*without, *best])
            for match in found:
                best.setdefault(match.url, match)
            if len(found) < self._settings.candidates:
                break
        return [self._hit(match, query) for match in list(best.values())[:limit]]

    def _hit(self, match: Match, query: str) -> Hit:
        label = "" if match.label == match.title else match.label
        snippet = excerpt(label, match.text, query, self._settings.snippet_tokens)
        return Hit(url=match.url, title=match.title, snippet=snippet)


def with_context(match: Match) -> str:
    """A passage as a model should read it, with where it stands."""
    return f"{match.title}. {match.label}: {match.text}"
