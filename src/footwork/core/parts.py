"""The user's own parts: functions that are registered here, and then named in settings and files.

A name alone runs nothing, so a stranger's task file or model folder cannot bring code with it.
"""

import runpy
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from footwork.core.errors import SettingsError
from footwork.core.records import Hit, Page, Record

type Kind = Literal["check", "search back end", "tool", "task method"]

_PARTS: dict[tuple[Kind, str], Callable[..., Any]] = {}


class Question(Record):
    """What a task method gives: a question, and the words on a stored page that answer it."""

    question: str = Field(pattern=r"\S")
    answer: str = Field(pattern=r"\S")
    url: str
    quote: str
    kind: str = ""


def check[F: Callable[[str, Sequence[str]], bool]](function: F) -> F:
    """Register `function(answer, accepted)`, for a task file's `checker` column."""
    return _register("check", function)


def search_backend[F: Callable[[str], Iterable[Hit]]](function: F) -> F:
    """Register `function(query)`, for `tools.search`. It gives hits, best first."""
    return _register("search back end", function)


def tool[F: Callable[..., object]](function: F) -> F:
    """Register a function, for `tools.extra`. A model is told its arguments and its docstring."""
    return _register("tool", function)


def task_method[F: Callable[[Iterable[Page]], Iterable[Question]]](function: F) -> F:
    """Register `function(pages)`, for `footwork tasks --method`."""
    return _register("task method", function)


def has_part(kind: Kind, name: str) -> bool:
    return (kind, name) in _PARTS


def find_part(kind: Kind, name: str) -> Callable[..., Any]:
    if not has_part(kind, name):
        raise SettingsError(
            f"No {kind} is named {name!r}; define it in a file, and set parts = that file in "
            "footwork.toml."
        )
    return _PARTS[kind, name]


def load_parts(file: Path) -> None:
    """Run the file, unless it has been run as it is."""
    if not file.is_file():
        raise SettingsError(f"{file} does not exist; correct parts in footwork.toml.")
    _run(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _run(file: Path, _changed: int) -> None:
    runpy.run_path(str(file))


def _register[F: Callable[..., Any]](kind: Kind, function: F) -> F:
    _PARTS[kind, function.__name__] = function
    return function
