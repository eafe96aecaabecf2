"""The stages that make data for operating, with a language model as teacher."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from footwork.core.concurrency import despite_outages
from footwork.core.errors import ModelError, OutageError
from footwork.core.records import Record, Task, Trajectory, Verdict, digest
from footwork.core.settings.operate import METHODS
from footwork.core.shelf import Shelf, in_step
from footwork.curate.funnel import Funnel
from footwork.models.chat import CostCapError
from footwork.models.chat.asking import Asker
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.changes import begin
from footwork.pipeline.data import (
    SPLITS,
    CollectSummary,
    TaskSummary,
    current_tasks,
    left_over,
    tasks_in,
    use_batch,
)
from footwork.pipeline.funnel import store_question_funnel
from footwork.pipeline.operate.data import EXPLORING, current_map, isolated_browser, use_method
from footwork.pipeline.operate.scores import DataScores, rate, score_data
from footwork.pipeline.state import read_state, update_state
from footwork.pipeline.teaching import Teaching
from footwork.store.workspace import Workspace
from footwork.synth.operate import collection
from footwork.synth.operate.collection import Account, Collector, Demonstration
from footwork.synth.operate.drafting import Drafts, draft_tasks, wording
from footwork.synth.pool import Pool
from footwork.teachers.builtin.operate.proposer import splits_of
from footwork.teachers.model.operate.proposer import TaskWriter

WRITING = "task writing"
# Of what the other stages leave of a cost cap, in `learn`.
WRITING_SHARE, COLLECTION_SHARE = 0.2, 0.95

_IN_A_RUN = {"max_steps", "refine_trajectories", "refine_tasks", "max_rewrites"}


class Collected(CollectSummary):
    scores: DataScores

    def describe(self) -> str:
        return f"{super().describe()}\n\n{self.scores.describe()}"


class _Origin(Record):
    """The batch that a refined one came from. Collecting always starts from that."""

    batch: str


def write_tasks(teaching: Teaching, count: int | None = None, share: float = 1.0) -> TaskSummary:
    """Replies are cached, so the same map gives the same tasks at no cost."""
    workspace = teaching.workspace
    site_map, settings = current_map(workspace), workspace.settings

    async def write() -> Drafts:
        async with teaching.open(share, [WRITING]) as teacher:
            asker = Asker(teacher.writer, workspace.prompts, WRITING)
            writer = TaskWriter(asker, site_map, settings)
            return await draft_tasks(teacher, writer, count or settings.operate.tasks)

    tasks, dropped, capped = run_blocking(write())
    notice = teaching.cut_short("Task writing") if capped else ""
    if not tasks:
        raise _nothing(teaching, "wrote no usable task", dropped, notice)
    batch = digest(*(task.model_dump_json() for task in tasks))
    workspace.tasks.add_batch(batch, tasks)
    funnel = Funnel(written=len(tasks) + dropped.total(), dropped=dropped, questions=len(tasks))
    store_question_funnel(workspace, batch, funnel)
    if dropped:
        losses = ", ".join(f"{count} {reason}" for reason, count in dropped.most_common())
        notice = f"Left out: {losses}. {notice}".strip()
    return use_batch(workspace, batch).model_copy(update={"notice": notice})


def collect(teaching: Teaching, screenshots: bool, share: float = 1.0) -> Collected:
    """Demonstrate every task. Their last forms, with their checks, become the current tasks."""
    workspace = teaching.workspace
    origin, drafts = _drafts(workspace)
    use_method(workspace, teaching, drafts[0].method if drafts[0].method in METHODS else None)
    book = _Book(workspace, _run_name(teaching, screenshots), drafts)
    begin(workspace, "Collection", book.run)
    capped = run_blocking(_demonstrate(teaching, book, screenshots, share))
    accounts, kept = book.accounts(), book.kept()
    notice = teaching.cut_short("Collection") if capped else ""
    if not kept:
        losses = Counter(account.rejection for account in accounts) or Counter(["outage"])
        raise _nothing(teaching, "made no trajectory that could be kept", losses, notice)
    notice = notice or left_over(len(book.waiting()))
    testable = (a.task.cluster for a in accounts if a.task.check and not a.rejection)
    splits = splits_of(testable, workspace.settings.seed)
    tasks = [
        task.model_copy(update={"split": splits.get(task.cluster, task.split)})
        for task in (*(account.task for account in accounts), *book.waiting())
    ]
    batch = digest(*(task.model_dump_json() for task in tasks))
    workspace.tasks.add_batch(batch, tasks)
    workspace.notes.put(f"origin {batch}", _Origin(batch=origin))
    if funnel := workspace.notes.get(f"funnel {origin}", Funnel):
        store_question_funnel(workspace, batch, funnel)
    update_state(workspace, tasks=batch, demonstrations=book.run)

    async def score() -> DataScores:
        async with teaching.open() as teacher:
            ratings = await rate(workspace, teacher, accounts, kept)
            stages = EXPLORING, WRITING, *collection.STAGES
            return score_data(workspace, teacher, stages, accounts, kept, ratings)

    scores = run_blocking(score())
    return Collected(trajectories=len(accounts), kept=len(kept), notice=notice, scores=scores)


def _drafts(workspace: Workspace) -> tuple[str, list[Task]]:
    """The splits are in step with each other, as the money may end at any point."""
    splits = [current_tasks(workspace, split) for split in SPLITS]
    batch = read_state(workspace).tasks or ""
    if origin := workspace.notes.get(f"origin {batch}", _Origin):
        batch = origin.batch
        splits = [tasks_in(workspace, batch, split) for split in SPLITS]
    return batch, list(in_step(*splits))


def _run_name(teaching: Teaching, screenshots: bool) -> str:
    """It leaves out the tasks, so any set of them reuses what the run holds."""
    settings, prompts = teaching.workspace.settings, teaching.workspace.prompts
    return digest(
        teaching.identity("writer", "solver", "judge"),
        settings.operate.model_dump(include=_IN_A_RUN),
        (settings.teacher.cot, settings.teacher.tool_calls),
        (settings.browser.view, settings.browser.shuffle_ids),
        (screenshots, settings.operate.teacher_screenshots),
        *map(prompts.source, collection.PROMPTS),
    )


class _Book:
    """A run's stored accounts and trajectories. A draft is done once it has both."""

    def __init__(self, workspace: Workspace, run: str, drafts: Sequence[Task]) -> None:
        self.run = run
        self._workspace = workspace
        self._drafts = drafts
        self._done: dict[str, Account] = {}
        for draft in drafts:
            account = workspace.notes.get(self._note(draft), Account)
            if account and workspace.trajectories.has_attempt(run, account.task.id):
                self._done[draft.id] = account
        kept = (account.task for account in self._done.values() if not account.rejection)
        self._wordings = {wording(task.instruction) for task in (*drafts, *kept)}

    def waiting(self) -> list[Task]:
        return [draft for draft in self._drafts if draft.id not in self._done]

    def accounts(self) -> list[Account]:
        return [self._done[draft.id] for draft in self._drafts if draft.id in self._done]

    def kept(self) -> Sequence[Trajectory]:
        ids = [account.task.id for account in self.accounts() if not account.rejection]
        return Shelf(ids, lambda id: self._workspace.trajectories.attempts(self.run, id)[-1][0])

    def add(self, draft: Task, shown: Demonstration) -> None:
        account, raw, kept = shown
        # A rewrite can turn a task into another, perhaps one that is held out.
        if kept and account.task.revisions and wording(account.task.instruction) in self._wordings:
            account, kept = account.model_copy(update={"rejection": "duplicate"}), None
        trajectory = (kept or raw).model_copy(update={"task_id": account.task.id})
        verdict = Verdict(passed=kept is not None, reason=account.rejection or "replayed")
        self._workspace.notes.put(self._note(draft), account)
        self._workspace.trajectories.add(
            self.run, trajectory, verdict, (raw, None) if kept else None
        )
        self._done[draft.id] = account
        if kept:
            self._wordings.add(wording(account.task.instruction))

    def _note(self, draft: Task) -> str:
        return f"account {self.run} {draft.id}"


