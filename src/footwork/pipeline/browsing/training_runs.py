"""The curves of a workspace's training runs, finished or under way."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from footwork.store.workspace import Workspace
from footwork.train.summary import RlSummary, TrainSummary, curves_of

_MODELS = "models/"
_SUMMARY: TypeAdapter[TrainSummary | RlSummary] = TypeAdapter(TrainSummary | RlSummary)


class TrainingRun(NamedTuple):
    name: str
    steps: int
    curves: dict[str, list[float]]
    summary: str  # Empty while it is unfinished.


def training_runs(workspace: Workspace) -> list[TrainingRun]:
    """The unfinished first, and then the newest."""
    runs = {}
    for _, name, text in workspace.notes.since(_MODELS, 0):
        summary = _SUMMARY.validate_json(text)
        runs[name] = TrainingRun(name, summary.steps, summary.curves, summary.describe())
    folders = (workspace.folder / _MODELS).glob("*.curves")
    return [*(_unfinished(f) for f in folders if f.stem not in runs), *reversed(runs.values())]


def _unfinished(folder: Path) -> TrainingRun:
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(folder), {"scalars": 0}).Reload()
    steps: dict[int, dict[str, float]] = defaultdict(dict)
    for name in set(events.Tags()["scalars"]) - {"dev loss"}:
        for event in events.Scalars(name):
            steps[event.step][name] = event.value
    whole = [each for each in steps.values() if len(each) == len(next(iter(steps.values())))]
    return TrainingRun(folder.stem, len(whole), curves_of(whole), "")
