"""A trained student that answers questions."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Self

from footwork.core.defaults import DEFAULT_WORKSPACE
from footwork.core.errors import SettingsError
from footwork.core.loop import run_episode
from footwork.core.records import Record, StopReason, Task, digest
from footwork.core.turns import NOT_FOUND
from footwork.envs.research.environment import ResearchEnvironment
from footwork.envs.research.site import needs_reader
from footwork.envs.research.tools import MAX_ARGUMENT_LENGTH
from footwork.pipeline.at_work import Worker
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.teaching import named_teacher, working_site
from footwork.store.workspace import open_workspace


class Answer(Record):
    """`answer` is None when the agent found none; `stop_reason` says why it stopped."""

    answer: str | None
    sources: list[str]
    stop_reason: StopReason

    def describe(self) -> str:
        if self.answer is None:
            return NOT_FOUND if self.stop_reason == "gave_up" else f"no answer ({self.stop_reason})"
        return "\n".join([self.answer, *(f"Source: {url}" for url in self.sources)])


class Agent:
    """Keeps a model loaded, to answer many questions on a workspace's pages."""

    def __init__(
        self,
        workspace: str | Path = DEFAULT_WORKSPACE,
        *,
        model: str | None = None,
        model_url: str | None = None,
        teacher: str | None = None,
        base_url: str | None = None,
    ) -> None:
        """A teacher is contacted only if the model was trained with its summarising `visit`."""
        with ExitStack() as stack:
            opened = stack.enter_context(open_workspace(workspace))
            self._worker = Worker(opened, "research", model, model_url)
            self.name, tools = self._worker.name, self._worker.student.manifest.tools
            reads = needs_reader(opened, tools)
            teaching = named_teacher(opened, teacher, base_url, None) if reads else None
            self._open_site = partial(working_site, opened, tools, teaching)
            self._resources = stack.pop_all()

    def ask(self, question: str) -> Answer:
        return run_blocking(self.ask_async(question))

    async def ask_async(
        self, question: str, on_step: Callable[[str], None] = lambda _: None
    ) -> Answer:
        """Questions that are awaited together are decoded together."""
        task = Task(id=digest(question), instruction=check_question(question))
        async with self._open_site() as site, self._worker.policy(on_step) as policy:
            steps = self._worker.student.manifest.agent.max_steps
            episode = await run_episode(task, policy, ResearchEnvironment(site), max_steps=steps)
        return Answer(
            answer=episode.outcome.answer,
            sources=list(episode.outcome.sources),
            stop_reason=episode.stop_reason,
        )

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def check_question(question: str) -> str:
    if not 0 < len(question.strip()) <= MAX_ARGUMENT_LENGTH:
        raise SettingsError(f"Ask a question of 1 to {MAX_ARGUMENT_LENGTH} characters.")
    return question.strip()
