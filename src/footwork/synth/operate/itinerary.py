"""Deciding where to go next, and what to try there."""

import random
from collections import Counter, defaultdict
from typing import NamedTuple

from footwork.core.site_map import Categoriser, Edge, Option, Place, SiteMap, without_numbers
from footwork.teachers.builtin.operate.options import MAKES

_PER_CATEGORY = 2
_PER_VISIT = 8
_PROOFS_OF_A_LIST = 3  # So many of a slot's controls did the same, so the rest will too.
_DEEPEST_OPENING = 2


class Trial(NamedTuple):
    place: Place
    category: str
    option: Option


class Itinerary:
    """Draws places from a pool, rare templates first, and tries what has not been tried."""

    def __init__(self, site_map: SiteMap, categoriser: Categoriser, rng: random.Random) -> None:
        self._map = site_map
        self._categoriser = categoriser
        self._rng = rng
        self._visits: Counter[str] = Counter()
        self._retired: set[str] = set()
        self._hurried: set[str] = set()
        self._options: dict[str, dict[str, list[Option]]] = {}
        self._tried: set[object] = set()
        self._followed: set[str | None] = set()
        self._outcomes: dict[str, list[str | None]] = defaultdict(list)
        self._leads_to: dict[object, str] = {}

    def learn(self, edge: Edge) -> None:
        self._outcomes[edge.slot].append(self._map.function_of(edge))
        if edge.effect == "moved" and edge.result:
            template = self._map.places[edge.result].template
            self._leads_to[_key(self._map.places[edge.source], edge.moves)] = template
            if self._is_list(edge.slot):
                self._leads_to[edge.slot] = template

    async def functions(self) -> list[Trial]:
        """One visit's trials: at most two untried options of each category. Empty when done."""
        while pool := [p for p in self._pool() if p.id not in self._retired]:
            crowd = Counter(_kind(place) for place in pool)
            weights = [(1 / (self._visits[_kind(p)] + 1) + 0.1) / crowd[_kind(p)] for p in pool]
            eager = [place for place in pool if self._may_make(place)]
            [place] = eager[:1] or self._rng.choices(pool, weights)
            self._hurried.add(_kind(place))
            if place.id not in self._options:
                self._options[place.id] = await self._categoriser.categorise(place)
            if trials := self._pick(place, self._options[place.id]):
                self._visits[_kind(place)] = max(2 * self._visits[_kind(place)], 2)
                return trials
            self._retired.add(place.id)
        return []

    def objects(self) -> list[Trial]:
        """Links that are known to work, followed to more of the objects that the site holds."""
        known = self._followed | {place.path for place in self._map.places.values()}
        by_template = defaultdict(list)
        for place in self._pool():
            for control in place.controls:
                if control.href and control.href not in known and "?" not in control.href:
                    option = (control.click,)
                    template = self._leads_to.get(
                        _key(place, option), self._leads_to.get(control.slot)
                    )
                    if template:
                        by_template[template].append((control, Trial(place, "objects", option)))
        trials = []
        plenty = [
            len({control.href for control, _ in found}) ** 0.5 for found in by_template.values()
        ]
        for found in (
            self._rng.choices([*by_template.values()], plenty, k=_PER_VISIT) if plenty else ()
        ):
            control, trial = self._rng.choice(found)
            if control.href not in self._followed:
                self._followed.add(control.href)
                trials.append(trial)
        return trials

    def _may_make(self, place: Place) -> bool:
        """Whether it offers to make something, and no page of its kind has been visited."""
        if _kind(place) in self._hurried:
            return False
        return any(MAKES.fullmatch(control.name) for control in place.controls)

    def _pool(self) -> list[Place]:
        places = self._map.places.values()
        paths = {place.path for place in places}
        return [
            place
            for place in places
            if not place.written
            and len(place.opening) <= _DEEPEST_OPENING
            and not ("?" in place.path and place.path.partition("?")[0] in paths)  # Only filtered.
        ]

    def _pick(self, place: Place, categories: dict[str, list[Option]]) -> list[Trial]:
        """Each category gets its first trial before any gets a second.

        Ways to make something come first: they are few, and most writes lie behind them.
        """
        trials: list[Trial] = []
        shuffled = {
            name: sorted(self._rng.sample(found, len(found)), key=lambda o: not _makes(place, o))
            for name, found in categories.items()
        }
        names = self._rng.sample([*shuffled], len(shuffled))
        for name in sorted(names, key=lambda n: not _makes(place, shuffled[n][0])) * _PER_CATEGORY:
            option = next((o for o in shuffled[name] if self._is_new(place, o)), None)
            if option and len(trials) < _PER_VISIT:
                self._take(place, option)
                trials.append(Trial(place, name, option))
        return trials

    def _take(self, place: Place, option: Option) -> None:
        self._tried.add(_key(place, option))
        if control := place.control(option[-1]):
            self._followed.add(control.href)

    def _is_new(self, place: Place, option: Option) -> bool:
        control = place.control(option[-1])
        if control is None:
            return _key(place, option) not in self._tried
        if place.destination(control) and control.href in self._followed:
            return False
        return _key(place, option) not in self._tried and not self._is_list(control.slot)

    def _is_list(self, slot: str) -> bool:
        outcomes = self._outcomes[slot]
        return len(outcomes) >= _PROOFS_OF_A_LIST and 2 * len(set(outcomes)) <= len(outcomes)


def _makes(place: Place, option: Option) -> bool:
    control = place.control(option[-1])
    return bool(control and (MAKES.fullmatch(control.name) or (control.posts and option[1:])))


def _kind(place: Place) -> str:
    return place.template + "".join(move.target.name for move in place.opening if move.target)


def _key(place: Place, option: Option) -> object:
    """The same for a control wherever it appears. A form is also known by its page."""
    first, last = place.control(option[0]), place.control(option[-1])
    if first is None or last is None:
        return place.template, option[-1].action, str(option[-1].arguments)
    page = place.template if last.form and len(option) > 1 else ""
    name = "" if "select" in option[0].action else without_numbers(last.name)
    return last.slot, option[-1].action, name, first.field, page
