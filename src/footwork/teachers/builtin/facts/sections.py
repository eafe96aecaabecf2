"""Subjects that a heading names: a page's own subject, infoboxes, cards and running prose."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from footwork.envs.research.collections import plain, unnumbered
from footwork.teachers.builtin import english
from footwork.teachers.builtin.facts.descriptions import describe
from footwork.teachers.builtin.facts.model import Fact, PageContext, Subject
from footwork.teachers.builtin.facts.statements import named_facts, section_facts
from footwork.teachers.builtin.facts.values import (
    attribute_of,
    is_value,
    key_value_fact,
    labelled_fact,
)
from footwork.web.blocks import Block

_NAME_AND_PURPOSE = re.compile(r"(\S+(?: [A-Z]+){0,4}) [—–-] (.+)")
_PRICE = re.compile(r"[$€£¥] ?\d[\d,.]*|\d[\d,.]* ?[$€£¥]")
_MIN_CARDS = 3


def page_context(url: str, title: str, blocks: Sequence[Block]) -> PageContext:
    heading = next((block.headings[0] for block in blocks if block.headings), title)
    name = unnumbered(heading)
    summary = _summary_line(name, blocks)
    name = summary[1] if summary else name
    is_identifier = " " not in name and (name != name.capitalize() or "_" in name)
    noun = _called(re.escape(name), blocks) if is_value(name) else ""
    owner = name if summary or is_identifier else ""
    return PageContext(url, name if is_value(name) else "", owner, noun)


def read_page_subject(blocks: Sequence[Block], page: PageContext) -> Iterator[Subject]:
    """The thing that the page is about, from its lead, its infobox and its prose."""
    if not page.name:
        return
    subject = Subject(page.name, page.url, "prose")
    paragraphs = [block.text for block in blocks if block.kind == "paragraph" and not block.terms]
    name = re.escape(page.name)
    if summary := _summary_line(page.name, blocks):
        subject.noun = page.noun
        subject.description = describe(summary[2], page.name, subject.noun)
    for paragraph in paragraphs[:3] if not summary else ():
        lead = rf"(?:The )?{name}(?: \([^()]*\))? (is (?:an?|the) (.+))"
        if page.name in (text := plain(paragraph)) and (match := re.match(lead, text)):
            subject.noun = attribute_of(english.head_noun(match[2]))  # Not "an example of".
            subject.description = describe(match[1], page.name, subject.noun)
            break
    boxed = [
        fact
        for block in blocks
        if block.kind == "table" and unnumbered("".join(block.headings[-1:])) in ("", page.name)
        for fact in _labelled(block)
    ]
    subject.source = "infobox" if boxed else "prose"
    subject.facts = boxed + [fact for text in paragraphs for fact in named_facts(page.name, text)]
    subject.noun = subject.noun or _sold(subject.facts)
    yield subject


def read_sections(blocks: Sequence[Block], page: PageContext) -> Iterator[Subject]:
    """Repeated cards, each a heading over labelled values; and quantities in a section's prose."""
    cards: dict[tuple[str, ...], list[Fact]] = defaultdict(list)
    for block in blocks:
        heading = unnumbered("".join(block.headings[-1:]))
        if not is_value(heading) or block.kind == "code":
            continue
        if heading != page.name:
            cards[block.headings] += _labelled(block)
        if block.kind == "paragraph" and not block.terms:
            topic = page.owner or heading
            if facts := list(section_facts(block.text)):
                yield Subject(topic, page.url, "prose", "topic", facts=facts)
    repeats = Counter(name for facts in cards.values() for name in {f.attribute for f in facts})
    for headings, facts in cards.items():
        if shared := [fact for fact in facts if repeats[fact.attribute] >= _MIN_CARDS]:
            yield Subject(unnumbered(headings[-1]), page.url, "card", _sold(shared), facts=shared)


def _labelled(block: Block) -> list[Fact]:
    """The labelled values in a block: key-value rows, a `Key: value` line, or a bare price."""
    text = plain(block.text)
    found: list[Fact | None] = []
    if block.kind == "table":
        rows = [row for row in block.rows if len(row) == 2 and row[0] != row[1]]
        if len(set(block.header)) <= 1:
            found = [labelled_fact(k, v, plain(f"{k.removesuffix(':')}: {v}")) for k, v in rows]
    elif block.terms:
        is_label = "`" not in block.terms[-1] and not text.endswith(".")
        found = [labelled_fact(block.terms[-1], block.text, text)] if is_label else []
    elif _PRICE.fullmatch(text):
        found = [labelled_fact("price", text, text)]
    else:
        found = [key_value_fact(line) for line in block.text.split("\n")]
    return [fact for fact in found if fact]


def _sold(facts: Sequence[Fact]) -> str:
    return "product" if any(fact.family == "price" for fact in facts) else ""


def _summary_line(name: str, blocks: Sequence[Block]) -> re.Match[str] | None:
    """A manual page's "name — what it does", as the heading or just under it."""
    for block in blocks[:1]:
        for line in (unnumbered("".join(block.headings[:1])), plain(block.text)):
            if (match := _NAME_AND_PURPOSE.fullmatch(line)) and name in (match[1], line):
                return match
    return None


def _called(name: str, blocks: Sequence[Block]) -> str:
    """The sort of thing that a manual page says its subject is."""
    text = " ".join(plain(block.text) for block in blocks[:12])
    for form in (
        rf"\b{name} is an? (\w+)",
        rf"\b[Tt]he {name} (\w+)",
        rf"\bThe (\w+) {name} ",
        r"\bThis (module|package)",
    ):
        for noun in re.findall(form, text):
            if noun in english.CATEGORIES:
                return str(noun)
    if re.search(rf"\b{name}\(", text):
        return "function"
    has_usage = any(block.headings[-1:] in (("Synopsis",), ("Usage",)) for block in blocks)
    return "command" if has_usage else ""
