"""Reading other tools' files. Each row's shape says which format it is in."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from footwork.core.errors import TaskFileError
from footwork.core.records import Task
from footwork.formats import verl, webdancer
from footwork.formats.conversations import ChatMessage, split_question, to_trajectory
from footwork.formats.examples import BadRowError, Example, Format, answers_of, imported_task
from footwork.formats.json_objects import object_texts, parse_object
from footwork.formats.rows import RowError
from footwork.formats.task_files import read_tasks, task_in


class _Conversation(BaseModel, coerce_numbers_to_str=True):
    messages: list[ChatMessage] = Field(validation_alias=AliasChoices("messages", "conversations"))
    answer: str | list[str] | list[list[str]] | None = None
    tag: str | None = None


def read_examples(path: Path) -> Iterator[tuple[int, Example | BadRowError]]:
    """What each row holds, with its line number; in Parquet, with its row number."""
    try:
        for line, read in _readers(path):
            try:
                yield line, read()
            except BadRowError as error:
                yield line, error
            except ValidationError as error:
                yield line, _misshapen(error)
    except RowError as error:
        raise TaskFileError(f"{path}, {error}") from None


def _readers(path: Path) -> Iterator[tuple[int, Callable[[], Example]]]:
    if path.suffix.lower() == ".parquet":
        for number, row in enumerate(verl.read_rows(path), start=1):
            yield number, partial(_parquet_example, row)
    elif path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        for number, task in enumerate(read_tasks(path), start=1):
            yield number, partial(Example, "questions", _for_training(task, task.kind))
    else:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for line, text in object_texts(file):
                yield line, partial(_example, text)


def _parquet_example(row: dict[str, Any]) -> Example:
    if "reward_model" in row:
        return verl.to_example(row)
    return _example(json.dumps(row, ensure_ascii=False, default=str))


def _example(text: str) -> Example:
    row = parse_object(text)
    original = text.strip().replace("\n", " ")  # In JSON, a line break is never inside a string.
    if "messages" in row or "conversations" in row:
        return _conversation(row, original)
    if "reward_model" in row:
        return verl.to_example(row)
    try:
        task = task_in(text)
    except RowError as error:
        raise BadRowError("bad_question", error.problem.rstrip(".")) from None
    if task is None:
        raise BadRowError(
            "unknown_format", "a row needs messages, conversations, or a question and an answer"
        )
    if webdancer.is_question(row):
        return Example("webdancer", _for_training(task, str(row["tag"])), original=original)
    return Example("questions", _for_training(task, task.kind))


def _for_training(task: Task, kind: str) -> Task:
    imported = imported_task(task.instruction, answers_of(task), kind)
    return imported.model_copy(update={"evidence": task.evidence})


def _conversation(row: dict[str, Any], original: str) -> Example:
    conversation = _Conversation.model_validate(row)
    question, rest = split_question(conversation.messages)
    task = imported_task(
        webdancer.bare_question(question), _flat(conversation.answer), conversation.tag or ""
    )
    trajectory = to_trajectory(task, rest)
    if webdancer.is_trajectory(row):
        return Example("webdancer", task, trajectory, original)
    native = any(message.is_native_call for message in rest)
    kind: Format = "llama-factory" if "conversations" in row else "openai" if native else "trl"
    return Example(kind, task, trajectory)


def _flat(answer: str | list[str] | list[list[str]] | None) -> list[str]:
    if isinstance(answer, list):
        return [text for part in answer for text in _flat(part)]
    return [answer] if answer else []


def _misshapen(error: ValidationError) -> BadRowError:
    problem = error.errors()[0]
    if "tool_calls" in problem["loc"]:
        return BadRowError("bad_call", "a call needs a name, and a JSON object of arguments")
    where = ".".join(map(str, problem["loc"][:3]))
    return BadRowError("bad_field", f"{where}: {problem['msg']}")
