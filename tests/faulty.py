"""Stages in processes that can be killed, and a workspace's records in a form to compare."""

import hashlib
import json
import multiprocessing
import os
import sqlite3
import time
from contextlib import closing

import footwork

# Forked from a process that has done the imports, so that kills land in the work.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        "footwork.models.chat.connection",
        "footwork.pipeline.api",
        "footwork.pipeline.evaluating.api",
        "footwork.pipeline.operate.taught",
        "footwork.train.sft",
        "footwork.web.crawl.site",
        "transformers.models.llama.modeling_llama",
    ]
)


def _stage(name, arguments, options):
    from footwork.train import loop

    loop._CHECKPOINT_SECONDS = 0.1
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    getattr(footwork, name)(*arguments, **options)


def run_stage(name, *arguments, kill_after=None, **options):
    """The seconds that it took, or None if it was killed first."""
    process = _PROCESSES.Process(target=_stage, args=(name, arguments, options))
    process.start()
    started = time.monotonic()
    process.join(kill_after)
    if process.exitcode is None:
        process.kill()
        process.join()
    assert process.exitcode in (0, -9), name
    return None if process.exitcode else time.monotonic() - started


def query(folder, sql):
    with closing(sqlite3.connect(folder / "footwork.db")) as database:
        return database.execute(sql).fetchall()


def records(folder):
    """All but what depends on the clock, the workspace's path, or the order of arrival."""
    assert query(folder, "PRAGMA integrity_check") == [("ok",)]
    tables = {
        "pages": "url, version FROM pages",
        "index": "url, label, text FROM passages JOIN pages ON id = passages.rowid >> 24",
        "tasks": "batch, record FROM tasks",
        "trajectories": "json_remove(record, '$.seconds'), verdict FROM trajectories",
        "replies": "key, record FROM replies",
        "maps": "value FROM notes WHERE name GLOB 'map *' AND name NOT GLOB 'map * *'",
        "fates": "value FROM notes WHERE name GLOB 'fate *'",
    }
    found = {name: sorted(query(folder, f"SELECT {sql}"), key=str) for name, sql in tables.items()}
    files = [*folder.glob("models/*/*.safetensors"), *folder.glob("exports/*.jsonl")]
    found["files"] = sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files)
    found["leftovers"] = [
        file.name
        for file in folder.rglob("*")
        if file.suffix in (".part", ".partial", ".checkpoint")
    ]
    return json.loads(json.dumps(found))
