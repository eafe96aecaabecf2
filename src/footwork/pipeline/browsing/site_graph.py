"""A site as a tree from its start, with the other links between its nodes, and their coverage."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from footwork.core.site_map import SiteMap
from footwork.store.pages import Pages
from footwork.web.blocks import parse_blocks

_MOST_NODES = 80
_MOST_CHILDREN = 10
_READ_CHARACTERS = 20_000  # Of a page, for its links.


@dataclass
class Node:
    title: str
    address: str
    depth: int
    tasks: int
    detail: str
    children: list[Node] = field(default_factory=list)
    links: list[Node] = field(default_factory=list)  # To nodes that are not its children.
    line: int = 0  # From the top.


def page_graph(pages: Pages, tasks: Counter[str | None]) -> list[Node]:
    """The pages nearest the home page."""

    def links(url: str) -> list[str]:
        page = pages.get(url)
        blocks = parse_blocks(page.markdown[:_READ_CHARACTERS]) if page else []
        found = (link for b in blocks for each in (b.links, *b.row_links) for link in each)
        return [
            to
            for to in dict.fromkeys(link.url.partition("#")[0] for link in found)
            if pages.id_of(to)
        ]

    def node(url: str, depth: int) -> Node:
        page = pages.get(url)
        return Node(page.title if page else url, url, depth, tasks[url], "")

    start = pages.home()
    return _tree(start, links, node) if start else []


def template_graph(site_map: SiteMap, tasks: Counter[str | None]) -> list[Node]:
    """One node for the pages of each template."""
    places, paths, links = site_map.places, defaultdict(list), defaultdict(list)
    for place in places.values():
        if not (place.written or place.opening):
            paths[place.template].append(place)
    tried = {edge.slot for edge in site_map.edges}
    for edge in site_map.edges:
        if edge.result and paths.get(places[edge.result].template):
            links[places[edge.source].template].append(places[edge.result].template)

    def node(template: str, depth: int) -> Node:
        own = paths[template]
        slots = {control.slot for place in own for control in place.controls}
        detail = f"{len(own)} pages, {len(slots & tried)}/{len(slots)} controls tried"
        return Node(own[0].title, own[0].path, depth, sum(tasks[p.path] for p in own), detail)

    return _tree(next(iter(paths)), links.__getitem__, node, _MOST_NODES) if paths else []


def _tree(
    start: str,
    links: Callable[[str], Iterable[str]],
    make: Callable[[str, int], Node],
    most_children: int = _MOST_CHILDREN,
) -> list[Node]:
    """Breadth first, and then from the top down."""
    nodes, waiting = {start: make(start, 0)}, deque([start])
    while waiting and len(nodes) < _MOST_NODES:
        parent = nodes[key := waiting.popleft()]
        for to in dict.fromkeys(links(key)):
            if to in nodes:
                parent.links.append(nodes[to])
            elif len(parent.children) < most_children and len(nodes) < _MOST_NODES:
                parent.children.append(nodes.setdefault(to, make(to, parent.depth + 1)))
                waiting.append(to)
    in_order, stack = list[Node](), [nodes[start]]
    while stack:
        in_order.append(node := stack.pop())
        node.line = len(in_order) - 1
        stack += reversed(node.children)
    return in_order
