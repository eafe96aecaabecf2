"""Exploring a site into a map. Reading is done on the site, and writing only in isolation.

Visits run side by side, but join the map in the order in which they were planned. So a seed gives
one map, and a run resumes by planning again from the start, with its findings stored.
"""

import asyncio
import random
from collections import deque

from footwork.core.concurrency import together
from footwork.core.errors import OutageError, SiteError
from footwork.core.progress import announce, progress
from footwork.core.settings import Settings
from footwork.core.site_map import Categoriser, Edge, Effect, Place, SiteMap
from footwork.synth.operate.itinerary import Itinerary, Trial
from footwork.synth.operate.scout import Finding, Scout, Write, route_of
from footwork.synth.operate.surveyor import Surveyor

_FUNCTIONS_SHARE = 0.75  # Of the actions. The rest go to objects, for tasks to be about.
_WRITES_SHARE = 0.15  # On top of the actions, where writes are allowed.
_WALK = 5
_OUTAGES_IN_A_ROW = 5


class Explorer:
    """Fills an empty map."""

    def __init__(
        self, scout: Scout, site_map: SiteMap, categoriser: Categoriser, settings: Settings
    ) -> None:
        self._scout = scout
        self._map = site_map
        self._categoriser = categoriser
        self._walks = settings.operate.exploration == "random"
        self._rng = random.Random(f"{settings.seed} 0")
        self._surveyor = Surveyor(site_map)
        self._itinerary = Itinerary(site_map, categoriser, self._rng)
        self._walkers: deque[tuple[Place, int]] = deque()  # Where each stands, and its steps left.
        self._steps_left: deque[int] = deque()  # Of the walks whose next step is under way.

    async def explore(self, actions: int) -> None:
        """Go on until the map holds so many actions, or there is nothing left to try."""
        seen = await self._scout.home()
        home = self._surveyor.place(seen) if seen else None
        if home is None or not home.controls:
            raise SiteError(f"{self._map.start} shows no page with controls; check the address.")
        self._map.places[home.id] = home
        await self._read(actions)
        if self._scout.may_write:
            await self._write(int(actions * _WRITES_SHARE))

    async def _read(self, actions: int) -> None:
        running: deque[tuple[list[Trial], asyncio.Task[list[Finding]]]] = deque()

        async def start_visits() -> bool:
            while len(running) < self._scout.at_once:
                taken = len(self._map.edges) + sum(len(trials) for trials, _ in running)
                if taken >= actions or not (trials := await self._plan(taken / actions)):
                    break
                del trials[actions - taken :]
                running.append((trials, asyncio.create_task(self._scout.visit(trials))))
            return bool(running)

        outages = missed = 0
        with progress("Exploring", unit="actions", total=actions) as bar:
            try:
                while await start_visits():
                    trials, visit = running.popleft()
                    try:
                        findings, outages = await visit, 0
                    except OutageError, SiteError:
                        findings, missed = [], missed + len(trials)
                        if (outages := outages + 1) >= _OUTAGES_IN_A_ROW:
                            raise
                    self._record(trials, findings)
                    bar.update(len(findings))
            finally:
                for _, visit in running:
                    visit.cancel()
                await asyncio.gather(*(visit for _, visit in running), return_exceptions=True)
            bar.total = bar.n
        if missed:
            announce(f"{missed} actions met an outage; `footwork explore` tries them again.")

    async def _plan(self, reached: float) -> list[Trial]:
        if self._walks:
            return await self._next_step()
        itinerary = self._itinerary
        trials = (reached < _FUNCTIONS_SHARE and await itinerary.functions()) or itinerary.objects()
        return trials or await itinerary.functions()

    async def _next_step(self) -> list[Trial]:
        """OS-Genesis's way: short walks through any controls at all."""
        inert = {edge.moves for edge in self._map.edges if edge.effect == "inert"}
        starts = self._rng.sample([*self._map.places.values()], len(self._map.places))
        while self._walkers or starts:
            place, steps = self._walkers.popleft() if self._walkers else (starts.pop(), _WALK)
            found = (await self._categoriser.categorise(place)).values()
            if options := [option for each in found for option in each if option not in inert]:
                self._steps_left.append(steps - 1)
                return [Trial(place, "", self._rng.choice(options))]
        return []

    def _record(self, trials: list[Trial], findings: list[Finding]) -> None:
        steps_left = self._steps_left.popleft() if self._walks else 0
        for (place, category, option), finding in zip(trials, findings, strict=False):
            effect: Effect = "writes" if finding.would_write else "inert"
            moves = route_of(place, option)[1]
            seen, after = finding.seen, None
            found = self._surveyor.place(seen, before=place, moves=moves) if seen else None
            if found and found.controls:
                effect = "opened" if found.opening else "moved"
                after = self._map.places.setdefault(found.id, found)
            control = place.control(option[-1])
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
            if steps_left:
                self._walkers.append((after or place, steps_left))

    async def _write(self, most: int) -> None:
        """Let each control that would write do so once. One that meets an outage stays untried."""
        edges, places = self._map.edges, self._map.places
        numbers = [number for number, edge in enumerate(edges) if edge.effect == "writes"][:most]
        waiting = iter(numbers)
        writes: dict[int, Write | None] = {}

        async def work() -> None:
            for number in waiting:
                edge = edges[number]
                writes[number] = await self._scout.write(places[edge.source], edge.moves)
                bar.update()

        with progress("Trying writes", unit="actions", total=len(numbers)) as bar:
            await together(self._scout.at_once, work)
        for number in numbers:
            if write := writes[number]:
                change: dict[str, object] = {"effect": "refused"}
                if write.after:
                    places[write.after.id] = write.after
                    change = {"effect": "wrote", "result": write.after.id}
                edges[number] = edges[number].model_copy(update=change)
