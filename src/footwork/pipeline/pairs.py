"""Pairs of a better and a worse trajectory, from what collection has stored."""

from footwork.core.records import Split, Trajectory
from footwork.pipeline.attempts import read_attempts
from footwork.pipeline.data import all_questions
from footwork.pipeline.state import read_state
from footwork.store.workspace import Workspace


def preference_pairs(workspace: Workspace, split: Split) -> list[tuple[Trajectory, Trajectory]]:
    """Each task's kept trajectory, against its wrong or malformed ones and its unedited form."""
    run = read_state(workspace).demonstrations
    pairs = []
    for _, attempts in read_attempts(workspace, run, all_questions(workspace, split)):
        if kept := next((attempt.trajectory for attempt in attempts if attempt.kept), None):
            worse = [a.trajectory for a in attempts if a.fate and a.fate.rejection]
            raw = workspace.trajectories.get(f"{run} raw", kept.parent or "")
            # A raw run whose task was rewritten on the way answers another prompt.
            if raw and raw.instruction == kept.instruction and len(raw.steps) > len(kept.steps):
                worse.append(raw)
            pairs += [(kept, other) for other in worse if other.steps]
    return pairs
