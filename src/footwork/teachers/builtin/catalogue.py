"""All the subjects of a site, and which names, descriptions and values pick out only one."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from footwork.core.records import Page
from footwork.envs.research.collections import Collection, find_collections
from footwork.envs.research.ranking import stems
from footwork.teachers.builtin import english
from footwork.teachers.builtin.facts.definitions import read_definitions
from footwork.teachers.builtin.facts.model import Fact, PageContext, Subject
from footwork.teachers.builtin.facts.sections import page_context, read_page_subject, read_sections
from footwork.teachers.builtin.facts.tables import read_tables
from footwork.web.blocks import parse_blocks

_READERS = (read_page_subject, read_sections, read_definitions, read_tables)
_FILLER = stems(" ".join(english.DETERMINERS | english.LINKING_WORDS | english.FINITE_VERBS))
_SAME_MEANING = 0.85  # A description with this share of another's words may mean the same.
_MIN_STEMS = 3
_MIN_STEMS_UNOWNED = 4  # With no owner to narrow it down, a description must say more.
_MAX_RIVALS = 200
_PARTS = english.words("option column field attribute method argument parameter flag property")


class PageFacts(NamedTuple):
    context: PageContext
    subjects: list[Subject]
    collections: list[Collection]


def read_page(page: Page) -> PageFacts:
    blocks = parse_blocks(page.markdown)
    context = page_context(page.url, page.title, blocks)
    subjects = [subject for read in _READERS for subject in read(blocks, context)]
    for subject in subjects:
        subject.owner_noun = context.noun if subject.owner == context.owner else ""
    return PageFacts(context, subjects, find_collections(blocks))


class Catalogue:
    """Facts that conflict, and descriptions that fit two things, are dropped from the subjects."""

    def __init__(self, pages: Iterable[PageFacts]) -> None:
        self.subjects: list[Subject] = []
        self.collections: list[tuple[PageContext, Collection]] = []
        for context, subjects, collections in pages:
            self.subjects += subjects
            self.collections += ((context, found) for found in collections)
        self._named: dict[str, list[Subject]] = defaultdict(list)
        self._holders: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._values: dict[tuple[str, str], list[str]] = defaultdict(list)
        for subject in self.subjects:
            self._named[subject.name.casefold()].append(subject)
            for fact in subject.facts:
                self._holders[fact.attribute, fact.value.casefold()].add(subject.name)
        for namesakes in self._named.values():
            _settle_owners(namesakes)
            _drop_conflicts(namesakes)
        _drop_shared_descriptions(self.subjects)
        for subject in self.subjects:
            for fact in subject.facts:
                self._values[subject.noun, fact.attribute].append(self._key(fact))
        self._identifiers = {key for key in self._values if self._is_identifier(*key)}

    def holders(self, fact: Fact) -> set[str]:
        """The names of all subjects of which this is true."""
        return self._holders[fact.attribute, self._key(fact)]

    def identifies(self, subject: Subject, fact: Fact) -> bool:
        """Whether people could know the subject by this value, as by a code or a capital."""
        is_key = (subject.noun, fact.attribute) in self._identifiers
        is_name = bool(re.fullmatch(r"\d{1,3}|[^\W\d][\w.-]*(?: [A-Z]\w+)*", fact.value))
        gives_away = not stems(fact.value).isdisjoint(stems(subject.name))
        is_key &= not fact.attribute.startswith("number of ")
        return is_key and is_name and not gives_away and self.holders(fact) == {subject.name}

    def named(self, name: str) -> list[Subject]:
        """The entries for the one thing with this name; none if several things share it."""
        found = self._named.get(name.casefold(), [])
        found = [subject for subject in found if subject.name == name and subject.facts]
        return found if len({s.noun.rpartition(" ")[2] for s in found} - {""}) <= 1 else []

    def _is_identifier(self, noun: str, attribute: str) -> bool:
        values = self._values[noun, attribute]
        shared = sum(len(self._holders[attribute, value]) > 1 for value in values)
        return bool(noun) and len(values) >= 4 and shared <= 0.1 * len(values)

    @staticmethod
    def _key(fact: Fact) -> str:
        return fact.value.casefold()


def _settle_owners(namesakes: list[Subject]) -> None:
    """A dotted name carries its owner. A part with no owner is lost among its namesakes."""
    is_shared = len({subject.owner for subject in namesakes}) > 1
    for subject in namesakes:
        prefix = subject.name.rpartition(".")[0]
        if subject.name == subject.owner:
            subject.owner = ""
        elif prefix and subject.source == "definition":
            subject.owner = prefix
            if subject.noun == "function" and prefix.rpartition(".")[2][0].isupper():
                subject.noun = "method"
        elif is_shared and not subject.owner and subject.noun.rpartition(" ")[2] in _PARTS:
            subject.facts, subject.description = [], None


def _drop_conflicts(namesakes: list[Subject]) -> None:
    """Keep the facts whose value is the same wherever a question's words could lead."""
    values: dict[tuple[str, str | None], set[str]] = defaultdict(set)
    for subject in namesakes:
        for fact in subject.facts:
            values[fact.attribute, subject.owner].add(fact.value.casefold())
            values[fact.attribute, None].add(fact.value.casefold())
    for subject in namesakes:
        kept = {
            fact.attribute: fact
            for fact in subject.facts
            if len(values[fact.attribute, None if "." in subject.name else subject.owner or None])
            == 1
        }
        subject.facts = list(kept.values())


def _drop_shared_descriptions(subjects: list[Subject]) -> None:
    said = {s: stems(s.description.quote) - _FILLER for s in subjects if s.description}
    users: dict[str, list[Subject]] = defaultdict(list)
    for subject, found in said.items():
        for stem in found:
            users[stem].append(subject)
    for subject, quoted in said.items():
        assert subject.description
        asked = stems(subject.description.text) & quoted
        rarest = sorted(asked, key=lambda stem: (len(users[stem]), stem))[:2]
        rivals = [rival for stem in rarest for rival in users[stem][: _MAX_RIVALS + 1]]
        if (
            not subject.noun
            or len(asked) < (_MIN_STEMS if subject.owner else _MIN_STEMS_UNOWNED)
            or len(users[rarest[0]]) > _MAX_RIVALS
            or any(
                rival.name != subject.name
                and (not subject.owner or rival.owner == subject.owner)
                and len(asked & said[rival]) >= _SAME_MEANING * len(asked)
                for rival in rivals
            )
        ):
            subject.description = None
