"""verl's Parquet files of RL prompts, laid out as in its Search-R1 recipe."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from footwork.core.errors import SettingsError, TaskFileError
from footwork.core.records import Split, Task
from footwork.formats.chat import Briefing, Row
from footwork.formats.conversations import ChatMessage, split_question
from footwork.formats.examples import BadRowError, Example, answers_of, imported_task

_ROWS_IN_A_GROUP = 1024
_SPLITS: dict[str, Split] = {"dev": "dev", "val": "dev", "validation": "dev", "test": "test"}


class _Targets(BaseModel):
    target: str | list[str]


class _Reward(BaseModel, coerce_numbers_to_str=True):
    ground_truth: str | list[str] | _Targets


class _Extra(BaseModel):
    question: str | None = None
    split: str | None = None
    kind: str | None = None


class _Prompt(BaseModel):
    prompt: list[ChatMessage]
    reward_model: _Reward
    extra_info: _Extra | None = None


def prompt_row(task: Task, briefing: Briefing, index: int) -> Row:
    return {
        "data_source": "footwork",
        "agent_name": "tool_agent",  # Or verl plays a single turn, with no tools.
        "prompt": briefing.opening(task),
        "ability": task.skill,
        "reward_model": {"style": "rule", "ground_truth": {"target": answers_of(task)}},
        "extra_info": {
            "index": index,
            "split": task.split,
            "question": task.instruction,
            "kind": task.kind,
        },
    }


def to_example(row: Row) -> Example:
    """A row that is marked as held out stays held out."""
    read = _Prompt.model_validate(row)
    extra, truth = read.extra_info or _Extra(), read.reward_model.ground_truth
    answers = truth.target if isinstance(truth, _Targets) else truth
    task = imported_task(
        extra.question or split_question(read.prompt)[0],
        [answers] if isinstance(answers, str) else answers,
        extra.kind or "",
        _SPLITS.get((extra.split or "").lower(), "train"),
    )
    if task.check is None:
        raise BadRowError("bad_question", "the ground truth is empty")
    return Example("verl", task)


def write_rows(rows: Iterable[Row], path: Path) -> None:
    """There must be a row, for the schema."""
    arrow, remaining = _pyarrow(), iter(rows)
    table = arrow.Table.from_pylist(list(islice(remaining, _ROWS_IN_A_GROUP)))
    with arrow.parquet.ParquetWriter(path, table.schema) as writer:
        while len(table):
            writer.write_table(table)
            table = arrow.Table.from_pylist(list(islice(remaining, _ROWS_IN_A_GROUP)), table.schema)


def read_rows(path: Path) -> Iterator[Row]:
    arrow = _pyarrow()
    try:
        with arrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(_ROWS_IN_A_GROUP):
                yield from batch.to_pylist()
    except arrow.ArrowException, OSError, UnicodeDecodeError:
        raise TaskFileError(f"{path} is not a whole Parquet file; write it again.") from None


def _pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise SettingsError("Parquet needs pyarrow; run `pip install pyarrow`.") from None
    return pyarrow
