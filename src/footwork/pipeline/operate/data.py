"""The stages that make data for operating: explore, write tasks, demonstrate them."""

from contextlib import nullcontext, suppress

from footwork.core.concurrency import OUTAGES_IN_A_ROW
from footwork.core.errors import ConsentError, OutageError, SettingsError, SiteError, WorkspaceError
from footwork.core.records import Task, digest
from footwork.core.settings import Settings
from footwork.core.site_map import Categoriser, SiteMap
from footwork.models.chat.asking import Asker
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.changes import begin
from footwork.pipeline.data import (
    SPLITS,
    CollectSummary,
    TaskSummary,
    current_tasks,
    left_over,
    use_batch,
)
from footwork.pipeline.operate.coverage import Coverage, coverage_of
from footwork.pipeline.state import read_state, update_state, use_skill
from footwork.pipeline.teaching import Teaching, require_teacher
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace
from footwork.synth.operate import tasks as task_writing
from footwork.synth.operate.demonstrations import demonstration_run
from footwork.synth.operate.exploration import Explorer
from footwork.synth.operate.scout import Scout
from footwork.synth.operate.surveyor import surveying
from footwork.teachers.builtin.operate.options import StructuralCategoriser
from footwork.teachers.builtin.operate.proposer import METHOD
from footwork.teachers.model.operate.categoriser import ModelCategoriser
from footwork.web.browser import Browser
from footwork.web.browser.either import AnyBrowser
from footwork.web.browser.rules import Rules
from footwork.web.guard import is_loopback

EXPLORING = "exploration"
EXPLORING_SHARE = 0.1  # Of what the other stages leave of a cost cap, in `learn`.


def use_method(workspace: Workspace, teaching: Teaching | None, method: str | None) -> None:
    """Apply a model teacher's preset for the rest of this command."""
    if teaching or method:
        require_teacher(teaching, "--method")
        operate = workspace.settings.operate.preset(method)
        workspace.settings = workspace.settings.model_copy(update={"operate": operate})


def isolated_browser(
    workspace: Workspace, writes: bool, settings: Settings | None = None, start: str | None = None
) -> AnyBrowser:
    """A browser for making data or testing, whose writes never last.

    `start` is the site's address, if that is not the current map's.
    """
    browser = Browser(writes, workspace=workspace.folder, settings=settings or workspace.settings)
    if writes and not browser.isolates:
        raise SettingsError(
            "Writes must be isolated; give isolation.start or isolation.reset in "
            f"{workspace.folder / 'footwork.toml'}, or leave out --allow-writes."
        )
    if not browser.settings.cluster.address:
        return browser
    if browser.isolates:
        stays = bool(browser.settings.isolation.reset)  # One process must order the resets.
    else:
        stays = is_loopback(start or current_map(workspace).start)  # Elsewhere it is another site.
    if stays or not workspace.cluster:
        return browser
    from footwork.web.browser.remote import RemoteBrowser

    return RemoteBrowser(workspace.cluster, browser)


def explore(
    workspace: Workspace,
    url: str,
    *,
    allow_writes: bool,
    yes: bool,
    actions: int | None = None,
    teaching: Teaching | None = None,
    share: float = 1.0,
) -> Coverage:
    """Map a site. What was tried before under these settings is kept, and not tried again."""
    settings = workspace.settings
    start = Rules(url, settings).start
    browser = isolated_browser(workspace, allow_writes, surveying(settings), start)
    if browser.has_login(start) and not (yes or browser.isolates):
        raise ConsentError(
            f"Exploring {start} follows links while logged in, and a link can change data even "
            "when forms are blocked; add --yes to accept that."
        )
    teaching = teaching if settings.operate.exploration == "categorised" else None
    guide = [teaching.identity("writer")] if teaching else []
    crawl, view = settings.crawl, settings.browser.view
    reach = (
        crawl.include,
        crawl.exclude,
        crawl.harmless,
        settings.browser.allow,
        browser.has_login(start),
    )
    name = f"map {digest(start, settings.operate.exploration, settings.seed, reach, view, *guide)}"
    begin(workspace, "Exploration", name)
    site_map, stored = SiteMap(start=start, writes=allow_writes), workspace.notes.get(name, SiteMap)
    most = max(actions or settings.operate.actions, len(stored.edges) if stored else 0)

    async def run() -> None:
        async with (
            browser,
            teaching.open(share, [EXPLORING]) if teaching else nullcontext() as model,
        ):
            categoriser: Categoriser = StructuralCategoriser(settings.seed)
            if model:
                asker = Asker(model.writer, workspace.prompts, EXPLORING)
                categoriser = ModelCategoriser(asker, site_map, settings.seed)
            scout = Scout(browser, site_map, workspace.notes, name, settings.browser.height)
            explorer = Explorer(scout, site_map, categoriser, settings)
            await explorer.explore(most)

    run_blocking(run())
    workspace.notes.put(name, site_map)
    use_skill(workspace, "operate")
    update_state(workspace, site_map=name)
    return coverage_of(site_map)


