"""The stored trajectories of some tasks, each with what the filter made of it."""

from collections.abc import Iterable, Iterator

from footwork.core.records import Record, Task, Trajectory, Verdict
from footwork.curate.filter import Fate, incorrect, stored_fate
from footwork.curate.funnel import Attempt
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace

Tried = Iterator[tuple[Task, list[Attempt]]]


class _Curation(Record):
    name: str


def use_curation(workspace: Workspace, run: str, name: str) -> None:
    """Make one filter's verdicts the ones that count for a run."""
    workspace.notes.put(f"curation {run}", _Curation(name=name))


def curation_of(workspace: Workspace, run: str | None) -> str | None:
    found = workspace.notes.get(f"curation {run}", _Curation)
    return found.name if found else None


def fate_by_check(verdict: Verdict, gave_up: bool) -> Fate:
    return Fate(rejection=None if verdict.passed else incorrect(gave_up, verdict.reason))


def read_attempts(workspace: Workspace, run: str | None, tasks: Iterable[Task]) -> Tried:
    """Where no filter has looked, a trajectory's own check decides."""
    curation = curation_of(workspace, run)

    def attempt(trajectory: Trajectory, verdict: Verdict | None) -> Attempt:
        fate = stored_fate(workspace.notes, curation, trajectory) if curation else None
        if fate is None and verdict is not None:
            fate = fate_by_check(verdict, trajectory.outcome.gave_up)
        return Attempt(trajectory, fate)

    for task in tasks:
        yield task, [attempt(*each) for each in workspace.trajectories.attempts(run or "", task.id)]


def best_results(tried: Tried) -> Iterator[Result]:
    """For each task that was tried, its first survivor, or else its last try."""
    for task, attempts in tried:
        if attempts:
            best = next((attempt for attempt in attempts if attempt.kept), attempts[-1])
            reason = best.fate.rejection.reason if best.fate and best.fate.rejection else ""
            verdict = Verdict(passed=best.kept, reason=reason) if best.fate else None
            yield Result(task, best.trajectory, verdict)
