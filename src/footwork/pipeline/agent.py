"""Answering questions, by a trained student and by retrieval."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Literal, Self

from footwork.core.defaults import DEFAULT_WORKSPACE
from footwork.core.errors import SettingsError
from footwork.core.loop import run_episode
from footwork.core.records import Record, StopReason, Task, Trajectory, digest
from footwork.core.turns import NOT_FOUND
from footwork.envs.research.answerer import Answerer
from footwork.envs.research.environment import ResearchEnvironment
from footwork.envs.research.site import Site, needs_reader
from footwork.envs.research.tools import MAX_ARGUMENT_LENGTH
from footwork.evaluate.retrieval import overrules, stance_of
from footwork.pipeline.answering import who_answers
from footwork.pipeline.at_work import Worker
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.teaching import named_teacher, working_site
from footwork.store.workspace import open_workspace


class Answer(Record):
    """`answer` is None when none was found; `stop_reason` says why. `quote` is from a source."""

    answer: str | None
    sources: list[str]
    quote: str = ""
    by: Literal["retrieval", "model"]
    stop_reason: StopReason

    def describe(self) -> str:
        if self.answer is None:
            return NOT_FOUND if self.stop_reason == "gave_up" else f"no answer ({self.stop_reason})"
        quoted = [f"> {' '.join(self.quote.split())}"] * (self.quote != self.answer)
        return "\n".join([self.answer, *quoted, *(f"Source: {url}" for url in self.sources)])


class Agent:
    """Keeps models loaded, to answer many questions on a workspace's pages."""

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
            self.name, tools = "retrieval", opened.settings.tools
            by = "model" if model or model_url else who_answers(opened)
            self._worker = self._answerer = None
            if by != "retrieval":
                self._worker = Worker(opened, "research", model, model_url)
                self.name, tools = self._worker.name, self._worker.student.manifest.tools
                reads = needs_reader(opened, tools)
                teaching = named_teacher(opened, teacher, base_url, None) if reads else None
                self._open_site = partial(working_site, opened, tools, teaching)
            if by != "model":
                self._answerer = Answerer(Site(opened, tools), opened.settings.ask)
            self._resources = stack.pop_all()

    def ask(self, question: str) -> Answer:
        return run_blocking(self.ask_async(question))

    async def ask_async(
        self, question: str, on_step: Callable[[str], None] = lambda _: None
    ) -> Answer:
        """Questions that are awaited together are decoded together."""
        question = check_question(question)
        if not self._answerer:
            return _supported(await self._research(question, on_step))
        found = await self._answerer.answer(question)
        if self._worker and (stance := stance_of(found, question)) != "Settled":
            episode = await self._research(question, on_step)
            if overrules(episode, stance, found.answer):
                return _supported(episode)
        return Answer(
            answer=found.answer,
            sources=list(found.sources),
            quote=found.quote,
            by="retrieval",
            stop_reason="answered" if found.answer else "gave_up",
        )

    async def _research(self, question: str, on_step: Callable[[str], None]) -> Trajectory:
        assert self._worker
        task = Task(id=digest(question), instruction=question)
        async with self._open_site() as site, self._worker.policy(on_step) as policy:
            steps = self._worker.student.manifest.agent.max_steps
            return await run_episode(task, policy, ResearchEnvironment(site), max_steps=steps)

    def close(self) -> None:
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _supported(episode: Trajectory) -> Answer:
    """An answer that no page showed is not given."""
    outcome, why = episode.outcome, episode.stop_reason
    if not outcome.quote:
        return Answer(
            answer=None, sources=[], by="model", stop_reason="gave_up" if why == "answered" else why
        )
    return Answer(
        answer=outcome.answer,
        sources=list(outcome.sources),
        quote=outcome.quote,
        by="model",
        stop_reason=why,
    )


def check_question(question: str) -> str:
    if not 0 < len(question.strip()) <= MAX_ARGUMENT_LENGTH:
        raise SettingsError(f"Ask a question of 1 to {MAX_ARGUMENT_LENGTH} characters.")
    return question.strip()
