"""Exploring a site into a map. Reading is done on the site, and writing only in isolation."""

import asyncio
import random
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from footwork.core.concurrency import despite_outages, together
from footwork.core.errors import OutageError, SiteError
from footwork.core.progress import progress
from footwork.core.records import Move
from footwork.core.settings import Settings
from footwork.core.site_map import Categoriser, Edge, Effect, Option, Place, SiteMap
from footwork.synth.operate.itinerary import Itinerary, Trial
from footwork.synth.operate.rehearsal import rehearse
from footwork.synth.operate.surveyor import Surveyor, perform
from footwork.web.browser.either import AnyBrowser, AnySession
from footwork.web.browser.rules import READING_METHODS

_FUNCTIONS_SHARE = 0.75  # Of the actions. The rest go to objects, for tasks to be about.
_WRITES_SHARE = 0.15  # As many again, where writes are allowed.
_WALK = 5
_SAVE_SECONDS = 15
_OUTAGES_IN_A_ROW = 5


class Explorer:
    """Works in a browser with the `surveying` settings. `save` is called now and then."""

    def __init__(
        self,
        browser: AnyBrowser,
        site_map: SiteMap,
        categoriser: Categoriser,
        settings: Settings,
        save: Callable[[], None],
    ) -> None:
        self._browser = browser
        self._map = site_map
        self._categoriser = categoriser
        self._settings = settings.operate
        self._rng = random.Random(f"{settings.seed} {len(site_map.edges)}")
        self._surveyor = Surveyor(site_map, settings.browser.height)
        self._itinerary = Itinerary(site_map, categoriser, self._rng)
        self._save = save
        self._saved = time.monotonic()
        self._taken = len(site_map.edges)
        self._actions = self._busy = self._outages = 0

    async def explore(self, actions: int) -> None:
        """Go on until the map holds so many actions, or there is nothing left to try."""
        self._actions = actions
        async with self._browser.open(self._map.start, read_only=True) as session:
            home = await self._surveyor.place(session)
        if home is None or not home.controls:
            raise SiteError(f"{self._map.start} shows no page with controls; check the address.")
        self._map.places.setdefault(home.id, home)
        try:
            with progress(
                "Exploring", unit="actions", total=self._actions, done=self._taken
            ) as self._bar:
                await together(self._browser.at_once, self._read)
                self._bar.total = self._bar.n
            if self._browser.allow_writes:
                await self._write()
        finally:
            self._save()

    async def _read(self) -> None:
        while self._taken < self._actions:
            self._busy += 1
            try:
                is_random = self._settings.exploration == "random"
                worked = await (despite_outages(self._walk) if is_random else self._visit())
                self._outages = 0
            except OutageError, SiteError:
                worked, self._outages = True, self._outages + 1
                if self._outages >= _OUTAGES_IN_A_ROW:
                    raise
            finally:
                self._busy -= 1
            if not worked:
                if not self._busy:
                    return
                await asyncio.sleep(0.2)  # Another visit may yet find more.

    async def _visit(self) -> bool:
        early = self._taken < self._actions * _FUNCTIONS_SHARE
        trials = (early and await self._itinerary.functions()) or self._itinerary.objects()
        trials = trials or await self._itinerary.functions()
        if not trials:
            return False

        async def go_on() -> None:
            async with self._browser.open(self._map.start, read_only=True) as session:
                while trials and self._taken < self._actions:
                    await self._try(session, trials[0])
                    del trials[0]

        await despite_outages(go_on)
        return True

    async def _walk(self) -> bool:
        """OS-Genesis's way: a short walk through any controls at all."""
        place = self._rng.choice([*self._map.places.values()])
        async with self._browser.open(self._map.start, read_only=True) as session:
            for _ in range(min(_WALK, self._actions - self._taken)):
                inert = {edge.moves for edge in self._map.edges if edge.effect == "inert"}
                found = (await self._categoriser.categorise(place)).values()
                options = [option for each in found for option in each if option not in inert]
                if not options:
                    return len(self._map.places) > 1
                edge = await self._try(session, Trial(place, "", self._rng.choice(options)))
                place = self._map.places[edge.result] if edge.result else place
        return True

    async def _try(self, session: AnySession, trial: Trial) -> Edge:
        self._taken += 1
        place, category, option = trial
        control = place.control(option[-1])
        try:
            effect, after = await self._effect_of(session, place, option)
        except OutageError:
            self._taken -= 1
            raise
        if after:
            after = self._map.places.setdefault(after.id, after)
        edge = Edge(
            source=place.id,
            moves=option,
            category=category,
            slot=control.slot if control else "",
            effect=effect,
            result=after and after.id,
        )
        self._map.edges.append(edge)
        self._itinerary.learn(edge)
        self._bar.update()
        if time.monotonic() > self._saved + _SAVE_SECONDS:
            self._save()
            self._saved = time.monotonic()
        return edge

    async def _effect_of(
        self, session: AnySession, place: Place, option: Option
    ) -> tuple[Effect, Place | None]:
        control = place.control(option[-1])
        if control and control.submits and control.posts:
            return "writes", None
        moves = [Move(action="goto", arguments={"url": place.path}), *place.opening]
        if control and (url := place.destination(control)):
            moves, option = [], (Move(action="goto", arguments={"url": url}),)
        await _tidy(session)
        if not await perform(session, moves):
            return "inert", None
        refused = len(session.blocked)
        taken = await perform(session, option)
        blocked = [request for request in session.blocked[refused:] if request.matters]
        would_write = any(b.method not in READING_METHODS or b.harmful for b in blocked)
        is_incidental = session.view.changed and option[-1].action == "goto"  # The page's doing.
        if session.has_dialog or (would_write and not is_incidental):
            return "writes", None
        if not taken or not session.view.changed:
            return "inert", None
        after = await self._surveyor.place(session, before=place, moves=option)
        if after is None or not after.controls:
            return "inert", None
        return ("opened" if after.opening else "moved"), after

    async def _write(self) -> None:
        """Let each control that would write do so once, in an isolated episode."""
        edges = self._map.edges
        done = sum(edge.effect in ("wrote", "refused") for edge in edges)
        waiting = [number for number, edge in enumerate(edges) if edge.effect == "writes"]
        waiting = waiting[: max(0, int(self._actions * _WRITES_SHARE) - done)]

        async def work() -> None:
            while waiting:
                number = waiting.pop(0)
                edge = edges[number]
                with suppress(OutageError, SiteError):  # It stays untried.
                    place = self._map.places[edge.source]
                    rehearsal = await despite_outages(
                        partial(rehearse, self._browser, self._map, place, edge.moves)
                    )
                    change: dict[str, object] = {"effect": "refused"}
                    if rehearsal:
                        self._map.places[rehearsal.after.id] = rehearsal.after
                        change = {"effect": "wrote", "result": rehearsal.after.id}
                    edges[number] = edge.model_copy(update=change)
                bar.update()

        with progress("Trying writes", unit="actions", total=len(waiting)) as bar:
            await together(self._browser.at_once, work)


async def _tidy(session: AnySession) -> None:
    if session.has_dialog:
        await session.step("dialog", accept=False)
    for _ in range(session.tab_count - 1):
        await session.step("tab", action="close")
    if "#" in session.view.url:  # Or going to the same page would not load it afresh.
        await session.step("goto", url=session.view.url.partition("#")[0])
