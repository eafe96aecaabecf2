"""The pages on the site and its trajectories."""

import asyncio
from collections import Counter
from operator import attrgetter

from starlette.requests import Request
from starlette.responses import Response

from footwork.core.site_map import SiteMap
from footwork.models.chat import read_spending
from footwork.pipeline.browsing import tokens
from footwork.pipeline.browsing.catalogue import Catalogue
from footwork.pipeline.browsing.listing import listing
from footwork.pipeline.browsing.site_graph import page_graph, template_graph
from footwork.pipeline.evaluating import stored
from footwork.pipeline.operate.coverage import coverage_of
from footwork.viewer.rendering import catalogue_of, found, page


async def overview(request: Request) -> Response:
    catalogue = catalogue_of(request)
    workspace, site_map = catalogue.workspace, _site_map(catalogue)
    return page(
        request,
        "overview.html",
        state=catalogue.state,
        pages=coverage_of(site_map).pages if site_map else len(workspace.pages),
        funnel=catalogue.derived("funnel", catalogue.funnel),
        reviews=Counter(review.decision for review in catalogue.reviews.values()),
        spending=read_spending(workspace.database),
        evaluations=stored.every(workspace)[:6],
    )


async def site(request: Request) -> Response:
    catalogue = catalogue_of(request)
    pages, site_map = catalogue.workspace.pages, _site_map(catalogue)
    tasks = catalogue.derived("urls", lambda: Counter(t.url for t in catalogue.tasks.values()))
    nodes = catalogue.derived(
        "graph", lambda: template_graph(site_map, tasks) if site_map else page_graph(pages, tasks)
    )
    titles = (
        [*{p.path: p.title for p in site_map.places.values() if not p.written}.items()]
        if site_map
        else pages.titles()
    )
    rows = listing(
        titles,
        request.query_params,
        lambda row: " ".join(row).casefold(),
        {"coverage": lambda row: "with tasks" if row[0] in tasks else "without tasks"},
    )
    return page(
        request,
        "site.html",
        nodes=nodes,
        coverage=site_map and coverage_of(site_map),
        total=len(titles),
        covered=sum(url in tasks for url, _ in titles),
        tasks=tasks,
        listing=rows,
    )


async def stored_page(request: Request) -> Response:
    catalogue, url = catalogue_of(request), request.query_params.get("url", "")
    if site_map := _site_map(catalogue):
        place = found(next((p for p in site_map.places.values() if p.path == url), None), "page")
        title, text = place.title, place.text
    else:
        crawled = found(catalogue.workspace.pages.get(url), "page")
        title, text = crawled.title, crawled.markdown
    tasks = [task for task in catalogue.tasks.values() if task.url == url]
    return page(request, "page.html", url=url, title=title, text=text, tasks=tasks)


async def trajectories(request: Request) -> Response:
    filters = {"result": "result", "kind": "task.kind", "split": "task.split"}
    catalogue, query = catalogue_of(request), request.query_params
    getters = {name: attrgetter(field) for name, field in filters.items()}
    rows = catalogue.derived(
        ("trajectories", str(query)),
        lambda: listing(catalogue.episodes.values(), query, attrgetter("task.words"), getters),
    )
    return page(request, "trajectories.html", listing=rows)


async def trajectory(request: Request) -> Response:
    catalogue = catalogue_of(request)
    workspace, run = catalogue.workspace, catalogue.state.demonstrations or ""
    row = found(catalogue.episodes.get(request.path_params["id"]), "trajectory")
    shown = found(workspace.trajectories.get(run, row.id), "trajectory")
    raw = shown.parent and workspace.trajectories.get(f"{run} raw", shown.parent)
    view, sequences = request.query_params.get("view", ""), []
    if view == "tokens":
        sequences = await asyncio.to_thread(tokens.stretches, tokens.student_for(workspace), shown)
    return page(
        request,
        "trajectory.html",
        row=row,
        trajectory=shown,
        raw=raw,
        view=view,
        sequences=sequences,
    )


def _site_map(catalogue: Catalogue) -> SiteMap | None:
    state = catalogue.state
    operates = state.skill == "operate" and state.site_map
    return catalogue.workspace.notes.get(operates, SiteMap) if operates else None
