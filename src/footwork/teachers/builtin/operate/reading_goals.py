"""Goals that change nothing: reach, filter, sort, search, find out."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from urllib.parse import parse_qsl, urlencode, urlsplit

from footwork.core.briefs import label_of
from footwork.core.records import ElementRef, Move, SiteCheck, digest
from footwork.core.site_map import Control, Edge, Place, SiteMap
from footwork.teachers.builtin.operate import options
from footwork.teachers.builtin.operate.facts import Fact, facts_in
from footwork.teachers.builtin.operate.goals import (
    INFORMATION,
    NAVIGATION,
    Goal,
    Spot,
    in_a_sentence,
)
from footwork.teachers.builtin.operate.routes import OPENS, PAGE_KEYS, Routes, Stop, is_filter

_SORTS = re.compile(r"sort|order(?:_?by|ing)?$|^(?:o|asc|desc)$", re.IGNORECASE)
_PAGES = re.compile(r"page|p|offset|limit|from|lang|.*uselang|dir", re.IGNORECASE)
_SEARCHES = re.compile(r"search|find|filter", re.IGNORECASE)
_VIEWS = re.compile(r"(?:view|show|hide)\b", re.IGNORECASE)
_SEARCHES_OF_A_BOX = 30


class ReadingGoals:
    def __init__(self, site_map: SiteMap, routes: Routes, rng: random.Random) -> None:
        self._map = site_map
        self._routes = routes
        self._rng = rng
        self._spots = {id: Spot(site_map.places[id], route) for id, route in routes.to.items()}
        self._facts = _telling_facts([spot.place for spot in self._spots.values()])
        self._named = {
            spot.subject: spot.place
            for spot in reversed(self._spots.values())
            if spot.subject and spot.route[-1].label == spot.subject and not spot.place.opening
        }

    def __iter__(self) -> Iterator[Goal]:
        asked = set()
        for spot in self._spots.values():
            for control, stop, result in self._routes.exits(spot.place):
                yield from self._link(spot, control, stop, result)
            # Behind a bare "View" is some part of the subject, which has no name to ask by.
            nameless = spot.route and OPENS.fullmatch(spot.route[-1].labels[-1])
            for fact in () if nameless else self._facts.get(spot.place.id, ()):
                about = fact.row or spot.subject, fact.attribute.casefold()
                if about[0] and about not in asked:
                    asked.add(about)
                    yield _finding(spot, fact)
        for edge in self._map.edges:
            if edge.effect == "moved" and edge.source in self._spots:
                if edge.moves[0].action == "select":
                    yield from self._choice(self._spots[edge.source], edge)
                elif edge.moves[0].action == "type":
                    yield from self._searches(edge)

    def _link(
        self, spot: Spot, control: Control, stop: Stop, result: Place | None
    ) -> Iterator[Goal]:
        place, path = spot.place, result.path if result else control.href or ""
        goal = partial(Goal, NAVIGATION, spot=spot, moves=(stop.move,), check=SiteCheck(path=path))
        if result and result.opening:
            return
        if is_filter(place, path, result):
            before = parse_qsl(urlsplit(place.path).query)
            keys = [
                name
                for name, value in parse_qsl(urlsplit(path).query)
                if (name, value) not in before
                and name not in PAGE_KEYS
                and not _PAGES.fullmatch(name)
            ]
            menu = spot.route[-1].label if place.opening else ""
            sorts = _SORTS.search(menu) or (not menu and all(map(_SORTS.search, keys)))
            is_action = stop.item or options.MAKES.fullmatch(stop.label) or _VIEWS.match(stop.label)
            if not is_action and keys and "#" not in path:
                yield goal(
                    family="sort" if sorts else _filtering(menu),
                    function=digest(place.template, menu or keys[:1]),
                    trail=spot.trail_to(menu),
                    words={"menu": in_a_sentence(menu), "option": stop.label},
                )
        elif result and self._routes.to.get(result.id) == (*spot.route, stop):
            yield goal(
                family="reach item" if stop.item else "reach",
                function=digest(result.template, "" if stop.is_object else stop.label),
                trail=spot.trail,
                words={"subject": stop.label, "item": stop.item},
            )

    def _choice(self, spot: Spot, edge: Edge) -> Iterator[Goal]:
        move, result = edge.moves[0], self._map.places[edge.result or ""]
        menu = label_of(move.target.name) if move.target else ""
        if options.is_wordy(menu):
            family = "sort" if _SORTS.search(menu) else _filtering(menu)
            words = {"menu": in_a_sentence(menu), "option": str(move.arguments["option"])}
            function, check = digest(edge.slot, menu), SiteCheck(path=result.path)
            yield Goal(NAVIGATION, family, function, spot, edge.moves, spot.trail, words, check)

    def _searches(self, edge: Edge) -> Iterator[Goal]:
        """Search for the site's own objects, as the explorer did for one."""
        spot, results = self._spots[edge.source], self._map.places[edge.result or ""]
        if (box := spot.place.control(edge.moves[0])) is None:
            return
        address, typed = urlsplit(results.path), edge.moves[0].arguments["text"]
        key = next((name for name, value in parse_qsl(address.query) if value == typed), None)
        function = digest(box.slot, box.field)
        if key and address.path == urlsplit(spot.place.path).path:
            if _has_narrowed(spot.place, results, str(typed)):
                yield from self._narrowings(spot, box, key, function)
        elif _SEARCHES.search(box.name):
            yield from self._look_ups(spot, box, bool(key), function)

    def _narrowings(self, spot: Spot, box: Control, key: str, function: str) -> Iterator[Goal]:
        """A box that narrows the list on its own page."""
        family = "search" if _SEARCHES.search(box.name) else "search by"
        for name in self._some(options.object_names(spot.place)):
            path = f"{urlsplit(spot.place.path).path}?{urlencode({key: name})}"
            words = {"subject": name, "field": in_a_sentence(label_of(box.name))}
            moves, check = (options.search(box, name),), SiteCheck(path=path, shows=(name,))
            yield Goal(NAVIGATION, family, function, spot, moves, spot.trail, words, check)

    def _look_ups(self, spot: Spot, box: Control, lists: bool, function: str) -> Iterator[Goal]:
        """A box that searches the site. Unless it `lists` results, it opens an exact match."""
        templates = {
            self._named[name].template for name in self._found_by(box) if name in self._named
        }
        names = [name for name, page in self._named.items() if page.template in templates]
        for name in self._some(names):
            page, link = (
                self._named[name],
                Move(action="click", target=ElementRef(role="link", name=name)),
            )
            moves = (options.search(box, name), *[link] * lists)
            goal = partial(Goal, spot=spot, moves=moves, trail=spot.trail)
            check = SiteCheck(path=page.path)
            yield goal(
                NAVIGATION, "search and open", function, words={"subject": name}, check=check
            )
            for fact in self._facts.get(page.id, ()):
                if not fact.row and not fact.counts:
                    yield goal(
                        INFORMATION,
                        "search and find",
                        digest(page.template, fact.attribute),
                        words={"subject": name, "attribute": in_a_sentence(fact.attribute)},
                        check=SiteCheck(accepted=(fact.value,)),
                        quote=fact.quote,
                    )

    def _found_by(self, box: Control) -> Iterator[str]:
        """The names that the explorer's searches in a box brought up."""
        for edge in self._map.edges:
            if edge.result and edge.moves[0].target == box.ref:
                results = self._map.places[edge.result]
                yield from (
                    c.name
                    for c in results.controls
                    if c.name == edge.moves[0].arguments.get("text")
                )
                yield from (
                    name for name, page in self._named.items() if page.template == results.template
                )

    def _some(self, names: list[str]) -> list[str]:
        distinct = sorted(set(names))
        return self._rng.sample(distinct, min(len(distinct), _SEARCHES_OF_A_BOX))


