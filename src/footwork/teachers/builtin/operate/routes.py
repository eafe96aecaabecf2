"""The way from the start to each place, in steps that a person could name."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl

from footwork.core.briefs import label_of
from footwork.core.records import ITEM, ElementRef, Move
from footwork.core.site_map import Control, Place, SiteMap
from footwork.teachers.builtin.operate.options import in_navigation, is_wordy

EDITS = re.compile(r"(?:edit|change|update|modify)\b", re.IGNORECASE)
OPENS = re.compile(r"view|open|show|details", re.IGNORECASE)
# Where one script serves the whole site, these parameters choose the page.
PAGE_KEYS = ("title", "action", "do", "id", "module", "route", "controller")

_LONGEST = 5
_SCROLL_COST = 0.8
_DETOUR_COST = 0.5
_LEAST_OBJECTS = 3
_LEAST_IN_A_LIST = 5
_MOST_WORDS = 4
_NUMBERED = re.compile(r"/\d+/?$")  # One item's page.
_TIME = re.compile(r"\d:\d\d")
_NOT_A_DESTINATION = re.compile(
    r"(?:next|prev|previous|last|first|newer|older|more|home|cancel|back|random|cur|diff|hist)\b"
    r"|.*(?:\b(?:rss|atom|feed|raw|download|permalink|permanent|printable|csv|api|cite|ago)\b|\d:\d)"
    r"|(?=.*[a-f])[\da-f]{7,40}$",
    re.IGNORECASE,
)


class Stop(NamedTuple):
    """A control, and what it is called. `item` tells one row's "Edit" from another's."""

    move: Move
    label: str
    item: str = ""
    is_object: bool = False  # It names a thing that the site holds, and not a part of the site.

    @property
    def labels(self) -> tuple[str, ...]:
        if self.item and OPENS.fullmatch(self.label):
            return (self.item,)
        return (self.item, self.label) if self.item else (self.label,)


Route = tuple[Stop, ...]


def stop_at(control: Control, place: Place) -> Stop | None:
    """None if the control cannot be told from the others by a name."""
    label = label_of(control.name)
    if control.nth or not is_wordy(label) or _NOT_A_DESTINATION.match(label):
        return None
    namesakes = [other for other in place.controls if other.name == control.name]
    if len(namesakes) == 1 or (control.href and all(c.href == control.href for c in namesakes)):
        return Stop(namesakes[0].click, label)
    if sum(other.slot == control.slot for other in namesakes) < _LEAST_OBJECTS:
        return None
    items = [part.removeprefix(ITEM) for part in control.ancestry if part.startswith(ITEM)]
    for item in items:
        if (
            is_wordy(item)
            and not _TIME.search(item)
            and sum(ITEM + item in other.ancestry for other in namesakes) == 1
        ):
            return Stop(control.click, label, item)
    return None


class Routes:
    """Shortest routes, counting scrolls and detours. `to` has the nearest places first.

    A link leads to its page wherever it is found, and so does a menu of the site's navigation.
    """

    def __init__(self, site_map: SiteMap) -> None:
        self._map = site_map
        places = [place for place in site_map.places.values() if not place.written]
        self._pages = {place.path: place for place in places if not place.opening}
        self._clicked: dict[tuple[str, ElementRef], Place] = {}
        self._leaves: dict[str, list[tuple[Control, Stop, Place | None]]] = {}
        for edge in site_map.edges:
            source = site_map.places[edge.source]
            control = source.control(edge.moves[0])
            if edge.effect in ("moved", "opened") and control and edge.moves == (control.click,):
                result = site_map.places[edge.result or ""]
                self._clicked[_scope(control, source), control.ref] = result
                if (href := source.destination(control)) and not result.opening:
                    self._pages[href] = result  # It may redirect.
        self._names = self._object_names(places)
        labels = {control.name for place in places for control in place.controls}
        self._capitalises = 2 * sum(label[:1].isupper() for label in labels) > len(labels)
        self.to = self._search(places[0])

    def exits(self, place: Place) -> list[tuple[Control, Stop, Place | None]]:
        """The controls that can be named, each with where it leads if that is known."""
        if place.id not in self._leaves:
            self._leaves[place.id] = list(self._exits(place))
        return self._leaves[place.id]

    def _exits(self, place: Place) -> Iterator[tuple[Control, Stop, Place | None]]:
        for control in place.controls:
            result = self._clicked.get((_scope(control, place), control.ref))
            result = result or self._pages.get(control.href or "")
            stop = (result or control.href) and stop_at(control, place)
            if stop and stop.move.target == control.ref and not self._is_prose(stop, place, result):
                yield (
                    control,
                    stop._replace(is_object=(control.href, control.name) in self._names),
                    result,
                )

    def _is_prose(self, stop: Stop, place: Place, result: Place | None) -> bool:
        """A link within a sentence, or one as long, is no name unless its page bears it."""
        label = stop.label
        if result is None or place.opening:
            return False
        if self._capitalises and label[0].islower():
            is_a_handle = not all(word.isalpha() for word in label.split())
            return not (is_a_handle or f"/{label}/" in f"{result.path}/")
        return len(label.split()) > _MOST_WORDS and label not in result.title

    def _object_names(self, places: list[Place]) -> set[tuple[str | None, str]]:
        """Links that stand in a list, and whose pages are built alike and bear their names."""
        lists: dict[tuple[str, str], set[tuple[str | None, str]]] = defaultdict(set)
        for place in places:
            for control in place.controls:
                page = self._pages.get(control.href or "")
                if page and control.name in page.title and is_wordy(control.name):
                    lists[control.slot, page.template].add((control.href, control.name))
        names = Counter(name for _, name in set().union(*lists.values()))
        found = [
            links for links in lists.values() if len({name for _, name in links}) >= _LEAST_OBJECTS
        ]
        return {link for links in found for link in links if names[link[1]] <= 2}

    def _search(self, home: Place) -> dict[str, Route]:
        routes: dict[str, Route] = {}
        reached: set[str] = set()
        order = count(1)
        queue: list[tuple[float, int, str, Route]] = [(0, 0, home.id, ())]
        while queue:
            cost, _, id, route = heapq.heappop(queue)
            if id in routes:
                continue
            place = self._map.places[id]
            if not place.opening and "?" in place.path and place.path.partition("?")[0] in reached:
                continue  # It is a page that has a route already, but filtered.
            routes[id] = route
            reached.add(place.path)
            if len(route) >= _LONGEST or (route and EDITS.match(route[-1].label)):
                continue
            for control, stop, result in self.exits(place):
                if not result or result.id in routes or is_filter(place, result.path, result):
                    continue
                if not _only_mentions(place, (*route, stop), control, result):
                    more = 1 + control.screen * _SCROLL_COST + _detour(route, control, stop)
                    heapq.heappush(queue, (cost + more, next(order), result.id, (*route, stop)))
        return routes


def _only_mentions(place: Place, route: Route, link: Control, result: Place) -> bool:
    """Nobody would look for one thing by way of another that merely mentions it."""
    if place.holds(result.path) or place.opening:
        return False
    if len(route) > 1 and _NUMBERED.search(place.path):
        return True
    if in_navigation(link):
        return False
    listed = {control.name for control in place.controls if control.slot == link.slot}
    if _in_a_row(link) and not route[-1].item:
        return route[-1].is_object or len(listed) >= _LEAST_OBJECTS
    between_objects = len(route) > 1 and route[-2].is_object and route[-1].is_object
    return between_objects and len(listed) < _LEAST_IN_A_LIST


def _detour(route: Route, control: Control, stop: Stop) -> float:
    from_an_object = bool(route) and route[-1].is_object and stop.is_object
    return _DETOUR_COST * (_in_a_row(control) + 2 * from_an_object)


def _in_a_row(control: Control) -> bool:
    """Whether it stands in an item that something else names."""
    return any(part.startswith(ITEM) for part in control.ancestry)


def _scope(control: Control, place: Place) -> str:
    is_menu = "collapsed" in control.states and in_navigation(control)
    return control.slot if is_menu else place.id


def is_filter(place: Place, path: str, result: Place | None) -> bool:
    """Whether the path is the same page under another query. `result` is there, if known."""
    base, _, query = path.partition("?")
    if query and result and (result.template, result.title) == (place.template, place.title):
        return path != place.path
    own_base, _, own_query = place.path.partition("?")
    changed = set(parse_qsl(query)) ^ set(parse_qsl(own_query))
    return (
        path != place.path
        and base == own_base
        and not any(name in PAGE_KEYS for name, _ in changed)
    )
