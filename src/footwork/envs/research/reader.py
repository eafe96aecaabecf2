"""The extractive reader behind `visit`: a page and a goal in, evidence out."""

import re
from dataclasses import dataclass
from functools import lru_cache

from footwork.core.records import Page
from footwork.core.tokens import clip, count_tokens
from footwork.envs.research.collections import Collection, find_collections, unnumbered
from footwork.envs.research.excerpts import excerpt, relabel
from footwork.envs.research.ranking import Scorer, best_first, keyword_scores, rerank, stems
from footwork.web.blocks import Link, parse_blocks
from footwork.web.passages import Passage, split_passages

_CANDIDATES = 6
_NAMED_BONUS = 0.4
_FAR_BEHIND = 4.0  # Logits. A passage so much worse than the best would only distract.
_SHARES = (0.7, 0.7, 1.0)  # Of the room that is left, for the best passages in turn.
_SMALLEST_EXCERPT = 20
_SUMMARY_TOKENS = 16
_TALLY_TOKENS = 48
_MAX_LINKS = 2
# An identifier, or a capitalised word inside a sentence.
_NAME = re.compile(r"\b[^\W\d]\w*_\w+|(?<=[a-z,] )[A-Z]\w{2,}")
_FIRST_CELL = re.compile(r"[^:;.\n]{1,40}: ([^;\n]{1,60}); ")
_ASKS_FOR_COUNT = re.compile(r"\b(?:how many|number of|count)((?: \S+){1,3})", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """What a page says about a goal."""

    evidence: list[str]
    summary: str
    links: list[Link]


@dataclass(frozen=True)
class Tally:
    count: int
    line: str


@dataclass(frozen=True)
class _Prepared:
    passages: list[Passage]
    stems: list[set[str]]
    names: list[str]
    collections: list[Collection]


def read(page: Page, goal: str, scorer: Scorer | None, budget: int) -> Reading:
    """Quote the passages that serve the goal best; evidence and summary fit the token budget."""
    prepared = _prepare(page)
    summary = _summary(page, goal)
    room = budget - count_tokens(summary)
    evidence = [size.line] if (size := tally(page, goal)) else []
    room -= sum(map(count_tokens, evidence))
    links: dict[str, Link] = {}
    ranked = _rank(prepared, page.title, goal, scorer)[: 1 if evidence else None]
    for passage, share in zip(ranked, _SHARES[len(evidence) :], strict=False):
        if room < _SMALLEST_EXCERPT:
            break
        allowed = max(int(room * share), _SMALLEST_EXCERPT)
        evidence.append(excerpt(passage.label, passage.text, goal, allowed))
        room -= count_tokens(evidence[-1])
        for link in passage.links:
            url = link.url.partition("#")[0]
            if url != page.url and link.text and link.text.strip("`") in evidence[-1]:
                links.setdefault(url, Link(link.text.strip("`"), url))
    return Reading(evidence, summary, list(links.values())[:_MAX_LINKS])


def _summary(page: Page, goal: str) -> str:
    """What the page is, and the names in the goal that it lacks, which no excerpt could show."""
    text = f"{page.title} {page.markdown}".replace("\\", "").casefold()
    missing = [name for name in _NAME.findall(goal) if name.casefold() not in text]
    title = clip(unnumbered(page.title), _SUMMARY_TOKENS)
    if not missing:
        return title
    return f"{title}. No mention of {clip(', '.join(missing), _SUMMARY_TOKENS)}"


@lru_cache(maxsize=256)
def _prepare(page: Page) -> _Prepared:
    passages = split_passages(page)
    return _Prepared(
        passages,
        [stems(f"{passage.label} {passage.text}") for passage in passages],
        [_name(passage) for passage in passages],
        find_collections(parse_blocks(page.markdown)),
    )


def _name(passage: Passage) -> str:
    """The first word of a row's first cell, or of any other passage's label."""
    row = _FIRST_CELL.match(passage.text)
    label = row[1] if row else relabel(passage.label, passage.text)[0]
    return re.split(r"[\s(]", label, maxsplit=1)[0]


def _rank(prepared: _Prepared, title: str, goal: str, scorer: Scorer | None) -> list[Passage]:
    # A passage about a thing that the goal names beats one that only mentions it.
    # The title's words are true of the whole page, so they choose nothing on it.
    words = {word.strip("?,.:;()'\"") for word in goal.split()} - set(title.split())
    overlaps = keyword_scores(stems(goal) - stems(title) or stems(goal), prepared.stems)
    bonus = _NAMED_BONUS * max(overlaps, default=0)
    scores = [s + bonus * (name in words) for s, name in zip(overlaps, prepared.names, strict=True)]
    shortlist = best_first(scores)[:_CANDIDATES]
    passages = [prepared.passages[position] for position in shortlist]
    texts = [f"{title}. {passage.label}: {passage.text}" for passage in passages]
    scores = rerank(scorer, goal, texts, [scores[position] for position in shortlist])
    return [passages[i] for i in best_first(scores) if scores[i] >= max(scores) - _FAR_BEHIND]


def tally(page: Page, goal: str) -> Tally | None:
    """For a goal that asks how many, the size of the table or list that it names.

    An excerpt could never show this. Where the goal also names a column and a value in it, only
    those rows are counted.
    """
    counted = stems(" ".join(_ASKS_FOR_COUNT.findall(goal)))
    if not counted:
        return None
    wanted, implied, collections = stems(goal), stems(page.title), _prepare(page).collections
    named = [
        c for c in collections if counted & stems(c.label) and stems(c.label) <= wanted | implied
    ]
    if not named:
        return None
    collection = max(
        named, key=lambda c: (len(stems(c.label) & wanted - implied), len(stems(c.label) & counted))
    )
    label, members, longest = collection.label, collection.members, 0
    for heading, value, sharing in collection.groups():
        mentioned = re.search(rf"(?<!\w){re.escape(value)}(?!\w)", goal, re.IGNORECASE)
        if mentioned and len(value) > longest and stems(heading) <= wanted:
            label, members = f"{collection.label} with {heading} {value}", sharing
            longest = len(value)
    listed = ", ".join(clip(member, 8) for member in members[:8])
    line = f"{clip(label, 24)}: {len(members)} entries: {listed}"
    return Tally(len(members), clip(line, _TALLY_TOKENS))
