"""The rows of a JSON, JSONL, CSV or TSV file, each with its line number."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

MAX_ROWS_ABOVE_HEADER = 50

_BLANK = re.compile(r"\s*")
_BETWEEN_MEMBERS = re.compile(r"[\s,:]*")


class RowError(Exception):
    """What is wrong at one line of a file, and the remedy."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")
        self.problem = problem


class Row(NamedTuple):
    """Named cells in the file's order. A name may repeat, and a number is text as written."""

    line: int
    cells: tuple[tuple[str, Any], ...]
    text: str = ""  # The object as it is written, in JSON.


class _Span(NamedTuple):
    start: int
    end: int
    value: Any


IsHeader = Callable[[list[str]], bool]

# Numbers stay text so that 3.10 is not 3.1, and objects become tuples so that no key is lost.
_JSON = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=lambda _: "", object_pairs_hook=tuple
)


def plain_name(name: str) -> str:
    """A column's name in small letters and digits alone."""
    return "".join(filter(str.isalnum, name)).casefold()


def as_json(value: Any, name: Callable[[str], str] = str) -> Any:
    """A cell or a row with its objects as dicts, and without their nulls."""
    if isinstance(value, tuple):
        return {name(key): as_json(item, name) for key, item in value if item is not None}
    return [as_json(item, name) for item in value] if isinstance(value, list) else value


def validated[M: BaseModel](line: int, cells: Any, model: type[M]) -> M:
    try:
        return model.model_validate(cells)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the task"
        cause = "it is missing" if problem["type"] == "missing" else problem["msg"]
        raise RowError(line, f"{where}: {cause.removeprefix('Value error, ')}.") from None


def json_rows(text: str, is_header: IsHeader) -> Iterator[Row]:
    """Objects that follow each other, fill a list, or fill the one such list of an outer object."""
    line, counted = 1, 0
    for document in _documents(text):
        for position, end, row in _records(text, document, is_header):
            line, counted = line + text.count("\n", counted, position), position
            if not isinstance(row, tuple):
                raise RowError(line, 'this is not an object; write {"question": …, "answer": …}.')
            yield Row(line, row, text[position:end])


def _documents(text: str) -> Iterator[_Span]:
    end = 0
    while (start := _skip(_BLANK, text, end)) < len(text):
        try:
            value, end = _JSON.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise RowError(error.lineno, f"this is not JSON ({error.msg}); mend it.") from None
        except RecursionError:
            line = text.count("\n", 0, start) + 1
            raise RowError(line, "this is nested too deeply; use flat objects.") from None
        yield _Span(start, end, value)


def _records(text: str, span: _Span, is_header: IsHeader) -> list[_Span]:
    if isinstance(span.value, tuple) and not is_header([name for name, _ in span.value]):
        lists = [
            member
            for member in _members(text, span.start)
            if isinstance(member.value, list) and isinstance(next(iter(member.value), None), tuple)
        ]
        if len(lists) == 1:
            span = lists[0]
    return list(_members(text, span.start)) if isinstance(span.value, list) else [span]


def _members(text: str, start: int) -> Iterator[_Span]:
    """What the valid list or object at `start` holds, and where."""
    end = start + 1
    while text[start := _skip(_BETWEEN_MEMBERS, text, end)] not in "]}":
        value, end = _JSON.raw_decode(text, start)
        yield _Span(start, end, value)


def _skip(filler: re.Pattern[str], text: str, start: int) -> int:
    match = filler.match(text, start)
    return match.end() if match else start


def table_rows(text: str, is_header: IsHeader) -> Iterator[Row]:
    """The rows under the header, whose own separator is the file's."""
    lines = io.StringIO(text, newline=None).readlines()
    start, separator = _find_header(lines, is_header)
    (_, header), *rows = _split(lines, start, separator)
    rows = [(line, cells) for line, cells in rows if any(cells) and cells != header]
    named = max(index for index, name in enumerate(header) if name) + 1
    # Every row may end in a spare separator. One wider row has a separator inside a cell.
    width = max(len(header), min((len(cells) for _, cells in rows), default=0))
    for line, cells in rows:
        if len(cells) > width or any(cells[named:]):
            raise RowError(
                line,
                f"there are more cells than the header's {named} columns; name each column, and"
                f" put double quotes around a cell that holds {separator!r}.",
            )
        yield Row(line, tuple(zip(header, cells, strict=False)))


def _find_header(lines: list[str], is_header: IsHeader) -> tuple[int, str]:
    for index, line in enumerate(islice(lines, MAX_ROWS_ABOVE_HEADER + 1)):
        for separator in ",\t;|":
            if is_header(line.split(separator)):
                return index, separator
    raise RowError(1, "no row names the columns; begin with the header question,answer.")


def _split(lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise RowError(
            line, f'a cell cannot be read ({error}); close its quotes, and write "" for " inside.'
        ) from None
