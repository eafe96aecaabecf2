"""Imported tasks and trajectories in a workspace. Later stages take them from here."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from pydantic import Field

from footwork.core.records import Record, Split, Task, Verdict
from footwork.core.shelf import Shelf
from footwork.formats.examples import Example
from footwork.pipeline.state import read_state
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace

_QUESTIONS = "imported questions"  # A batch.
_DEMONSTRATED = "imported tasks of trajectories"  # A batch.
_HELD_OUT: tuple[Split, ...] = ("dev", "test")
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

    def add(self, example: Example) -> bool:
        """Whether it is new. What makes it known is written last, so a kill loses nothing."""
        workspace, task, trajectory = self._workspace, example.task, example.trajectory
        key = (trajectory or task).id
        if (
            workspace.trajectories.get(_RUN, key)
            if trajectory
            else workspace.tasks.get(_QUESTIONS, key)
        ):
            return False
        if example.original:
            workspace.notes.put(f"imported row {key}", _Original(text=example.original))
        workspace.tasks.add_batch(_DEMONSTRATED if trajectory else _QUESTIONS, [task])
        if trajectory:
            workspace.trajectories.add(_RUN, trajectory, _VALID)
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

    def question_rows(self, split: Split) -> Iterator[tuple[int, str]]:
        """The row and id of each that came without a trajectory, and has an answer."""
        stored = self._workspace.tasks
        return ((row, id) for row, id in self._unspoilt(_QUESTIONS, split) if stored.at(row).check)

    def demonstrated(self) -> Sequence[Task]:
        """Those that came with one."""
        rows = [row for row, _ in self._unspoilt(_DEMONSTRATED, "train")]
        return Shelf(rows, self._workspace.tasks.at)

    def lessons(self) -> Iterator[Result]:
        """The trajectories, all of which are valid and for training."""
        rows = {id: row for row, id in self._unspoilt(_DEMONSTRATED, "train")}
        for trajectory, verdict in self._workspace.trajectories.of(_RUN):
            if row := rows.get(trajectory.task_id):
                yield Result(self._workspace.tasks.at(row), trajectory, verdict)

    def _unspoilt(self, batch: str, split: Split) -> Iterator[tuple[int, str]]:
        """No question that the workspace holds out is trained on, whatever file brought it."""
        stored = self._workspace.tasks
        sources = (_QUESTIONS, read_state(self._workspace).tasks or "") if split == "train" else ()
        held_out = {
            _wording(instruction)
            for source in sources
            for *_, instruction in chain(*map(partial(stored.instructions, source), _HELD_OUT))
        }
        found = stored.instructions(batch, split)
        return ((row, id) for row, id, words in found if _wording(words) not in held_out)


def _wording(instruction: str) -> str:
    return " ".join(instruction.casefold().split())
