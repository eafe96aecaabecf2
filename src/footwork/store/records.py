"""Stored tasks, trajectories and notes. Every write is its own transaction."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any

from footwork.core.records import Record, Split, Task, Trajectory, Verdict

_SPOOL_BYTES = 1 << 24
_OF_A_TASK = "run = ? AND json_extract(record, '$.task_id') = ?"  # As the index has it.


class Tasks:
    """Tasks in batches. A batch is written whole, once, and keeps its order."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_batch(self, batch: str, tasks: Iterable[Task]) -> None:
        """They may be slow to come, so they wait in a file while others may write."""
        with SpooledTemporaryFile(_SPOOL_BYTES, "w+", encoding="utf-8", newline="\n") as spool:
            for task in tasks:
                spool.write(f"{task.model_dump_json()}\n")
            spool.seek(0)
            with self._database:
                self._database.executemany(
                    "INSERT OR IGNORE INTO tasks "
                    "VALUES (?1, json_extract(?2, '$.id'), json_extract(?2, '$.split'), ?2)",
                    ((batch, line[:-1]) for line in spool),
                )

    def rows(self, batch: str, split: Split) -> Iterator[tuple[int, str]]:
        """The row and the id of each, in order."""
        query = "SELECT rowid, id FROM tasks WHERE batch = ? AND split = ? ORDER BY rowid"
        return self._database.execute(query, (batch, split))

    def of(self, batch: str, split: Split) -> list[Task]:
        rows = self._database.execute(
            "SELECT record FROM tasks WHERE batch = ? AND split = ? ORDER BY rowid", (batch, split)
        )
        return [Task.model_validate_json(record) for (record,) in rows]

    def instructions(self, batch: str, split: Split) -> Iterator[tuple[int, str, str]]:
        """The row, id and instruction of each, in order."""
        query = """
            SELECT rowid, id, json_extract(record, '$.instruction') FROM tasks
            WHERE batch = ? AND split = ? ORDER BY rowid"""
        return self._database.execute(query, (batch, split))

    def get(self, batch: str, id: str) -> Task | None:
        query = "SELECT record FROM tasks WHERE batch = ? AND id = ?"
        row = self._database.execute(query, (batch, id)).fetchone()
        return Task.model_validate_json(row[0]) if row else None

    def at(self, row: int) -> Task:
        found = self._database.execute("SELECT record FROM tasks WHERE rowid = ?", (row,))
        return Task.model_validate_json(found.fetchone()[0])

    def outlines(self, batch: str, after: int) -> Iterator[tuple[Any, ...]]:
        """The row, id, split and main fields of each task that was added after a row."""
        fields = "'$.instruction', '$.kind', '$.method', '$.check.accepted[0]', '$.evidence[0].url'"
        query = f"""
            SELECT rowid, id, split, json_array_length(record, '$.revisions'),
                json_extract(record, {fields})
            FROM tasks NOT INDEXED WHERE rowid > ? AND batch = ?"""
        for *columns, rest in self._database.execute(query, (after, batch)):
            yield *columns, *json.loads(rest)

    def count(self, batch: str) -> int:
        query = "SELECT count(*) FROM tasks WHERE batch = ?"
        return int(self._database.execute(query, (batch,)).fetchone()[0])


class Trajectories:
    """Trajectories with their verdicts, in runs: one policy under one set of conditions."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(
        self,
        run: str,
        trajectory: Trajectory,
        verdict: Verdict | None,
        raw: tuple[Trajectory, Verdict | None] | None = None,
    ) -> None:
        """`raw` is what it was made from. It goes to the run's `raw` twin, in the same write."""
        records = {run: (trajectory, verdict)} | ({f"{run} raw": raw} if raw else {})
        rows = [
            (name, each.id, each.model_dump_json(), said and said.model_dump_json())
            for name, (each, said) in records.items()
        ]
        with self._database:
            self._database.executemany("INSERT INTO trajectories VALUES (?, ?, ?, ?)", rows)

    def of(self, run: str) -> Iterator[tuple[Trajectory, Verdict | None]]:
        return self._read("run = ?", run)

    def attempts(self, run: str, task_id: str) -> list[tuple[Trajectory, Verdict | None]]:
        """A task's trajectories, in order."""
        return list(self._read(_OF_A_TASK, run, task_id))

    def has_attempt(self, run: str, task_id: str) -> bool:
        query = f"SELECT 1 FROM trajectories WHERE {_OF_A_TASK}"
        return bool(self._database.execute(query, (run, task_id)).fetchone())

    def _read(self, where: str, *values: str) -> Iterator[tuple[Trajectory, Verdict | None]]:
        query = f"SELECT record, verdict FROM trajectories WHERE {where} ORDER BY rowid"
        for record, verdict in self._database.execute(query, values):
            yield (
                Trajectory.model_validate_json(record),
                Verdict.model_validate_json(verdict) if verdict else None,
            )

    def get(self, run: str, id: str) -> Trajectory | None:
        query = "SELECT record FROM trajectories WHERE run = ? AND id = ?"
        row = self._database.execute(query, (run, id)).fetchone()
        return Trajectory.model_validate_json(row[0]) if row else None

    def outlines(self, run: str, after: int) -> Iterator[tuple[Any, ...]]:
        """The row, id, verdict and main fields of each trajectory that was added after a row."""
        query = """
            SELECT rowid, id, verdict, json_array_length(record, '$.steps'),
                json_extract(record, '$.task_id', '$.stop_reason', '$.outcome.answer', '$.parent')
            FROM trajectories NOT INDEXED WHERE rowid > ? AND run = ?"""
        for *columns, rest in self._database.execute(query, (after, run)):
            yield *columns, *json.loads(rest)

    def count(self, run: str) -> int:
        query = "SELECT count(*) FROM trajectories WHERE run = ?"
        return int(self._database.execute(query, (run,)).fetchone()[0])

    def count_all(self, prefix: str) -> int:
        """The trajectories in all runs whose names start so."""
        query = "SELECT count(*) FROM trajectories WHERE instr(run, ?) = 1"
        return int(self._database.execute(query, (prefix,)).fetchone()[0])


class Notes:
    """Small named records in which stages keep their place."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get[R: Record](self, name: str, kind: type[R]) -> R | None:
        row = self._database.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return kind.model_validate_json(row[0]) if row else None

    def put(self, name: str, note: Record) -> None:
        with self._database:
            self._database.execute(
                "INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, note.model_dump_json())
            )

    def since(self, prefix: str, after: int) -> Iterator[tuple[int, str, str]]:
        """The row, the rest of the name, and the JSON of each that was put after a row."""
        query = """
            SELECT rowid, substr(name, length(?1) + 1), value
            FROM notes NOT INDEXED WHERE rowid > ?2 AND instr(name, ?1) = 1"""
        return self._database.execute(query, (prefix, after))

    def all[R: Record](self, prefix: str, kind: type[R]) -> list[R]:
        """Those whose names start so, oldest first."""
        query = "SELECT value FROM notes WHERE name >= ? AND name < ? ORDER BY rowid"
        rows = self._database.execute(query, (prefix, f"{prefix}\U0010ffff"))
        return [kind.model_validate_json(value) for (value,) in rows]

    def count(self, prefix: str) -> int:
        query = "SELECT count(*) FROM notes WHERE instr(name, ?) = 1"
        return int(self._database.execute(query, (prefix,)).fetchone()[0])
