"""One function for each command. The `footwork` package exports them."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from footwork.core.defaults import DEFAULT_MINUTES, DEFAULT_WORKSPACE
from footwork.core.errors import SettingsError, WorkspaceError
from footwork.core.parts import has_part
from footwork.core.records import Hit, Page, Record, Skill
from footwork.curate.funnel import Funnel
from footwork.envs.research.addresses import Addresses
from footwork.envs.research.site import Site
from footwork.models.loading import sees_images
from footwork.pipeline import curation, data
from footwork.pipeline.agent import Agent, Answer, check_question
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.budget import check_count, check_minutes, tests_for
from footwork.pipeline.learning import learn_site
from footwork.pipeline.preview import Preview
from footwork.pipeline.preview import preview as trial
from footwork.pipeline.report import Report
from footwork.pipeline.state import read_state
from footwork.pipeline.teaching import named_teacher, require_teacher
from footwork.pipeline.writing import commission
from footwork.store.workspace import open_workspace
from footwork.web.crawl import CrawlSummary

Folder = str | Path


class Status(Record):
    """What a workspace holds now."""

    pages: int
    tasks: int
    trajectories: int  # Demonstrations of the current tasks.
    model: str | None


def learn(
    source: str | Path,
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    skill: Skill = "research",
    student: str | None = None,
    tasks: str | Path | None = None,
    minutes: float | None = None,
    allow_writes: bool = False,
    yes: bool = False,
    teacher: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
    method: str | None = None,
    seeds: str | Path | None = None,
    on_preview: Callable[[Preview], None] = lambda _: None,
) -> Report:
    """Crawl or explore a site, write and demonstrate tasks, train a student and test it.

    In research with a `teacher`, `on_preview` is given a trial's result, and may raise to stop.
    """

    if skill not in DEFAULT_MINUTES:
        raise SettingsError(f"There is no skill {skill!r}; give research or operate.")
    if allow_writes and skill == "research":
        raise SettingsError(
            "Research only reads; leave out --allow-writes, or add --skill operate."
        )
    minutes = check_minutes(DEFAULT_MINUTES[skill] if minutes is None else minutes)
    with open_workspace(workspace, "create") as opened:
        teaching = named_teacher(opened, teacher, base_url, max_cost)
        if skill == "operate":
            from footwork.pipeline.operate.data import use_method
            from footwork.pipeline.operate.learning import learn_app

            _only_for_research("--seeds", seeds)
            use_method(opened, teaching, method)
            return learn_app(
                opened,
                str(source),
                student=student,
                task_file=tasks,
                minutes=minutes,
                allow_writes=allow_writes,
                yes=yes,
                teaching=teaching,
            )
        whole = None
        if teaching or method or seeds:
            teaching = require_teacher(teaching, "--method" if method else "--seeds")
            whole = commission(teaching, method=method, seeds=seeds, most_tests=tests_for(minutes))
        return learn_site(
            opened,
            str(source),
            student=student,
            task_file=tasks,
            minutes=minutes,
            commission=whole,
            on_preview=on_preview,
        )


def preview(
    source: str | Path,
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    teacher: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
    method: str | None = None,
    seeds: str | Path | None = None,
) -> Preview:
    """Try a teacher on 20 questions, and forecast the whole run. `learn` reuses the calls."""
    with open_workspace(workspace, "create") as opened:
        teaching = require_teacher(named_teacher(opened, teacher, base_url, max_cost), "--preview")
        whole = commission(teaching, method=method, seeds=seeds)
        data.crawl_site(opened, str(source))
        return trial(whole)


def ask(
    question: str,
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    model: str | None = None,
    model_url: str | None = None,
    teacher: str | None = None,
    base_url: str | None = None,
) -> Answer:
    """Answer one question. `Agent` keeps the model loaded for more."""
    check_question(question)
    with Agent(
        workspace, model=model, model_url=model_url, teacher=teacher, base_url=base_url
    ) as agent:
        return agent.ask(question)


def crawl(
    source: str | Path, workspace: Folder = DEFAULT_WORKSPACE, *, max_pages: int | None = None
) -> CrawlSummary:
    """Store and index a site or a folder of pages; again, to take in what changed."""
    check_count("--max-pages", max_pages)
    with open_workspace(workspace, "create") as opened:
        return data.crawl_site(opened, str(source), max_pages)


def search(
    words: str, workspace: Folder = DEFAULT_WORKSPACE, *, limit: int = 10, year: int | None = None
) -> list[Hit]:
    """Search the stored pages as the agent does; by keywords alone without the `train` extra."""
    check_count("--limit", limit)
    with open_workspace(workspace) as opened:
        tools = opened.settings.tools
        site = Site(
            opened, tools if find_spec("torch") else tools.model_copy(update={"reranker": ""})
        )
        return run_blocking((site.own_search or site.search).search(words, limit=limit, year=year))


def page(url: str, workspace: Folder = DEFAULT_WORKSPACE) -> Page:
    """A stored page, by its URL, its path, or the short address that the agent sees."""
    with open_workspace(workspace) as opened:
        as_file = Path(url).expanduser().resolve().as_uri()
        for candidate in [*Addresses(opened.pages.urls()).candidates(url), as_file]:
            if found := opened.pages.get(candidate):
                return found
    raise WorkspaceError(f"{url} is not a stored page; find one with `footwork search`.")


def tasks(
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    count: int | None = None,
    method: str | None = None,
    seeds: str | Path | None = None,
    teacher: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
) -> data.TaskSummary:
    """Write questions on the stored pages. `count` is the most to write for training."""
    check_count("--count", count)
    with open_workspace(workspace, "write") as opened:
        teaching = named_teacher(opened, teacher, base_url, max_cost)
        if read_state(opened).skill == "operate":
            from footwork.pipeline.operate import taught
            from footwork.pipeline.operate.data import use_method, write_tasks

            _only_for_research("--seeds", seeds)
            use_method(opened, teaching, method)
            return taught.write_tasks(teaching, count) if teaching else write_tasks(opened, count)
        if method and has_part("task method", method):
            return data.write_own_tasks(opened, method)
        if not (teaching or method or seeds):
            return data.write_tasks(opened, count)
        teaching = require_teacher(teaching, "--method" if method else "--seeds")
        return commission(teaching, method=method, count=count, seeds=seeds).write()


def collect(
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    teacher: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
) -> data.CollectSummary:
    """Demonstrate all the training and dev questions. A model tries until the filter keeps one."""
    with open_workspace(workspace, "write") as opened:
        teaching = named_teacher(opened, teacher, base_url, max_cost)
        if read_state(opened).skill == "operate":
            from footwork.pipeline.operate import taught
            from footwork.pipeline.operate.data import demonstrate

            student = opened.settings.train.student
            screenshots = bool(student and sees_images(student))
            if teaching:
                return taught.collect(teaching, screenshots)
            return demonstrate(opened, screenshots)
        if teaching:
            return curation.collect(teaching)
        return data.demonstrate(opened, data.current_tasks(opened, "dev", "train"))


def curate_trajectories(
    workspace: Folder = DEFAULT_WORKSPACE,
    *,
    teacher: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
) -> Funnel:
    """Filter the stored trajectories under the present `[curate]` settings."""
    with open_workspace(workspace, "write") as opened:
        _only_for_research("`curate`", read_state(opened).skill == "operate")
        return curation.curate(opened, named_teacher(opened, teacher, base_url, max_cost))


def status(workspace: Folder = DEFAULT_WORKSPACE) -> Status:
    with open_workspace(workspace) as opened:
        state = read_state(opened)
        return Status(
            pages=len(opened.pages),
            tasks=opened.tasks.count(state.tasks or ""),
            trajectories=opened.trajectories.count(state.demonstrations or ""),
            model=state.student and str(opened.folder / state.student),
        )


def _only_for_research(what: str, asked_for: object) -> None:
    if asked_for:
        raise SettingsError(f"{what} is for the research skill, not for operating; leave it out.")
