"""The user's own tasks for operating a site, as JSON Lines or a JSON list."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from footwork.core.errors import TaskFileError
from footwork.core.records import Probe, Record, SiteCheck, Task, digest
from footwork.formats.rows import RowError, as_json, json_rows, validated
from footwork.formats.sheets import read_text

_Texts = Annotated[
    tuple[Annotated[str, Field(pattern=r"\S")], ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
]
_SitePath = Annotated[str, Field(pattern="^/")]


class _Afterwards(Record):
    path: _SitePath
    shows: _Texts = ()
    lacks: _Texts = ()

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.shows or self.lacks):
            raise ValueError("give shows or lacks")
        return self


class _Row(Record):
    task: str = Field(pattern=r"\S", validation_alias=AliasChoices("task", "instruction", "intent"))
    answer: _Texts = ()
    path: _SitePath | None = None
    shows: _Texts = ()
    afterwards: Annotated[
        tuple[_Afterwards, ...], BeforeValidator(lambda x: [x] if isinstance(x, dict) else x)
    ] = ()
    kind: str = ""
    id: str = ""

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.answer or self.path or self.shows or self.afterwards):
            raise ValueError("give answer, path, shows or afterwards, to check it by")
        return self


def read_operate_tasks(path: Path, start: str) -> list[Task]:
    """A task with `afterwards` is let to write."""
    if path.suffix.lower() not in (".json", ".jsonl", ".ndjson"):
        raise TaskFileError(f"{path}: tasks for operating a site are JSON; save it as .jsonl.")
    tasks = {}
    try:
        for row in json_rows(read_text(path), lambda names: "task" in map(str.lower, names)):
            cells = as_json(row.cells, lambda name: name.strip().lower())
            task = _task(validated(row.line, cells, _Row), start)
            tasks[task.id] = task
    except RowError as error:
        raise TaskFileError(f"{path}, {error}") from None
    if not tasks:
        raise TaskFileError(f"{path} holds no tasks; add one.")
    return list(tasks.values())


def _task(row: _Row, start: str) -> Task:
    probes = tuple(Probe(**dict(page)) for page in row.afterwards)
    id = digest("user", row, start)
    return Task(
        id=id,
        skill="operate",
        instruction=row.task,
        start=start,
        writes=bool(probes),
        check=SiteCheck(accepted=row.answer, path=row.path, shows=row.shows, probes=probes),
        kind=row.kind,
        cluster=id,
    )
