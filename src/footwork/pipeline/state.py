"""Which of a workspace's batches, runs and models are the current ones."""

from footwork.core.records import Record, Skill
from footwork.store.workspace import Workspace


class State(Record):
    """Each stage's latest output. Earlier outputs stay in the workspace."""

    skill: Skill = "research"  # That of the last `crawl`, `explore` or `learn`.
    site_map: str | None = None  # A note.
    tasks: str | None = None  # A batch.
    demonstrations: str | None = None  # A run.
    student: str | None = None  # A folder, relative to the workspace.


def read_state(workspace: Workspace) -> State:
    return workspace.notes.get(workspace.state_note, State) or State()


def update_state(workspace: Workspace, **changes: str | None) -> None:
    workspace.notes.put(workspace.state_note, read_state(workspace).model_copy(update=changes))


def use_skill(workspace: Workspace, skill: Skill) -> None:
    """Turn the later stages to a skill. The other's data stays, for its stages to find."""
    if read_state(workspace).skill != skill:
        update_state(workspace, skill=skill, tasks=None, demonstrations=None)
