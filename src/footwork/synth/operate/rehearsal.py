"""Making a write once, in isolation, to learn how the site shows that it was made."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from footwork.checks.sites import mentions
from footwork.core.records import Move, Probe
from footwork.core.site_map import Option, Place, SiteMap, without_numbers
from footwork.synth.operate.surveyor import perform
from footwork.web.browser.either import AnyBrowser, AnySession

_OF_THE_MOMENT = re.compile(r"\bago\b|\bnow\b|\btoday\b|\d:\d\d|\b20\d\d\b", re.IGNORECASE)
_CONFIRMS = re.compile(r"(?:yes|ok|confirm|continue)\b", re.IGNORECASE)
_LONGEST_PHRASE = 60


class Rehearsal(NamedTuple):
    moves: Option  # With any confirmation that the site asked for.
    probe: Probe
    untouched: str  # The probed page before the write.
    after: Place


async def rehearse(
    browser: AnyBrowser, site_map: SiteMap, place: Place, moves: Option
) -> Rehearsal | None:
    """None unless the write leaves a lasting mark on a page. A success message is not one."""
    entered = [
        str(m.arguments["text"]) for m in moves if m.action == "type" and m.arguments["text"]
    ]
    leading_here = (
        e.source
        for e in site_map.edges
        if e.result and site_map.places[e.result].path == place.path
    )
    parent = next((site_map.places[source].path for source in leading_here), place.path)
    paths = list(dict.fromkeys([place.path, parent]))
    # Isolation keeps reading where episodes start, and reading an inner page may mark it as read.
    async with browser.open(site_map.start) as session:
        before = {path: await _read(session, path) for path in reversed(paths)}
        again = {} if entered else {path: await _read(session, path) for path in reversed(paths)}
        if not await perform(session, (*place.opening, *moves)):
            return None
        confirmation = await _confirm(session, moves[-1])
        if not session.writes or session.has_dialog:
            return None
        view, last = session.view, session.address(session.view.url).partition("#")[0]
        after = Place(
            path=last, template="", title=view.title, text=view.text, controls=(), written=True
        )
        for path in dict.fromkeys([last, *paths] if entered else paths):
            text, untouched = await _read(session, path), before.get(path, "")
            if entered:
                kept = [
                    value
                    for value in entered
                    if mentions(text, value) and not mentions(untouched, value)
                ]
                probe = Probe(path=path, shows=tuple(kept)) if _telling(kept) else None
            else:
                probe = _difference(path, untouched, again[path], text)
            if probe:
                return Rehearsal((*moves, *confirmation), probe, untouched, after)
    return None


async def _read(session: AnySession, path: str) -> str:
    await session.step("goto", url=path)
    return await session.whole_text()


async def _confirm(session: AnySession, last: Move) -> Option:
    """Say yes, if the site asks before it writes."""
    if session.has_dialog:
        move = Move(action="dialog", arguments={"accept": True})
    elif not session.writes and last.target:
        verb = last.target.name.casefold().split()[:1]
        buttons = [element for element in session.view.elements if element.role == "button"]
        yes = [
            b for b in buttons if _CONFIRMS.match(b.name) or b.name.casefold().split()[:1] == verb
        ]
        if not yes:
            return ()
        move = yes[-1].click
    else:
        return ()
    await perform(session, [move])
    return (move,)


def _telling(values: Sequence[str]) -> bool:
    """A small number could be on the page for any reason."""
    return any(len(value) >= 5 for value in values)


def _difference(path: str, before: str, before_again: str, after: str) -> Probe | None:
    """A line that came or went, other than those that change by themselves."""
    restless = {
        without_numbers(line) for line in set(before.split("\n")) ^ set(before_again.split("\n"))
    }

    def only_in(lines: Iterable[str], other: str) -> tuple[str, ...]:
        found = (
            line
            for line in lines
            if 3 <= len(line) <= _LONGEST_PHRASE
            and without_numbers(line) not in restless | {""}
            and not _OF_THE_MOMENT.search(line)
            and not mentions(other, line)
        )
        return tuple(dict.fromkeys(found))[:2]

    shows, lacks = only_in(after.split("\n"), before), only_in(before.split("\n"), after)
    return Probe(path=path, shows=shows, lacks=lacks) if shows or lacks else None
