"""Things to find out, read from the lines of a page as an agent sees it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from footwork.core.briefs import label_of
from footwork.core.site_map import Place
from footwork.teachers.builtin.operate.options import is_wordy

_CONTROL = re.compile(r'([a-z]+) "(.*?)" \[\d+\](?: = ".*?")?(?: \([a-z, -]+\))?(?: options: .*)?')
_LABELLED = re.compile(r"([A-Z][^\W\d]+(?: [^\W\d]+){0,2}): (\S.{0,39})")
_COUNTED = re.compile(r'link "([A-Z][a-z]+(?: [A-Za-z][a-z]+)?s) \(?(\d+)\)?" \[(\d+)')
_LABEL = re.compile(r"[^\W\d_][\w ()/.'-]{1,30}")
_HEADER = re.compile(r"[^\d@]*")
_DATE = re.compile(r"\b(?:19|20)\d\d\b")
_CHANGES = re.compile(r"\bago\b|\bnow\b|\d:\d\d|\btoday\b|view|visit|login|active", re.IGNORECASE)
_EMPTY = re.compile(r"\W*|none|n/a|no|yes|true|false", re.IGNORECASE)
_ASIDE = re.compile(r"re|examples?|notes?|tips?|hints?|warning|important|see also", re.IGNORECASE)
_REPEATS_OF_A_GRADE = 2


class Fact(NamedTuple):
    """`row` is empty for a fact about the page's own subject. `quote` is in `plain` form."""

    attribute: str
    value: str
    quote: str
    row: str = ""
    counts: bool = False


def plain(line: str) -> str:
    """A line without ids and roles, which read the same on any screen. Buttons are no data."""
    kept = _CONTROL.sub(lambda found: found[2] if found[1] in ("link", "hoverable") else "", line)
    return " ".join(re.sub(r"\(image: [^)]*\)|^#+ ", "", kept).split())


def facts_in(place: Place) -> list[Fact]:
    """Those that the page gives one value for, and that do not change by themselves."""
    lines = place.text.splitlines()[1:]
    # A counter that leads elsewhere may be that of a parent, whose tabs the page shows.
    # One that leads two levels down is that of an item, which the page lists.
    own_links = {
        control.id
        for control in place.controls
        if place.holds(href := control.href or "")
        and "/" not in href.removeprefix(place.path).partition("?")[0].strip("/")
    }
    facts = [
        Fact(found[1], found[2], plain(line), counts=True)
        for line in lines
        for found in _COUNTED.finditer(line)
        if int(found[3]) in own_links
    ]
    for width, group in groupby(lines, key=lambda line: line.count("|") + 1):
        rows = [plain(line) for line in group]
        if width == 1:
            facts += [Fact(m[1], m[2], row) for row in rows if (m := _LABELLED.fullmatch(row))]
        elif len(rows) > 1:
            facts += _table(rows, width)
    # Beside a field's label stands a hint or a caption, and not its value.
    fields = {label_of(c.name).casefold() for c in place.controls if c.role != "link"}
    facts = [
        fact for fact in facts if fact.row or fact.counts or fact.attribute.casefold() not in fields
    ]
    asked = Counter((fact.attribute.casefold(), fact.row) for fact in facts)
    return [
        fact
        for fact in facts
        if asked[fact.attribute.casefold(), fact.row] == 1
        and _LABEL.fullmatch(fact.attribute)
        and (fact.row or not _ASIDE.fullmatch(fact.attribute))
        and not _DATE.search(fact.row)
        and len(fact.value) <= 40
        and not _is_a_caption(fact)
        and not _EMPTY.fullmatch(fact.value)
        and not _CHANGES.search(f"{fact.attribute} {fact.value}")
    ]


def _is_a_caption(fact: Fact) -> bool:
    """As "Available groups" is, beside the label "Groups"."""
    first, _, rest = fact.value.casefold().partition(" ")
    return first.isalpha() and rest == fact.attribute.casefold()


def cells_of(row: str) -> list[str]:
    return [cell.strip() for cell in row.split("|")]


def _table(rows: list[str], width: int) -> Iterator[Fact]:
    header, *body = map(cells_of, rows)
    could_be_header = all(map(_HEADER.fullmatch, header))
    if width == 2:
        if len(body) > 1 or not could_be_header:  # Two by two could be read either way.
            yield from _pairs(rows)
    elif not any(name and name in cells for name in header for cells in body):  # Or it is data.
        yield from _record(rows) if len(body) == 1 and could_be_header else _records(rows)


def _record(rows: list[str]) -> Iterator[Fact]:
    """A header over a single row, which tells of the page's subject."""
    for attribute, value in zip(cells_of(rows[0]), cells_of(rows[1]), strict=False):
        yield Fact(attribute, value, rows[1])


def _pairs(rows: list[str]) -> Iterator[Fact]:
    """A value that keeps coming back is a grade given to each row, and not a fact of the page.

    A table that is mostly grades has no facts: its other rows are a header, or rarer grades.
    """
    pairs = [(row, cells) for row in rows if len(cells := cells_of(row)) == 2]
    repeats = Counter(cells[1] for _, cells in pairs if not re.search(r"\d", cells[1]))
    grades = [repeats[cells[1]] >= _REPEATS_OF_A_GRADE for _, cells in pairs]
    if 2 * sum(grades) <= len(grades):
        for (row, (attribute, value)), is_grade in zip(pairs, grades, strict=True):
            if not is_grade:
                yield Fact(attribute.rstrip(":"), value, row)


def _records(rows: list[str]) -> Iterator[Fact]:
    """A table under its header. A row is known by the first column in which all rows differ."""
    header, *body = map(cells_of, rows)
    if re.search(r"\d", rows[0]) or any(len(cells) != len(header) for cells in body):
        return
    columns = zip(*body, strict=True)
    keys = (
        n
        for n, column in enumerate(columns)
        if len(set(column)) == len(body) and all(map(is_wordy, column))
    )
    if (key := next(keys, None)) is None:
        return
    for row, cells in zip(rows[1:], body, strict=True):
        for column, (attribute, value) in enumerate(zip(header, cells, strict=True)):
            if column != key:
                yield Fact(attribute, value, row, cells[key])
