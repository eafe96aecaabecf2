"""Telling the user which stages a change of settings redoes, and which it leaves."""

from footwork.core.progress import announce
from footwork.core.records import Record, digest
from footwork.store.workspace import Workspace


class _Last(Record):
    work: str
    settings: dict[str, str]  # Digests, by key.


def begin(workspace: Workspace, stage: str, work: str, *, silently: bool = False) -> None:
    """`work` is the name that the stage's results are stored under, so this cannot mislead."""
    notes, note = workspace.notes, f"last {workspace.state_note} {stage}"
    now, last = _Last(work=work, settings=_by_key(workspace)), notes.get(note, _Last)
    if last and last != now and not silently:
        keys = ", ".join(
            key for key, value in now.settings.items() if last.settings.get(key) != value
        )
        cause = f"the change to {keys}" if keys else "a change to its input or options"
        if last.work == work:
            announce(f"{stage}: not affected by {cause}.")
        elif notes.get(f"{note} {work}", _Last):
            announce(f"{stage}: back to earlier work after {cause}.")
        else:
            announce(f"{stage}: redone after {cause}.")
    if last != now:
        notes.put(f"{note} {work}", now)
        notes.put(note, now)


def _by_key(workspace: Workspace) -> dict[str, str]:
    found: dict[str, str] = {}
    for section, value in workspace.written_settings.model_dump(mode="json").items():
        keys = (
            {f".{key}": each for key, each in value.items()} if type(value) is dict else {"": value}
        )
        found |= {section + key: digest(each) for key, each in keys.items()}
    return found
