"""Order texts by how well they answer a query: by keywords, then by a small model."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

from footwork.web.terms import terms

# The most that keywords add to a reranker's logit. Alone, it confuses look-alike identifiers.
_KEYWORD_WEIGHT = 6.0
_STEM_LENGTH = 5
_LENGTH_PENALTY = 0.25


class Scorer(Protocol):
    """A reranking model."""

    def scores(self, query: str, texts: Sequence[str]) -> list[float]: ...


@lru_cache(maxsize=1)  # Each stage opens its own site.
def load_scorer(name: str) -> Scorer | None:
    if not name:
        return None
    from footwork.models.reranker import Reranker

    return Reranker(name)


def stems(text: str) -> set[str]:
    """The terms of a text, words cut short so that their inflections meet."""
    return {
        term.removesuffix("s")[:_STEM_LENGTH] if term.isalpha() and len(term) > 3 else term
        for term in terms(text)
    }


def keyword_scores(wanted: set[str], texts: Sequence[set[str]]) -> list[float]:
    """Each text's overlap with the wanted stems, those that few of the texts have counting most."""
    shared = [wanted & text for text in texts]
    spread = Counter(stem for found in shared for stem in found)
    usual = sum(map(len, texts)) / (len(texts) or 1) or 1
    return [
        sum(math.log(1 + len(texts) / spread[stem]) for stem in sorted(found))
        / (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * len(text) / usual)
        for found, text in zip(shared, texts, strict=True)
    ]


def best_first(scores: Sequence[float]) -> list[int]:
    return sorted(range(len(scores)), key=lambda i: -scores[i])


def rerank(
    scorer: Scorer | None, query: str, texts: Sequence[str], keyword: Sequence[float]
) -> list[float]:
    """A score for each text, on the scale of logits."""
    scale = _KEYWORD_WEIGHT / (max(keyword, default=0) or 1)
    modelled = scorer.scores(query, texts) if scorer and texts[1:] else [0.0] * len(texts)
    return [m + scale * k for m, k in zip(modelled, keyword, strict=True)]
