"""The user's own search back end and tools. Each call runs in a thread, so it may wait."""

import asyncio
import inspect
from collections.abc import Callable, Collection
from functools import cache
from itertools import islice
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model

from footwork.core.errors import OutageError, SettingsError
from footwork.core.parts import find_part
from footwork.core.records import Hit, Tool, ToolCall
from footwork.core.settings.research import ToolSettings
from footwork.core.tokens import clip
from footwork.envs.research.tools import TOOLS

_RESULT_TOKENS = 1000


class OwnSearch:
    def __init__(self, name: str) -> None:
        self._find = find_part("search back end", name)

    async def search(
        self, query: str, *, limit: int, year: int | None = None, without: Collection[str] = ()
    ) -> list[Hit]:
        def best() -> list[Hit]:
            hits = islice((hit for hit in self._find(query) if hit.url not in without), limit)
            return [
                hit.model_copy(update={"snippet": " ".join(hit.snippet.split())}) for hit in hits
            ]

        return await _in_a_thread(best)


def tools_for(settings: ToolSettings) -> tuple[Tool, ...]:
    if taken := {tool.name for tool in TOOLS} & set(settings.extra):
        raise SettingsError(f"tools.extra has {min(taken)}, which is built in; rename yours.")
    return (*TOOLS, *(_described(find_part("tool", name)) for name in settings.extra))


async def call_own_tool(call: ToolCall) -> str:
    """A `ValueError` is feedback for the agent."""
    function = find_part("tool", call.name)
    arguments = dict(_arguments_of(function).model_validate(call.arguments))
    try:
        return clip(str(await _in_a_thread(lambda: function(**arguments))), _RESULT_TOKENS)
    except ValueError as error:
        return f"Error: {error}"


def code_of(settings: ToolSettings) -> list[str]:
    """The source of the parts in use, so that a stored run is not taken for one with other code."""
    functions = [find_part("tool", name) for name in settings.extra]
    functions += [find_part("search back end", settings.search)] if settings.search else []
    return list(map(inspect.getsource, functions))


async def _in_a_thread[T](work: Callable[[], T]) -> T:
    try:
        return await asyncio.to_thread(work)
    except OSError as error:
        raise OutageError(f"A part of yours failed ({error}); mend what it calls.") from error


def _described(function: Callable[..., Any]) -> Tool:
    return Tool(
        name=function.__name__,
        description=" ".join((function.__doc__ or "").split()),
        parameters=_arguments_of(function).model_json_schema(),
    )


@cache
def _arguments_of(function: Callable[..., Any]) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (
            str if each.annotation is each.empty else each.annotation,
            ... if each.default is each.empty else each.default,
        )
        for name, each in inspect.signature(function).parameters.items()
    }
    return create_model(function.__name__, __config__=ConfigDict(extra="forbid"), **fields)
