"""The user's own questions."""

import ast
import re
import unicodedata
from pathlib import Path
from typing import Any

from footwork.core.errors import SettingsError, TaskFileError
from footwork.core.parts import find_part
from footwork.core.records import AnswerCheck, Evidence, Task, digest
from footwork.core.turns import gives_up
from footwork.formats.rows import Row, RowError, json_rows, plain_name
from footwork.formats.sheets import read_text, reader_for

# The other names of each column, in letters and digits alone.
_SYNONYMS = {
    "question": "questions q query prompt input instruction questiontext userinput problem",
    "answer": "answers a expected expectedanswer expectedoutput correctanswer gold goldanswer"
    " goldanswers goldenanswers groundtruth reference referenceanswer target ideal",
    "aliases": "alias alternatives alternativeanswers acceptedanswers answeraliases",
    "kind": "type category questiontype",
    "pages": "page urls url sources source sourceurl links link",
    "quotes": "quote",
    "checker": "",
    "site": "website",
    "difficulty": "level",
}
_COLUMNS = {
    name: column for column, names in _SYNONYMS.items() for name in (column, *names.split())
}
_PLACEHOLDERS = frozenset({"null", "nan", "n/a", "N/A", "#N/A", "#NAME?", "#REF!", "#VALUE!"})
_STRING = r"""\s*(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')\s*"""
_LIST_OF_STRINGS = re.compile(rf"\[(?:{_STRING}(?:,{_STRING})*+)?\]")
_BREAKS = {"aliases": r"[|;\n]", "pages": r"[|;\n]|, ", "quotes": r"[|\n]"}
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_tasks(path: Path) -> list[Task]:
    """Read a file of questions. What could be read in two ways is refused, never guessed."""
    text, read_rows = read_text(path), reader_for(path)
    seen: dict[str, tuple[int, Task]] = {}
    try:
        for row in read_rows(text, _is_header):
            task = _task(row, typed=read_rows is json_rows)
            line, first = seen.setdefault(task.instruction, (row.line, task))
            if first != task:
                raise RowError(row.line, f"line {line} has this question too; keep one of them.")
    except RowError as error:
        raise TaskFileError(f"{path}, {error}") from None
    if not seen:
        raise TaskFileError(f"{path} holds no questions; add one with its answer.")
    return [task for _, task in seen.values()]


def task_in(text: str) -> Task | None:
    """The task in one JSON object, if it has a question and an answer. Raises `RowError`."""
    row = next(json_rows(text, lambda _: True))
    return _task(row, typed=True) if _is_header([name for name, _ in row.cells]) else None


def _is_header(names: list[str]) -> bool:
    return {"question", "answer"} <= {_COLUMNS.get(plain_name(name)) for name in names}


def _cells(row: Row) -> dict[str, tuple[str, Any]]:
    """Each known column's name in the file, and its value. Our name wins over a synonym."""
    named = [(plain_name(name), value) for name, value in row.cells]
    names = {name for name, _ in named}
    cells: dict[str, tuple[str, Any]] = {}
    for name, value in named:
        column = _COLUMNS.get(name)
        if column is None or (name != column and column in names):
            continue
        if column in cells:
            raise RowError(
                row.line,
                f"both {cells[column][0]!r} and {name!r} could hold the {column};"
                f" name just one of them {column!r}.",
            )
        cells[column] = name, value
    return cells


def _task(row: Row, *, typed: bool) -> Task:
    cells = _cells(row)
    texts = {column: _texts(row, column, *cells.get(column, ("", None))) for column in _SYNONYMS}
    if len(texts["question"]) != 1:
        raise RowError(row.line, "there is no single question; write one under 'question'.")
    name, value = cells.get("answer", ("answer", ""))
    kind = ", ".join(texts["kind"]).casefold()
    # Under a plural name a list holds alternatives; under a singular one it is the answer.
    answers = texts["answer"] if name.endswith("s") else [", ".join(texts["answer"])]
    unstated = not any(answers) or (not typed and answers[0] in _PLACEHOLDERS)
    if value is None or (kind == "unanswerable" if unstated else gives_up(answers[0])):
        if not all(map(gives_up, texts["aliases"])):
            raise RowError(row.line, "there are aliases but no answer; add it, or remove them.")
        accepted: tuple[str, ...] = ()
    elif unstated:
        state = f"{answers[0]} may be a placeholder" if any(answers) else "is empty"
        remedy = f"`{answers[0]}` in backticks" if any(answers) else "the answer"
        raise RowError(
            row.line, f"the answer {state}; write {remedy}, or 'not found' if the site has none."
        )
    else:
        accepted = tuple(dict.fromkeys(answers + texts["aliases"]))
    (question,), pages = texts["question"], texts["pages"]
    task_id = digest("user", question, accepted, kind, pages, texts["quotes"], *texts["checker"])
    if checker := "".join(texts["checker"]) or None:
        try:
            find_part("check", checker)
        except SettingsError as error:
            raise RowError(row.line, str(error)) from None
    return Task(
        id=task_id,
        instruction=question,
        check=AnswerCheck(accepted=accepted, by=checker),
        split="test",
        method="user",
        kind=kind,
        site=", ".join(texts["site"]),
        difficulty=", ".join(texts["difficulty"]).casefold(),
        cluster=pages[0] if pages else task_id,
        evidence=_evidence(pages, texts["quotes"]),
    )


def _texts(row: Row, column: str, name: str, value: Any) -> list[str]:
    """The texts in a cell, which may hold a list: a real one, one written out, or `a | b`."""
    if isinstance(value, str) and column != "question":
        if _LIST_OF_STRINGS.fullmatch(value) and (value != "[]" or column != "answer"):
            try:
                value = ast.literal_eval(value)
            except SyntaxError, ValueError:
                raise RowError(row.line, f"the list in {name!r} is broken; mend it.") from None
        elif column in _BREAKS and any(map(str.isalnum, value)):
            value = re.split(_BREAKS[column], value)
    texts = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, bool):
            item = str(item).lower()
        if isinstance(item, str) and not _SURROGATE.search(item):
            texts.append(unicodedata.normalize("NFC", " ".join(item.split())))
        elif item is not None:
            raise RowError(row.line, f"{name!r} is not text; write text, a number or a flat list.")
    return [text for text in texts if text]


def _evidence(pages: list[str], quotes: list[str]) -> tuple[Evidence, ...]:
    """Quotes are kept where it is plain which page each is from."""
    if len(pages) == 1 and quotes:
        pages = pages * len(quotes)
    elif len(pages) != len(quotes):
        quotes = [""] * len(pages)
    return tuple(Evidence(url=url, quote=quote) for url, quote in zip(pages, quotes, strict=True))