def current_map(workspace: Workspace) -> SiteMap:
    site_map = workspace.notes.get(read_state(workspace).site_map or "", SiteMap)
    if site_map is None:
        raise WorkspaceError(f"{workspace.folder} holds no map; run `footwork explore URL` first.")
    return site_map


def write_tasks(workspace: Workspace, count: int | None = None) -> TaskSummary:
    """Write tasks, unless this map already has so many."""
    site_map, settings = current_map(workspace), workspace.settings
    count = count or settings.operate.tasks
    batch = digest(site_map.edges, site_map.start, site_map.writes, count, settings.seed)

    async def write() -> list[Task]:
        async with isolated_browser(workspace, site_map.writes, surveying(settings)) as browser:
            return await task_writing.write_tasks(browser, site_map, settings, count)

    begin(workspace, "Writing tasks", batch)
    if not workspace.tasks.count(batch):
        if not (tasks := run_blocking(write())):
            raise SiteError(
                f"{site_map.start} offers nothing to set a task on; start from a page with "
                "links or forms, or log in first."
            )
        workspace.tasks.add_batch(batch, tasks)
    return use_batch(workspace, batch)


def demonstrate(workspace: Workspace, screenshots: bool) -> CollectSummary:
    """Demonstrate every task: that also proves the checks of those that are held out."""
    settings = workspace.settings
    tasks = list(current_tasks(workspace, *SPLITS))
    if any(task.method != METHOD for task in tasks):
        raise SettingsError("A model wrote these tasks, so one must do them; add --teacher.")
    window = settings.browser.view, settings.browser.shuffle_ids
    method = settings.operate.max_steps, settings.operate.refine_trajectories
    name = digest(read_state(workspace).site_map, window, method, screenshots)
    begin(workspace, "Collection", name)
    update_state(workspace, demonstrations=name)

    passed: dict[str, bool] = {}  # An outage is neither.
    stranded: list[Task] = []
    outages = 0  # In a row.

    def note(result: Result) -> bool:
        nonlocal outages
        outages = outages + 1 if result.trajectory.stop_reason == "outage" else 0
        if not outages:
            passed[result.task.id] = result.passed
        if result.trajectory.stop_reason == "gave_up":
            stranded.append(result.task)
        return outages >= OUTAGES_IN_A_ROW

    async def play() -> list[Task]:
        async with isolated_browser(workspace, any(task.writes for task in tasks)) as browser:
            run = demonstration_run(workspace, browser, name, screenshots)
            await run.stream(sorted(tasks, key=lambda task: task.writes), "Demonstrating", note)
            if outages >= OUTAGES_IN_A_ROW or (outages and not await _opens(browser, tasks[0])):
                raise OutageError(
                    "The site or the browser keeps failing; when it is back, the same command "
                    "resumes."
                )
            order = {task.id: at for at, task in enumerate(tasks)}
            stranded.sort(key=lambda task: order[task.id])
            new = task_writing.retarget(stranded, tasks, current_map(workspace), settings.seed)
            if not new:
                return tasks
            revised = [new.get(task.id, task) for task in tasks]
            batch = digest(*(task.id for task in revised))
            workspace.tasks.add_batch(batch, revised)
            update_state(workspace, tasks=batch)
            await run.stream(revised, "Retargeting", note)
            return revised

    wanted = run_blocking(play())
    shown = [passed[task.id] for task in wanted if task.id in passed]
    notice = left_over(len(wanted) - len(shown))
    return CollectSummary(trajectories=len(shown), kept=sum(shown), notice=notice)


async def _opens(browser: AnyBrowser, task: Task) -> bool:
    with suppress(SiteError, OutageError):
        async with browser.open(task.start or "", read_only=True):
            return True
    return False
