"""A workspace: a folder with `footwork.toml`, one database, and the models trained from it."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import filelock

from footwork.core.errors import WorkspaceError
from footwork.core.parts import load_parts
from footwork.core.prompts import Prompts
from footwork.core.settings import read_settings
from footwork.store.blobs import Blobs
from footwork.store.database import connect, is_disk_trouble
from footwork.store.pages import Pages
from footwork.store.records import Notes, Tasks, Trajectories
from footwork.store.reviews import Reviews

if TYPE_CHECKING:
    from footwork.cluster.nodes import Cluster

SETTINGS_FILE = "footwork.toml"
DATABASE_FILE = "footwork.db"

_NEW_SETTINGS = """\
# Footwork's settings for this workspace. Every key is optional; see docs/settings.md.

# [crawl]
# max_pages = 5000

# [train]
# student = "HuggingFaceTB/SmolLM2-135M-Instruct"
"""


class Workspace:
    """An open workspace. Use `open_workspace` to get one."""

    def __init__(self, folder: Path, *, writes: bool = False) -> None:
        self._writes = writes
        self.folder = folder
        self.written_settings = read_settings(folder / SETTINGS_FILE)
        self.settings = self.written_settings  # A command may apply a preset.
        if self.settings.parts:
            load_parts(self.settings.parts)
        self.prompts = Prompts(folder / "prompts")
        self.database = connect(folder / DATABASE_FILE)
        self.pages = Pages(self.database)
        self.tasks = Tasks(self.database)
        self.trajectories = Trajectories(self.database)
        self.notes = Notes(self.database)
        self.reviews = Reviews(self.notes)
        self.blobs = Blobs(folder / "blobs")
        self.state_note = "state"  # An experiment's arm has its own.

    @cached_property
    def cluster(self) -> Cluster | None:
        """Joined at first use. Commands that only read, such as `ask`, stay on this machine."""
        address = self.settings.cluster.address
        if not (address and self._writes):
            return None
        from footwork.cluster.nodes import Cluster

        return Cluster(address)

    def require_pages(self) -> None:
        if not len(self.pages):
            raise WorkspaceError(f"{self.folder} holds no pages; run `footwork crawl URL` first.")

    def close(self) -> None:
        self.database.close()


@contextmanager
def open_workspace(
    path: str | Path, mode: Literal["read", "write", "create"] = "read"
) -> Iterator[Workspace]:
    """Open a workspace. Any number of commands may read it while one writes."""
    folder = Path(path).expanduser()
    if mode == "create":
        _create(folder)
    if not (folder / SETTINGS_FILE).is_file():
        raise WorkspaceError(
            f"{folder} is not a workspace; name one with -w, or start with `footwork learn URL`."
        )
    writes = mode != "read"
    try:
        with (
            _lock(folder) if writes else nullcontext(),
            closing(Workspace(folder, writes=writes)) as opened,
        ):
            yield opened
    except (OSError, sqlite3.Error) as error:
        if not is_disk_trouble(error):
            raise
        raise WorkspaceError(
            f"The disk is full or failing ({error}); free some space, and the same command resumes."
        ) from error


def _create(folder: Path) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It may hold a private site.
        if not (folder / SETTINGS_FILE).exists():
            (folder / SETTINGS_FILE).write_text(_NEW_SETTINGS, encoding="utf-8")
    except OSError as error:
        raise WorkspaceError(
            f"Cannot make a workspace at {folder} ({error.strerror}); choose another -w."
        ) from error


def _lock(folder: Path) -> AbstractContextManager[object]:
    try:
        return filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise WorkspaceError(
            f"Another command is writing to {folder}; wait for it, or choose another -w."
        ) from None
