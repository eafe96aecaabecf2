"""Where tasks in the browser are played: the user's app, WebArena's sites, or the live web."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from footwork.core.errors import LoginError, SettingsError
from footwork.core.protocols import Environment
from footwork.core.records import Task
from footwork.core.settings import Settings
from footwork.core.settings.web import LoginSettings
from footwork.envs.browser.arena import ArenaEnvironment
from footwork.envs.browser.arena_calls import ADMIN_VARIABLES, asks_the_shop
from footwork.envs.browser.environment import BrowserEnvironment
from footwork.formats.benchmarks import MIND2WEB, VERIFIED, WEBARENA
from footwork.pipeline.operate.data import isolated_browser
from footwork.store.workspace import Workspace
from footwork.web.browser import Browser
from footwork.web.browser.either import AnyBrowser
from footwork.web.urls import origin_of


class Venue(NamedTuple):
    """Tasks that share a browser, which has yet to be started."""

    tasks: list[Task]
    browser: AnyBrowser
    new_environment: Callable[[], Environment]
    at_once: int


def venues_for(
    workspace: Workspace, settings: Settings, tasks: Sequence[Task], *, sees: bool
) -> list[Venue]:
    """All that could stop a run is checked here, before any task is played."""
    if tasks[0].method in (WEBARENA, VERIFIED):
        return _arena(workspace, settings, tasks, sees)
    browser = isolated_browser(
        workspace, any(task.writes for task in tasks), settings, tasks[0].start
    )
    blobs = workspace.blobs if sees or tasks[0].method == MIND2WEB else None
    new_environment = partial(BrowserEnvironment, browser, blobs, marks=sees)
    in_order = sorted(tasks, key=lambda task: task.writes)  # Between resets, a write holds all up.
    return [Venue(in_order, browser, new_environment, browser.at_once)]


def _arena(
    workspace: Workspace, settings: Settings, tasks: Sequence[Task], sees: bool
) -> list[Venue]:
    groups = defaultdict(list)
    for task in tasks:
        groups[origin_of(f"{task.start}/"), task.login].append(task)
    writes, lasting = tasks[0].writes, settings.webarena.keep_writes
    if writes and not (lasting or settings.isolation.start or settings.isolation.reset):
        raise SettingsError(
            "Writes must be isolated; give isolation.reset in footwork.toml, or set "
            "webarena.keep_writes = true to let them stay, as the published runs do."
        )
    if writes and settings.isolation.start and len({origin for origin, _ in groups}) > 1:
        raise SettingsError("isolation.start copies one site; give isolation.reset for several.")
    _require_admin(tasks)
    venues = []
    for (origin, login), members in groups.items():
        own = _with_login(settings, login)
        browser = Browser(writes, workspace=workspace.folder, settings=own, isolate=not lasting)
        if login and not browser.has_login(origin):
            raise LoginError(
                f"Task {members[0].number} needs a login on {origin}; put {login} in "
                f"{settings.webarena.auth}, or run `footwork login {origin}`."
            )
        new_environment = partial(ArenaEnvironment, browser, workspace.blobs, screenshots=sees)
        at_once = 1 if writes and lasting else settings.operate.episodes
        venues.append(Venue(members, browser, new_environment, at_once))
    return venues


def _with_login(settings: Settings, login: str | None) -> Settings:
    """Every site is in scope. A file of cookies may be for several of them."""
    origins = [origin_of(f"{url}/") + "/" for url in settings.webarena.sites.values()]
    crawl = settings.crawl.model_copy(update={"include": (*settings.crawl.include, *origins)})
    if not (login and (file := settings.webarena.auth / login).is_file()):
        return settings.model_copy(update={"crawl": crawl})
    crawl = crawl.model_copy(
        update={"logins": dict.fromkeys(origins, LoginSettings()) | crawl.logins}
    )
    cookies = settings.login.model_copy(update={"state_file": file})
    return settings.model_copy(update={"crawl": crawl, "login": cookies})


def _require_admin(tasks: Sequence[Task]) -> None:
    if all(map(os.environ.get, ADMIN_VARIABLES.values())):
        return
    for task in tasks:
        tests = task.check.pages if task.check and task.check.kind == "webarena" else ()
        if any(asks_the_shop(test.url, test.locator) for test in tests):
            raise SettingsError(
                f"Task {task.number} is checked through the shop's API; set "
                f"{' and '.join(ADMIN_VARIABLES.values())} to its admin's login."
            )
