"""Imported tasks and trajectories in a workspace. Later stages take them from here."""

from collections.abc import Iterator

from pydantic import Field

from footwork.core.records import Record, Split, Task, Verdict
from footwork.formats.examples import Example
from footwork.pipeline.state import read_state
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace

_QUESTIONS = "imported questions"  # A batch.
_DEMONSTRATED = "imported tasks of trajectories"  # A batch.
_RUN = "imported trajectories"
_SOURCES = "imported files"
_VALID = Verdict(passed=True, reason="imported in a valid form; its answer was not judged")


class Source(Record):
    """A file that was imported, for the data card."""

    name: str
    sha256: str
    formats: list[str]
    rows: int
    rejected: dict[str, int]
    credit: str = ""


class _Sources(Record):
    by_hash: dict[str, Source] = Field(default_factory=dict)


class _Original(Record):
    text: str


class Imported:
    """Ids depend on content, so adding a thing again changes nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: set[str] | None = None

    def add(self, example: Example) -> bool:
        """Whether it is new. What makes it known is written last, so a kill loses nothing."""
        workspace, task, trajectory = self._workspace, example.task, example.trajectory
        if self._known is None:
            splits: tuple[Split, ...] = ("train", "dev", "test")
            self._known = {t.id for split in splits for t in workspace.tasks.of(_QUESTIONS, split)}
            self._known |= {t.id for t, _ in workspace.trajectories.of(_RUN)}
        key = (trajectory or task).id
        if key in self._known:
            return False
        if example.original:
            workspace.notes.put(f"imported row {key}", _Original(text=example.original))
        workspace.tasks.add_batch(_DEMONSTRATED if trajectory else _QUESTIONS, [task])
        if trajectory:
            workspace.trajectories.add(_RUN, trajectory, _VALID)
        self._known.add(key)
        return True

    def add_source(self, source: Source) -> None:
        """A credit that was given once stays until another is given."""
        sources = {known.sha256: known for known in self.sources()}
        if not source.credit and source.sha256 in sources:
            source = source.model_copy(update={"credit": sources[source.sha256].credit})
        self._workspace.notes.put(_SOURCES, _Sources(by_hash=sources | {source.sha256: source}))

    def sources(self) -> list[Source]:
        return list((self._workspace.notes.get(_SOURCES, _Sources) or _Sources()).by_hash.values())

    def original(self, key: str) -> str | None:
        """The WebDancer row that a task or a trajectory came from."""
        found = self._workspace.notes.get(f"imported row {key}", _Original)
        return found.text if found else None

    def questions(self, split: Split) -> list[Task]:
        """Those that came without a trajectory."""
        return self._unspoilt(_QUESTIONS, split)

    def demonstrated(self) -> list[Task]:
        """Those that came with one."""
        return self._unspoilt(_DEMONSTRATED, "train")

    def lessons(self) -> Iterator[Result]:
        """The trajectories, all of which are valid and for training."""
        tasks = {task.id: task for task in self.demonstrated()}
        for trajectory, verdict in self._workspace.trajectories.of(_RUN):
            if task := tasks.get(trajectory.task_id):
                yield Result(task, trajectory, verdict)

    def _unspoilt(self, batch: str, split: Split) -> list[Task]:
        """No question that the workspace holds out is trained on, whatever file brought it."""
        stored = self._workspace.tasks
        if split != "train":
            return stored.of(batch, split)
        held_out = {
            _wording(task)
            for source in (_QUESTIONS, read_state(self._workspace).tasks or "")
            for task in stored.of(source, "dev") + stored.of(source, "test")
        }
        return [task for task in stored.of(batch, split) if _wording(task) not in held_out]


def _wording(task: Task) -> str:
    return " ".join(task.instruction.casefold().split())