def _has_narrowed(page: Place, results: Place, name: str) -> bool:
    """Whether the list that holds a name still does, and is shorter."""
    slots = {control.slot for control in results.controls if control.name == name}
    before, after = (sum(c.slot in slots for c in place.controls) for place in (page, results))
    return 0 < after < before


def _filtering(menu: str) -> str:
    """The family of wordings: a menu is named only if its name says what it filters by."""
    return "filter" if not menu or _SEARCHES.search(menu) else "filter by"


def _telling_facts(places: list[Place]) -> dict[str, list[Fact]]:
    """Each page's facts, but for those that are part of every page's frame."""
    facts = {place.id: facts_in(place) for place in places if not place.opening}
    templates = defaultdict(set)
    for place in places:
        for fact in facts.get(place.id, ()):
            templates[fact].add(place.template)
    return {
        id: [f for f in found if f.counts or len(templates[f]) <= 2] for id, found in facts.items()
    }


def _finding(spot: Spot, fact: Fact) -> Goal:
    last = "" if fact.row or spot.subject in spot.route[-1].labels else spot.route[-1].label
    family = "count" if fact.counts else "find under" if last else "find"
    return Goal(
        INFORMATION,
        family,
        digest(spot.place.template, fact.attribute),
        spot,
        (),
        spot.trail if fact.row else spot.trail_to(spot.subject),
        {
            "attribute": in_a_sentence(fact.attribute),
            "subject": fact.row or spot.subject,
            "page": last,
        },
        SiteCheck(accepted=(fact.value,)),
        fact.quote,
    )