async def _demonstrate(teaching: Teaching, book: _Book, screenshots: bool, share: float) -> bool:
    """Says whether the cost cap cut it short."""
    workspace, waiting = teaching.workspace, book.waiting()
    if not waiting:
        return False
    if teaching.max_cost is None:  # Between resets, a task that writes holds up all others.
        waiting.sort(key=lambda task: task.writes)
    async with (
        teaching.open(share, collection.STAGES) as teacher,
        isolated_browser(workspace, any(task.writes for task in waiting)) as browser,
    ):
        collector = Collector(workspace, teacher, browser, current_map(workspace), screenshots)

        async def demonstrate(draft: Task) -> None:
            book.add(draft, await despite_outages(partial(collector.demonstrate, draft)))

        pool = Pool(replace(teacher, concurrency=browser.at_once), demonstrate)
        await pool.run(waiting, "Collecting")
        return pool.capped


def _nothing(teaching: Teaching, what: str, losses: Counter[str], notice: str) -> Exception:
    if notice:
        return CostCapError(notice)
    cause = next((reason for reason, _ in losses.most_common(1)), "too small a map")
    if cause == "outage":
        return OutageError(
            f"{teaching.model} or the site keeps failing; when it is back, the same command "
            "resumes."
        )
    return ModelError(
        f"{teaching.model} {what} (mostly {cause}); name a stronger teacher, or explore more of "
        "the site."
    )
