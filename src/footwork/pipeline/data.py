"""The stages that make data: crawl, write questions, demonstrate them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from footwork.core.errors import OutageError, SettingsError, WorkspaceError
from footwork.core.parts import has_part
from footwork.core.records import Record, Skill, Split, Task, digest
from footwork.core.settings.research import TaskSettings
from footwork.envs.research.site import open_site
from footwork.pipeline.attempts import best_results, read_attempts
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.changes import begin
from footwork.pipeline.imported import Imported
from footwork.pipeline.state import read_state, update_state, use_skill
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace
from footwork.synth.demonstrations import demonstration_run
from footwork.synth.own_questions import own_questions
from footwork.synth.questions import write_questions
from footwork.teachers.builtin.proposer import METHOD
from footwork.web.crawl import CrawlSummary, crawl
from footwork.web.logins import Logins

SPLITS: tuple[Split, ...] = ("train", "dev", "test")


class TaskSummary(Record):
    """The current questions."""

    tasks: int
    by_split: dict[Split, int]
    by_kind: dict[str, int]
    clusters: int  # Pages asked about, near-duplicates counted once; or the site's functions.
    skill: Skill = "research"
    notice: str = ""

    def describe(self) -> str:
        splits = ", ".join(f"{count} {split}" for split, count in self.by_split.items())
        kinds = ", ".join(f"{count} {kind}" for kind, count in self.by_kind.items())
        what, on = ("tasks", "functions") if self.skill == "operate" else ("questions", "pages")
        text = f"{self.tasks} {what} on {self.clusters} {on} ({splits}): {kinds}."
        return f"{text}\n{self.notice}".strip()


class CollectSummary(Record):
    """Demonstrations tried, and those that passed their checks."""

    trajectories: int
    kept: int
    notice: str = ""

    def describe(self) -> str:
        text = f"{self.trajectories} demonstrations, of which {self.kept} passed their checks."
        return f"{text}\n{self.notice}".strip()


def left_over(outages: int) -> str:
    return f"{outages} tasks met an outage; the same command tries them again." * bool(outages)


def crawl_site(workspace: Workspace, source: str, max_pages: int | None = None) -> CrawlSummary:
    settings = workspace.settings.crawl
    if max_pages is not None:
        settings = settings.model_copy(update={"max_pages": max_pages})
    logins = Logins(workspace.settings, workspace.folder)
    summary = run_blocking(crawl(source, workspace.database, settings, logins))
    use_skill(workspace, "research")
    return summary


def write_tasks(workspace: Workspace, count: int | None = None) -> TaskSummary:
    """Write questions, unless these pages and settings already have theirs."""
    workspace.require_pages()
    counts: TaskSettings = workspace.settings.tasks
    if count is not None:
        counts = counts.model_copy(update={"train": count})
    batch = digest(workspace.pages.fingerprint(), counts, workspace.settings.seed)
    begin(workspace, "Writing tasks", batch)
    if not workspace.tasks.count(batch):
        workspace.tasks.add_batch(batch, write_questions(workspace, counts))
    return use_batch(workspace, batch)


def write_own_tasks(workspace: Workspace, method: str) -> TaskSummary:
    """By a task method of the user's."""
    workspace.require_pages()
    tasks = own_questions(workspace, method)
    batch = digest(*(task.model_dump_json() for task in tasks))
    workspace.tasks.add_batch(batch, tasks)
    return use_batch(workspace, batch)


def use_batch(workspace: Workspace, batch: str) -> TaskSummary:
    """Make a stored batch the current tasks."""
    if read_state(workspace).tasks != batch:
        update_state(workspace, tasks=batch, demonstrations=None)
    splits: Counter[Split] = Counter()
    kinds: Counter[str] = Counter()
    clusters = set()
    for task in current_tasks(workspace, *SPLITS):
        splits[task.split] += 1
        kinds[task.kind] += 1
        clusters.add(task.cluster)
    return TaskSummary(
        tasks=splits.total(),
        skill=read_state(workspace).skill,
        by_split=splits,
        by_kind=dict(kinds.most_common()),
        clusters=len(clusters),
    )


def current_tasks(workspace: Workspace, *splits: Split) -> Sequence[Task]:
    """They are read as they are used, so only while the workspace is open."""
    batch = read_state(workspace).tasks
    if batch is None:
        raise WorkspaceError(f"{workspace.folder} holds no tasks; run `footwork tasks` first.")
    return tasks_in(workspace, batch, *splits)


def tasks_in(workspace: Workspace, batch: str, *splits: Split) -> Sequence[Task]:
    """A batch's tasks, as they have been reviewed."""
    rows = (row for split in splits for row in workspace.tasks.rows(batch, split))
    return workspace.reviews.shelf(workspace.tasks, rows)


def all_questions(workspace: Workspace, *splits: Split) -> Sequence[Task]:
    """The current tasks and the imported questions, which only a model teacher can solve."""
    batch, imported = read_state(workspace).tasks or "", Imported(workspace)
    rows = (
        row
        for split in splits
        for row in chain(workspace.tasks.rows(batch, split), imported.question_rows(split))
    )
    return workspace.reviews.shelf(workspace.tasks, rows)


def require_plain_tools(workspace: Workspace) -> None:
    """The built-in teacher shows the stored pages, so the student must be given the same."""
    settings = workspace.settings
    if settings.open_web.search is not None or settings.tools.reader == "model":
        raise SettingsError(
            "The built-in teacher works with neither open_web.search nor a summarising `visit`; "
            "add --teacher MODEL, or unset them in footwork.toml."
        )


def demonstrate(
    workspace: Workspace,
    tasks: Sequence[Task],
    enough: Callable[[Result], bool] = lambda _: False,
) -> CollectSummary:
    """Demonstrate tasks in order. Those that were demonstrated with these tools are not redone."""
    require_plain_tools(workspace)
    if not all(task.method == METHOD or has_part("task method", task.method) for task in tasks):
        raise SettingsError("A model wrote these questions, so one must solve them; add --teacher.")

    passed: Counter[bool] = Counter()

    def count(result: Result) -> bool:
        if result.trajectory.stop_reason == "outage":
            raise OutageError("A tool keeps failing; when it is back, the same command resumes.")
        passed[result.passed] += 1
        return enough(result)

    async def play() -> None:
        async with open_site(workspace, workspace.settings.tools) as site:
            conditions = site.fingerprint(), workspace.settings.agent.max_steps
            name = digest(read_state(workspace).tasks, *conditions)
            begin(workspace, "Collection", name)
            update_state(workspace, demonstrations=name)
            await demonstration_run(workspace, site, name).stream(tasks, "Demonstrating", count)

    run_blocking(play())
    return CollectSummary(trajectories=passed.total(), kept=passed[True])


def each_demonstrated(workspace: Workspace, split: Split) -> Iterator[Result]:
    """One result for each task that was tried. It has passed if the filter kept it."""
    if run := read_state(workspace).demonstrations:
        yield from best_results(read_attempts(workspace, run, all_questions(workspace, split)))


def demonstrated(workspace: Workspace, split: Split, most: int | None = None) -> list[Result]:
    return list(islice(each_demonstrated(workspace, split), most))


def summarise(results: list[Result]) -> CollectSummary:
    return CollectSummary(trajectories=len(results), kept=sum(r.passed for r in results))
