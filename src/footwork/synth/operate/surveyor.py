"""Turns what a session shows into places on the map, and takes stored moves in it."""

import re
from collections.abc import Iterable

from footwork.core.records import Move, Record, digest
from footwork.core.settings import Settings
from footwork.core.site_map import Control, Place, SiteMap
from footwork.envs.browser.references import locate
from footwork.web.browser.either import AnySession

SCREENS = 4  # An explorer's window is this many times as tall, to see a page in one look.
_SCROLL_SHARE = 0.8
_SAME_TEMPLATE = 0.7  # Jaccard similarity of two skeletons.


def surveying(settings: Settings) -> Settings:
    """The settings of the browser that a `Surveyor` works in."""
    browser = settings.browser
    tall = {"height": browser.height * SCREENS, "tokens": browser.tokens * SCREENS}
    return settings.model_copy(update={"browser": browser.model_copy(update=tall)})


async def perform(session: AnySession, moves: Iterable[Move]) -> bool:
    """Whether each move found its element and was taken."""
    for move in moves:
        arguments: dict[str, object] = dict(move.arguments)
        if move.target:
            if (element := locate(move.target, session.view.elements)) is None:
                return False
            arguments["id"] = element.id
        refused = len(session.blocked)
        if not (await session.act(move.action, arguments)).ok and len(session.blocked) == refused:
            return False
    return True


class Look(Record):
    """A page as it was seen, before it is fitted into a map."""

    place: Place
    language: str
    skeleton: tuple[str, ...]


async def look(session: AnySession, height: int) -> Look | None:
    """None if it is no page. `height` is that of the window in which agents will work."""
    view, survey = session.view, await session.survey()
    if survey is None or survey["status"] >= 400 or "html" not in survey["type"]:
        return None
    path = _without_anchor(session.address(view.url))
    controls = []
    for element in view.elements:
        built = dict(survey["controls"].get(element.id, {}))
        beyond = built.pop("top", 0) - height * 0.97
        controls.append(
            Control(
                **dict(element)
                | {"href": element.href and _link(session.address(element.href), path)},
                **built | {"slot": digest(built.get("slot", element.ancestry))},
                screen=max(0, -int(-beyond // (height * _SCROLL_SHARE))),
            )
        )
    place = Place(
        path=path, template="", title=view.title, text=view.page, controls=tuple(controls)
    )
    return Look(place=place, language=survey["language"], skeleton=survey["skeleton"])


class Surveyor:
    def __init__(self, site_map: SiteMap) -> None:
        self._map = site_map
        self._language: str | None = None

    def place(
        self, seen: Look, *, before: Place | None = None, moves: tuple[Move, ...] = ()
    ) -> Place | None:
        """None if it is no page of the site as the explorer first found it."""
        self._language = seen.language if self._language is None else self._language
        if seen.language != self._language:
            return None
        path = seen.place.path
        if before and path == before.path:
            earlier = [p for p in self._map.places.values() if p.path == before.path]
            known = {
                c.ref
                for p in earlier
                if p.opening == before.opening[: len(p.opening)]
                for c in p.controls
            }
            return Place(
                path=path,
                opening=(*before.opening, *moves),
                template=before.template,
                title=seen.place.title,
                text=seen.place.text,
                controls=tuple(each for each in seen.place.controls if each.ref not in known),
            )
        return seen.place.model_copy(update={"template": self._template(seen.skeleton)})

    def _template(self, skeleton: tuple[str, ...]) -> str:
        """Pages are of one template if they are built alike."""
        features = set(skeleton)

        def likeness(template: str) -> float:
            other = self._map.templates[template]
            shared = len(features.intersection(other))
            return shared / (len(features) + len(other) - shared or 1)

        nearest = max(self._map.templates, key=likeness, default=None)
        if nearest is None or likeness(nearest) < _SAME_TEMPLATE:
            nearest = digest(sorted(features))
            self._map.templates[nearest] = skeleton
        return nearest


def _without_anchor(path: str) -> str:
    """A fragment stays only where it is an app's route."""
    return re.sub(r"#(?![/!]).*", "", path)


def _link(href: str, page: str) -> str:
    """A link within its own page keeps its anchor, which script may give a meaning."""
    return href if _without_anchor(href) == page else _without_anchor(href)
