"""The policies that can be tested: local models, endpoints and the controls."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from footwork.core.protocols import History, Policy
from footwork.core.records import Step, Task, Trajectory
from footwork.envs.research.answerer import Answerer
from footwork.envs.research.site import Site
from footwork.evaluate.retrieval import RetrievalPolicy
from footwork.models.chat import ChatModel, ChatPolicy, Ledger
from footwork.models.hub import weight_stamps
from footwork.models.loading import sees_images
from footwork.models.policy import LocalPolicy
from footwork.pipeline.student import Student
from footwork.pipeline.teaching import Teaching
from footwork.store.workspace import Workspace

type Style = Literal["student", "general", "webarena"]

STAGE = "evaluation"
_EPISODES_AT_ONCE = 32


class Player(NamedTuple):
    policy_for: Callable[[Task], Policy]
    at_once: int


@dataclass(frozen=True)
class Candidate:
    """Holding one loads and contacts nothing. `identity` is all that shapes its turns."""

    label: str
    identity: object
    # From the attempt's number, and the ledger of any teacher that is open.
    open: Callable[[int, Ledger | None], AbstractAsyncContextManager[Player]]
    sees: bool = False
    folder: str = ""  # Of a local model.


def label_of(model: str) -> str:
    return Path(model).name or model


def local_model(
    workspace: Workspace, student: Student, model: str, examples: Sequence[Trajectory] = ()
) -> Candidate:
    """`model` with the student's prompt and limits. It is loaded only if a task is left to do."""
    agent, prompts, seed = student.manifest.agent, student.prompts, workspace.settings.seed

    @asynccontextmanager
    async def play(attempt: int, _: Ledger | None) -> AsyncIterator[Player]:
        @cache
        def load() -> Policy:
            return LocalPolicy.load(
                model,
                agent,
                prompts,
                name="model",
                examples=examples,
                seed=seed + attempt,
                blobs=workspace.blobs,
            )

        yield Player(lambda _: load(), _EPISODES_AT_ONCE)

    shown = prompts.source(student.system_prompt), [example.id for example in examples]
    identity = weight_stamps(model), agent, shown, seed
    return Candidate(label_of(model), identity, play, sees_images(model), model)


def retrieval(workspace: Workspace, student: Student) -> Candidate:
    settings = workspace.settings.ask.model_copy(update={"by": None})

    @asynccontextmanager
    async def play(*_: object) -> AsyncIterator[Player]:
        answerer = cache(lambda: Answerer(Site(workspace, student.manifest.tools), settings))
        yield Player(lambda task: RetrievalPolicy(answerer(), task.withheld), 1)

    return Candidate(RetrievalPolicy.name, (RetrievalPolicy.name, settings), play)


def chat_model(teaching: Teaching, student: Student, style: Style) -> Candidate:
    """With the student's own prompt, one that explains the tools, or WebArena's grammar."""
    from footwork.evaluate import arena_policy

    workspace, settings, manifest = teaching.workspace, teaching.settings, student.manifest
    prompts = student.prompts if style == "student" else workspace.prompts
    prompt = {
        "student": student.system_prompt,
        "general": f"{manifest.skill}_teacher",
        "webarena": "webarena_agent",
    }[style]

    def policy(model: ChatModel, attempt: int) -> Policy:
        if style == "webarena":
            return arena_policy.ArenaPolicy(model, prompts, stage=STAGE, attempt=attempt)
        if style == "student":
            window = manifest.agent.window
            return ChatPolicy(model, prompts, stage=STAGE, attempt=attempt, window=window)
        return ChatPolicy(
            model,
            prompts,
            stage=STAGE,
            attempt=attempt,
            prompt=prompt,
            cot=settings.cot,
            tool_calls=settings.tool_calls,
        )

    @asynccontextmanager
    async def play(attempt: int, ledger: Ledger | None) -> AsyncIterator[Player]:
        async with teaching.open(ledger=ledger) as teacher:
            one = policy(teacher.solver, attempt)
            yield Player(lambda _: one, teacher.concurrency)

    manner = style, prompts.source(prompt), settings.cot, settings.tool_calls, manifest.agent.window
    sees = sees_images(student.model) if style == "student" else workspace.settings.eval.screenshots
    identity = teaching.identity("solver"), manner
    return Candidate(label_of(teaching.model), identity, play, sees and style != "webarena")


@dataclass(frozen=True)
class Briefed:
    """A policy that is given another instruction, or none of the screenshots that are recorded."""

    policy: Policy
    instruction: str
    sees: bool

    @property
    def name(self) -> str:
        return self.policy.name

    async def act(self, history: History) -> Step:
        seen = history.observation
        shown = seen if self.sees else seen.model_copy(update={"image": None})
        briefed = replace(history, instruction=self.instruction, observation=shown)
        return (await self.policy.act(briefed)).model_copy(update={"observation": seen})
