"""Stored tasks, trajectories and notes. Every write is its own transaction."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from footwork.core.records import Record, Split, Task, Trajectory, Verdict


class Tasks:
    """Tasks in batches. A batch is written whole, once, and keeps its order."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add_batch(self, batch: str, tasks: Iterable[Task]) -> None:
        rows = ((batch, task.id, task.split, task.model_dump_json()) for task in tasks)
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO tasks VALUES (?, ?, ?, ?)", rows)

    def of(self, batch: str, split: Split) -> list[Task]:
        rows = self._database.execute(
            "SELECT record FROM tasks WHERE batch = ? AND split = ? ORDER BY rowid", (batch, split)
        )
        return [Task.model_validate_json(record) for (record,) in rows]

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
        rows = self._database.execute(
            "SELECT record, verdict FROM trajectories WHERE run = ? ORDER BY rowid", (run,)
        )
        for record, verdict in rows:
            yield (
                Trajectory.model_validate_json(record),
                Verdict.model_validate_json(verdict) if verdict else None,
            )

    def by_task(self, run: str) -> dict[str, list[tuple[Trajectory, Verdict | None]]]:
        """Each task's attempts, in order."""
        attempts = defaultdict(list)
        for trajectory, verdict in self.of(run):
            attempts[trajectory.task_id].append((trajectory, verdict))
        return dict(attempts)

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
