"""Trying things in the browser for an explorer. Each finding is stored, and made once."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from footwork.core.concurrency import despite_outages
from footwork.core.errors import OutageError, SiteError
from footwork.core.records import Move, Record, digest
from footwork.core.site_map import Option, Place, SiteMap
from footwork.store.records import Notes
from footwork.synth.operate.itinerary import Trial
from footwork.synth.operate.rehearsal import rehearse
from footwork.synth.operate.surveyor import Look, look, perform
from footwork.web.browser.either import AnyBrowser, AnySession
from footwork.web.browser.rules import READING_METHODS


class Finding(Record):
    """With neither, nothing happened."""

    would_write: bool = False
    seen: Look | None = None


class Write(Record):
    after: Place | None  # None if the site kept nothing.


class Scout:
    """Works in a browser with the `surveying` settings. Its notes' names start with `name`."""

    def __init__(
        self, browser: AnyBrowser, site_map: SiteMap, notes: Notes, name: str, height: int
    ) -> None:
        self.at_once, self.may_write = browser.at_once, browser.allow_writes
        self._browser = browser
        self._map = site_map
        self._notes, self._name = notes, name
        self._height = height

    async def home(self) -> Look | None:
        """The site must answer, even if it has been seen."""
        async with self._browser.open(self._map.start, read_only=True) as session:
            seen = self._notes.get(f"{self._name} home", Look) or await look(session, self._height)
        if seen and seen.place.controls:
            self._notes.put(f"{self._name} home", seen)
        return seen

    async def visit(self, trials: Sequence[Trial]) -> list[Finding]:
        """In one session, without writing."""
        notes = [self._note("tried", trial.place, trial.option) for trial in trials]
        found = {note: each for note in notes if (each := self._notes.get(note, Finding))}

        async def go_on() -> None:
            async with self._browser.open(self._map.start, read_only=True) as session:
                for note, (place, _, option) in zip(notes, trials, strict=True):
                    if note not in found:
                        found[note] = await self._try(session, place, option)
                        self._notes.put(note, found[note])

        if found.keys() != set(notes):
            await despite_outages(go_on)
        return [found[note] for note in notes]

    async def write(self, place: Place, option: Option) -> Write | None:
        """In an isolated episode. None after an outage."""
        note = self._note("wrote", place, option)
        if not (write := self._notes.get(note, Write)):
            with suppress(OutageError, SiteError):
                work = partial(rehearse, self._browser, self._map, place, option)
                rehearsal = await despite_outages(work)
                self._notes.put(note, write := Write(after=rehearsal and rehearsal.after))
        return write

    def _note(self, what: str, place: Place, option: Option) -> str:
        return f"{self._name} {what} {digest(place.id, *(m.model_dump_json() for m in option))}"

    async def _try(self, session: AnySession, place: Place, option: Option) -> Finding:
        control = place.control(option[-1])
        if control and control.submits and control.posts:
            return Finding(would_write=True)
        moves, option = route_of(place, option)
        await _tidy(session)
        if not await perform(session, moves):
            return Finding()
        refused = len(session.blocked)
        taken = await perform(session, option)
        blocked = [request for request in session.blocked[refused:] if request.matters]
        would_write = any(b.method not in READING_METHODS or b.harmful for b in blocked)
        is_incidental = session.view.changed and option[-1].action == "goto"  # The page's doing.
        if session.has_dialog or (would_write and not is_incidental):
            return Finding(would_write=True)
        return Finding(
            seen=await look(session, self._height) if taken and session.view.changed else None
        )


def route_of(place: Place, option: Option) -> tuple[Option, Option]:
    """The moves that lead up to an option, and those that take it. A link is simply gone to."""
    control = place.control(option[-1])
    if control and (url := place.destination(control)):
        return (), (Move(action="goto", arguments={"url": url}),)
    return (Move(action="goto", arguments={"url": place.path}), *place.opening), option


async def _tidy(session: AnySession) -> None:
    if session.has_dialog:
        await session.step("dialog", accept=False)
    for _ in range(session.tab_count - 1):
        await session.step("tab", action="close")
    if "#" in session.view.url:  # Or going to the same page would not load it afresh.
        await session.step("goto", url=session.view.url.partition("#")[0])
