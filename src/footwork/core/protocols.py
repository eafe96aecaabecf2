"""The seams at which one part can be swapped for another."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from footwork.core.records import (
    Hit,
    Observation,
    Outcome,
    Skill,
    Step,
    Task,
    Tool,
    ToolCall,
)


@dataclass(frozen=True)
class History:
    """All that a policy may know: never the task's check or evidence."""

    skill: Skill
    instruction: str
    tools: Sequence[Tool]
    steps: Sequence[Step]
    observation: Observation  # What the next turn replies to; empty at the start of research.


class Policy(Protocol):
    """Takes turns. One policy serves many episodes at once."""

    @property
    def name(self) -> str: ...

    async def act(self, history: History) -> Step:
        """The step that replies to `history.observation`."""


class Environment(Protocol):
    """The world of one episode."""

    @property
    def tools(self) -> Sequence[Tool]: ...

    async def reset(self, task: Task) -> Observation: ...

    async def execute(self, call: ToolCall) -> Observation:
        """Run a tool. A bad call is answered with feedback, not with an exception."""

    async def outcome(self, answer: str | None) -> Outcome:
        """Capture what checks need at the end of the episode."""

    async def close(self) -> None:
        """Let go of what `reset` took, however the episode ended."""


class Search(Protocol):
    """Finds pages."""

    async def search(
        self, query: str, *, limit: int, year: int | None = None, without: Collection[str] = ()
    ) -> list[Hit]:
        """The best pages, best first, leaving out the URLs in `without`."""


class Refiner(Protocol):
    """Rewrites a task that conflicts with what the episode has found."""

    async def refine(self, task: Task, steps: Sequence[Step], seen: Observation) -> Task:
        """The task to go on with: the same one where there is no conflict."""
