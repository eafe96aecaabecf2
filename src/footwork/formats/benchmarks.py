"""Telling a published benchmark's file by its columns, and reading it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from footwork.core.errors import TaskFileError
from footwork.core.records import Task
from footwork.formats import question_sets
from footwork.formats.mind2web import Mind2WebRow
from footwork.formats.rows import Row, RowError, as_json, json_rows, plain_name, validated
from footwork.formats.sheets import read_text, reader_for
from footwork.formats.webarena import PLACEHOLDER, ArenaRow, VerifiedRow, with_sites

WEBARENA, VERIFIED, MIND2WEB = "WebArena", "WebArena-Verified", "Online-Mind2Web"

# Each is known by any of these sets of columns, so that one missing column is named as such.
_SIGNS = {
    VERIFIED: ("starturls", "eval revision"),
    WEBARENA: ("eval intent", "eval starturl", "sites starturl"),
    MIND2WEB: ("confirmedtask", "website referencelength"),
    "BrowseComp": ("canary question", "canary problem", "canary answer"),
    "GAIA": ("annotatormetadata", "taskid level finalanswer"),
    "WebWalkerQA": ("rooturl info",),
    "SimpleQA": ("metadata problem",),
}
type _PlainRow = (
    Mind2WebRow
    | question_sets.BrowseCompRow
    | question_sets.GaiaRow
    | question_sets.WebWalkerRow
    | question_sets.SimpleQaRow
)
_PLAIN_ROWS: dict[str, type[_PlainRow]] = {
    MIND2WEB: Mind2WebRow,
    "BrowseComp": question_sets.BrowseCompRow,
    "GAIA": question_sets.GaiaRow,
    "WebWalkerQA": question_sets.WebWalkerRow,
    "SimpleQA": question_sets.SimpleQaRow,
}


class Benchmark(NamedTuple):
    name: str
    tasks: list[Task]
    notes: list[str]


def read_benchmark(
    path: Path, sites: Mapping[str, str], *, one_per_template: bool = False
) -> Benchmark | None:
    """None if it is no benchmark's. `sites` has the address of each of WebArena's placeholders."""
    text, read_rows = read_text(path), reader_for(path)
    try:
        first = next(read_rows(text, lambda names: bool(_name(names))), None)
    except RowError:
        return None  # The reader of the user's own files says what is wrong.
    if first is None or (name := _name(column for column, _ in first.cells)) is None:
        return None
    try:
        rows = list(read_rows(text, lambda names: bool(_name(names))))
        if name in _PLAIN_ROWS:
            tasks, notes = _plain_tasks(name, rows)
        elif read_rows is json_rows:
            tasks, notes = _arena_tasks(name, rows, sites, one_per_template)
        else:
            raise RowError(first.line, f"{name}'s tasks are nested; save them as JSON.")
    except RowError as error:
        raise TaskFileError(f"{path}, {error}") from None
    if not tasks:
        raise TaskFileError(f"{path} holds no task that can be run. {' '.join(notes)}")
    unique = {task.id: task.model_copy(update={"method": name}) for task in tasks}
    return Benchmark(name, list(unique.values()), notes)


def _name(columns: Iterable[str]) -> str | None:
    present = set(map(plain_name, columns))
    known = (n for n, signs in _SIGNS.items() if any(set(s.split()) <= present for s in signs))
    return next(known, None)


def _plain_tasks(name: str, rows: list[Row]) -> tuple[list[Task], list[str]]:
    model = _PLAIN_ROWS[name]
    read = [validated(row.line, as_json(row.cells, plain_name), model).task() for row in rows]
    _refuse_twins(rows, read)
    tasks = [task for task in read if task]
    lost = len(read) - len(tasks)
    return tasks, [f"Left out for their attached files: {lost}."] * bool(lost)


def _arena_tasks(
    name: str, rows: list[Row], sites: Mapping[str, str], one_per_template: bool
) -> tuple[list[Task], list[str]]:
    tasks, templates = [], []
    for row in rows:
        cells = with_sites(as_json(row.cells), sites)
        if name == VERIFIED:
            verified = validated(row.line, cells, VerifiedRow)
            tasks.append(verified.task(json.loads(row.text), sites))
            templates.append(verified.template)
        else:
            plain = validated(row.line, cells, ArenaRow)
            tasks.append(plain.task())
            templates.append(plain.template)
    _refuse_twins(rows, tasks)
    if one_per_template:
        firsts = {template: n for n, template in reversed([*enumerate(templates)]) if template}
        tasks = [tasks[n] for n in sorted(firsts.values())]
    lacking = {task.id: each for task in tasks if (each := _unplaced(task, sites))}
    if not lacking:
        return tasks, []
    names = ", ".join(sorted({name.strip("_") for some in lacking.values() for name in some}))
    note = f"Left out, as [webarena.sites] gives no address for {names}: {len(lacking)}."
    return [task for task in tasks if task.id not in lacking], [note]


def _unplaced(task: Task, sites: Mapping[str, str]) -> set[str]:
    own = {f"__{site.upper()}__" for site in task.site.split(" + ")} - sites.keys()
    return own | set(PLACEHOLDER.findall(" ".join([task.start or "", *task.tabs])))


def _refuse_twins(rows: list[Row], tasks: Iterable[Task | None]) -> None:
    lines: dict[str, int] = {}
    for row, task in zip(rows, tasks, strict=True):
        if task and task.number in lines:
            raise RowError(row.line, f"line {lines[task.number]} has this task_id too; change it.")
        if task and task.number:
            lines[task.number] = row.line
