"""A workspace's student of either skill, for a server: text in, and a reply with sources out."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from footwork.core.errors import FootworkError, SettingsError
from footwork.core.records import Skill
from footwork.pipeline.agent import Agent, Answer
from footwork.pipeline.state import read_state
from footwork.pipeline.student import find_student, is_student
from footwork.store.workspace import open_workspace

if TYPE_CHECKING:
    from footwork.pipeline.operate.doing import Done

type OnStep = Callable[[str], None]
type Reply = Answer | Done

MOST_WAITING = 256
_AT_ONCE = 32


class BusyError(FootworkError):
    """Too many requests are waiting."""


@dataclass
class Assistant:
    name: str
    skill: Skill
    writes: bool
    work: Callable[[str, OnStep], Awaitable[Reply]]
    _waiting: int = 0
    _places: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_AT_ONCE))

    async def reply(self, text: str, on_step: OnStep = lambda _: None) -> Reply:
        if self._waiting >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} requests are waiting; try again shortly.")
        self._waiting += 1
        try:
            async with self._places:
                return await self.work(text, on_step)
        finally:
            self._waiting -= 1


@asynccontextmanager
async def open_assistant(
    workspace: str | Path, *, model: str | None, model_url: str | None, allow_writes: bool
) -> AsyncIterator[Assistant]:

    with open_workspace(workspace) as opened:
        skill: Skill = "research"  # Which retrieval does with no student.
        if model or model_url or read_state(opened).student or not len(opened.pages):
            own = model if is_student(model) or not model_url else None
            skill = find_student(opened, own).manifest.skill
        if skill == "operate":
            from footwork.pipeline.operate.doing import Operator

            operator = Operator(opened, model=model, model_url=model_url, allow_writes=allow_writes)
            async with operator.browser:
                yield Assistant(operator.name, skill, allow_writes, operator.do)
            return
    if allow_writes:
        raise SettingsError("Research only reads; leave out --allow-writes.")
    with Agent(workspace, model=model, model_url=model_url) as agent:
        yield Assistant(agent.name, skill, False, agent.ask_async)
