"""The stages that make data: crawl, write questions, demonstrate them."""

from collections import Counter
from collections.abc import Callable

from footwork.core.errors import SettingsError, WorkspaceError
from footwork.core.parts import has_part
from footwork.core.records import Record, Skill, Split, Task, digest
from footwork.core.settings.research import TaskSettings
from footwork.envs.research.site import open_site
from footwork.pipeline.attempts import best_results, read_attempts
from footwork.pipeline.blocking import run_blocking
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
    tasks = [task for split in SPLITS for task in current_tasks(workspace, split)]
    return TaskSummary(
        tasks=len(tasks),
        skill=read_state(workspace).skill,
        by_split=Counter(task.split for task in tasks),
        by_kind=dict(Counter(task.kind for task in tasks).most_common()),
        clusters=len({task.cluster for task in tasks}),
    )


def current_tasks(workspace: Workspace, split: Split) -> list[Task]:
    batch = read_state(workspace).tasks
    if batch is None:
        raise WorkspaceError(f"{workspace.folder} holds no tasks; run `footwork tasks` first.")
    return workspace.reviews.apply(workspace.tasks.of(batch, split))


def all_questions(workspace: Workspace, split: Split) -> list[Task]:
    """The current tasks and the imported questions, which only a model teacher can solve."""
    imported = [task for task in Imported(workspace).questions(split) if task.check]
    own = workspace.tasks.of(read_state(workspace).tasks or "", split)
    return workspace.reviews.apply(own + imported)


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
    tasks: list[Task],
    enough: Callable[[Result], bool] = lambda _: False,
) -> list[Result]:
    """Demonstrate tasks in order. Those that were demonstrated with these tools are not redone."""
    require_plain_tools(workspace)
    if not all(task.method == METHOD or has_part("task method", task.method) for task in tasks):
        raise SettingsError("A model wrote these questions, so one must solve them; add --teacher.")

    async def play() -> list[Result]:
        async with open_site(workspace, workspace.settings.tools) as site:
            conditions = site.fingerprint(), workspace.settings.agent.max_steps
            name = digest(read_state(workspace).tasks, *conditions)
            update_state(workspace, demonstrations=name)
            return await demonstration_run(workspace, site, name).play(
                tasks, "Demonstrating", enough
            )

    return run_blocking(play())


def demonstrated(workspace: Workspace, split: Split) -> list[Result]:
    """One result for each task that was tried. It has passed if the filter kept it."""
    run = read_state(workspace).demonstrations
    if run is None:
        return []
    return best_results(read_attempts(workspace, run, all_questions(workspace, split)))


def summarise(results: list[Result]) -> CollectSummary:
    return CollectSummary(trajectories=len(results), kept=sum(r.passed for r in results))
