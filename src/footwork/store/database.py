"""The workspace's SQLite database and its format version."""

import errno
import sqlite3
from contextlib import closing
from pathlib import Path

from footwork.core.errors import WorkspaceError

_SCRIPTS = (("pages", "records", "replies"), ("upgrade_to_2",))  # That lead to each format.
FORMAT_VERSION = len(_SCRIPTS)
_SCHEMA = Path(__file__).parent / "schema"


def connect(path: Path) -> sqlite3.Connection:
    """Open the database, creating its tables or bringing them up to date."""
    try:
        # In a notebook, a stage runs in another thread while this one waits.
        database = sqlite3.connect(path, timeout=30, check_same_thread=False)
        version = database.execute("PRAGMA user_version").fetchone()[0]
    except sqlite3.DatabaseError as error:
        if is_disk_trouble(error):
            raise
        raise WorkspaceError(f"{path} cannot be opened ({error}); choose another -w.") from error
    if version > FORMAT_VERSION:
        database.close()
        raise WorkspaceError(
            f"{path} has format {version}, and this release reads up to {FORMAT_VERSION}; "
            "upgrade Footwork."
        )
    database.execute("PRAGMA page_size = 16384")  # Of a new one. Long values read twice as fast.
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
    if version < FORMAT_VERSION:
        names = (name for step in _SCRIPTS[version:] for name in step)
        tables = "".join((_SCHEMA / f"{name}.sql").read_text("utf-8") for name in names)
        database.executescript(f"BEGIN; {tables} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")
    return database


def is_disk_trouble(error: BaseException) -> bool:
    """SQLite reports a full disk as an I/O error when it cannot grow its shared memory."""
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (
        sqlite3.SQLITE_FULL,
        sqlite3.SQLITE_IOERR,
    )


def copy_pages(source: Path, target: Path) -> None:
    """Make a database that holds the pages and their index, and nothing else."""
    target.unlink(missing_ok=True)
    with closing(connect(target)) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        copy.execute("ATTACH ? AS source", (str(source),))
        # FTS5's own tables, which spares indexing everything again.
        parts = [f"passages_{part}" for part in ("data", "idx", "content", "docsize")]
        with copy:
            for table in ("pages", "postings", *parts):
                copy.execute(f"INSERT OR REPLACE INTO main.{table} SELECT * FROM source.{table}")
