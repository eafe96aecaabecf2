"""Answering with no training: search, and let a pretrained model read the best passages."""

import asyncio
import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import dropwhile, takewhile
from typing import TYPE_CHECKING, NamedTuple

from footwork.core.settings.research import AskSettings
from footwork.envs.research import spans
from footwork.envs.research.collections import unnumbered
from footwork.envs.research.excerpts import excerpt
from footwork.envs.research.languages import is_latin
from footwork.envs.research.ranking import Scorer
from footwork.envs.research.reader import tally
from footwork.envs.research.search import SiteSearch, with_context
from footwork.envs.research.site import Site
from footwork.models.reader import Reader
from footwork.web.index import Match
from footwork.web.passages import split_passages

if TYPE_CHECKING:
    from footwork.models.reranker import Reranker

_CANDIDATES = 48
_FOREIGN_CANDIDATES = 24  # That reranker is twice as deep.
_PASSAGES = 5
_PASSAGE_TOKENS = 72
_SECTION_CHARACTERS = 1500
_SURE = 0.4  # The reader's chance of saying just that.
_TOO_DOUBTFUL = 0.8  # It reads best when it may decline, but declines much that it could answer.
_UNRELATED = -3.0  # A reranker's logit.
_SITE_NAME = re.compile(r" [—–|-] (?!.* [—–|-] ).*")  # A reader takes its version for an answer.
_HOW_TO = re.compile(
    r"\bhow (?:to|(?:do|can|could|should|would) (?:i|we|you|one))\b|\bsteps (?:to|for)\b", re.I
)
_FEW_WORDS = 2


class Found(NamedTuple):
    """With no answer, nothing was found. `read` is the text that was considered."""

    answer: str | None = None
    sources: tuple[str, ...] = ()
    quote: str = ""
    is_sure: bool = False
    read: str = ""


class Answerer:
    """Models are loaded when they are first needed."""

    def __init__(self, site: Site, settings: AskSettings) -> None:
        self._site = site
        self._settings = settings

    @cached_property
    def reader(self) -> Reader:
        return Reader(self._settings.reader)

    @cached_property
    def _foreign_scorer(self) -> Reranker:
        from footwork.models.reranker import Reranker

        return Reranker(self._settings.multilingual_reranker)

    async def answer(self, question: str, without: Collection[str] = ()) -> Found:
        """Nothing is answered that a passage does not hold."""
        if not is_latin(question):
            return self._passage_alone(question, without)
        search = self._search(self._site.scorer, _CANDIDATES)
        best = search.passages(question, without=without)[:_PASSAGES]
        if not best:
            return Found()
        found = self._counted(question, best) or await self._read(question, best)
        return found._replace(read=" ".join(map(with_context, best)))

    def _search(self, scorer: Scorer | None, candidates: int) -> SiteSearch:
        """The site's own search, over at least so many passages."""
        tools = self._site.settings
        wider = tools.model_copy(update={"candidates": max(candidates, tools.candidates)})
        return SiteSearch(self._site.index, scorer, wider)

    async def _read(self, question: str, best: Sequence[Match]) -> Found:
        shown = [_shown(match, question) for match in best]
        guess = await asyncio.to_thread(self.reader.guess, question, shown)
        if guess.doubt > _TOO_DOUBTFUL:
            return Found()
        found, match = _located(guess.text, question, best, shown, guess.chance > _SURE)
        if not _HOW_TO.search(question):
            return found
        section = self._section(match)
        is_a_name = found.is_sure and len((found.answer or "").split()) <= _FEW_WORDS
        return Found(found.answer if is_a_name else section, (match.url,), section, True)

    def _counted(self, question: str, best: Sequence[Match]) -> Found | None:
        """The size of a table or a list that the question names, which no passage shows."""
        for url in dict.fromkeys(match.url for match in best[:2]):
            if (page := self._site.pages.get(url)) and (size := tally(page, question)):
                return Found(str(size.count), (url,), size.line)
        return None

    def _passage_alone(self, question: str, without: Collection[str]) -> Found:
        """The reader knows no other script."""
        search = self._search(self._foreign_scorer, _FOREIGN_CANDIDATES)
        best = search.passages(question, without=without)[:1]
        if not best or self._foreign_scorer.scores(question, [with_context(*best)])[0] < _UNRELATED:
            return Found()
        return Found(best[0].text, (best[0].url,), best[0].text, True)

    def _section(self, match: Match) -> str:
        """A passage and what follows under its heading, where the commands often are."""
        page = self._site.pages.get(match.url)
        onward = dropwhile(lambda p: p.text != match.text, split_passages(page) if page else ())
        text = ""
        for passage in takewhile(lambda p: p.label == match.label, onward):
            if text and len(text) + len(passage.text) > _SECTION_CHARACTERS:
                break
            text = f"{text}\n{passage.text}".strip()
        return text or match.text


def _shown(match: Match, question: str) -> str:
    topic = unnumbered(_SITE_NAME.sub("", match.title))
    label = "" if unnumbered(match.label) == topic else match.label
    return f"{topic}. {excerpt(label, match.text, question, _PASSAGE_TOKENS)}"


def _located(
    reply: str, question: str, best: Sequence[Match], shown: Sequence[str], is_sure: bool
) -> tuple[Found, Match]:
    """The reply in a passage's own letters, and that passage, or else the best."""
    for answer in spans.shortened(reply):
        holders = [
            (match, span)
            for match, text in zip(best, shown, strict=True)
            if (span := spans.find(answer, text))
        ]
        if holders:
            match, span = holders[0]
            quote = spans.sentence_with(span[0], match.text, question) or span.string
            sources = tuple(dict.fromkeys(each.url for each, _ in holders))
            return Found(span[0], sources, quote, is_sure), match
    return Found(), best[0]
