"""An outline of the current tasks and trajectories in memory, quick to search and to count.

Rows are only ever added to the database, so keeping up with a run reads just the new ones.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

from footwork.core.records import Split, Task, Verdict
from footwork.curate.filter import Fate
from footwork.curate.funnel import Funnel, with_fates
from footwork.pipeline.attempts import curation_of, fate_by_check
from footwork.pipeline.funnel import question_funnel
from footwork.pipeline.state import read_state
from footwork.store import reviews
from footwork.store.reviews import Review
from footwork.store.workspace import Workspace

KEPT, UNJUDGED = "kept", "unjudged"
_MOST_DERIVED = 32


@dataclass(slots=True)
class TaskRow:
    row: int
    id: str
    split: Split
    rewrites: int
    instruction: str
    kind: str
    method: str
    answer: str | None
    url: str | None
    review: str = "none"
    words: str = ""  # What a search looks in.


@dataclass(slots=True)
class EpisodeRow:
    id: str
    task: TaskRow
    steps: int
    stop: str
    answer: str | None
    is_edited: bool
    fate: Fate | None

    @property
    def result(self) -> str:
        if self.fate is None:
            return UNJUDGED
        return self.fate.rejection.reason if self.fate.rejection else KEPT


class Catalogue:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._sources: object = None
        self._version: object = None
        self._derived: dict[Hashable, Any] = {}

    def refresh(self) -> None:
        workspace = self.workspace
        workspace.database.execute("BEGIN")  # A trajectory is never seen before its task.
        with workspace.database:
            self.state = state = read_state(workspace)
            curation = curation_of(workspace, state.demonstrations)
            if self._sources != (sources := (state.tasks, state.demonstrations, curation)):
                self._sources = sources
                self._forget()
            self._read_tasks(state.tasks or "")
            self._read_reviews()
            self._read_episodes(state.demonstrations or "")
            self._read_fates(curation)
            others = workspace.database.execute("PRAGMA data_version").fetchone()[0]
        if self._version != (version := (others, workspace.database.total_changes)):
            self._version, self._derived = version, {}

    def derived[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """What takes a pass over all rows is kept until the database changes."""
        if key not in self._derived:
            if len(self._derived) >= _MOST_DERIVED:
                del self._derived[next(iter(self._derived))]
            self._derived[key] = compute()
        return cast(T, self._derived[key])

    def task(self, row: TaskRow) -> Task:
        """As it was written, before any review."""
        return self.workspace.tasks.at(row.row)

    def funnel(self) -> Funnel:
        """The same as `read_funnel`'s, but for imported questions."""
        tried = (
            (episodes[0].task.split, [episode.fate for episode in episodes])
            for episodes in self.attempts.values()
            if episodes[0].task.split != "test" and episodes[0].task.review != "rejected"
        )
        return with_fates(question_funnel(self.workspace), tried)

    def _forget(self) -> None:
        self.tasks: dict[str, TaskRow] = {}
        self.episodes: dict[str, EpisodeRow] = {}
        self.attempts: dict[str, list[EpisodeRow]] = {}  # By task.
        self.reviews: dict[str, Review] = {}
        self._corrected: dict[str, str] = {}
        self._last: dict[str, int] = defaultdict(int)

    def _read_tasks(self, batch: str) -> None:
        for fields in self.workspace.tasks.outlines(batch, self._last["task"]):
            task = TaskRow(*fields)
            task.words = f"{task.instruction} {task.answer or ''} {task.url or ''}".casefold()
            self.tasks[task.id], self._last["task"] = task, task.row

    def _read_reviews(self) -> None:
        for row, id, text in self.workspace.notes.since(reviews.PREFIX, self._last["review"]):
            review, self._last["review"] = Review.model_validate_json(text), row
            if task := self.tasks.get(id):
                self.reviews[id], task.review = review, review.decision
                self._corrected[review.corrected_id] = id

    def _read_episodes(self, run: str) -> None:
        outlines = self.workspace.trajectories.outlines(run, self._last["episode"])
        for row, id, verdict, steps, task_id, stop, answer, parent in outlines:
            self._last["episode"] = row
            if task := self.tasks.get(self._corrected.get(task_id, task_id)):
                fate = _fate_by_check(verdict, stop == "gave_up") if verdict else None
                episode = EpisodeRow(id, task, steps, stop, answer, bool(parent), fate)
                self.episodes[id] = episode
                self.attempts.setdefault(task.id, []).append(episode)

    def _read_fates(self, curation: str | None) -> None:
        notes = self.workspace.notes.since(f"fate {curation} ", self._last["fate"])
        for row, id, text in notes if curation else ():
            self._last["fate"] = row
            if episode := self.episodes.get(id):
                episode.fate = _fate(text)


_fate = lru_cache(maxsize=64)(Fate.model_validate_json)


@lru_cache(maxsize=64)
def _fate_by_check(verdict: str, gave_up: bool) -> Fate:
    return fate_by_check(Verdict.model_validate_json(verdict), gave_up)
