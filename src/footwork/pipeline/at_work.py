"""A student ready for work, in this process or at an endpoint, which tells each step it takes."""

import random
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from footwork.core.briefs import describe_action
from footwork.core.errors import ModelError, OutageError
from footwork.core.protocols import History, Policy
from footwork.core.records import Skill, Step
from footwork.models.chat import ChatPolicy
from footwork.models.policy import LocalPolicy
from footwork.pipeline.student import find_student, is_student
from footwork.pipeline.teaching import served
from footwork.store.workspace import Workspace

_STAGE = "serving"


class Worker:
    """With `url`, a `model` that is no student's folder is the name of the workspace's there."""

    def __init__(
        self, workspace: Workspace, skill: Skill, model: str | None, url: str | None
    ) -> None:
        own = None if url and not is_student(model) else model
        self.student = student = find_student(workspace, own, skill)
        self.name = Path(model or student.model).name
        agent = student.manifest.agent
        self._remote = url and served(workspace, model or student.model, url, agent.temperature)
        self._local = None
        if not url:
            self._local = LocalPolicy.load(
                student.model, agent, student.prompts, name="model", blobs=workspace.blobs
            )

    @asynccontextmanager
    async def policy(self, on_step: Callable[[str], None]) -> AsyncIterator[Policy]:
        if self._local:
            yield _Narrated(self._local, on_step)
            return
        assert self._remote
        async with self._remote.open() as teacher:
            remote = ChatPolicy(
                teacher.solver,
                self.student.prompts,
                stage=_STAGE,
                window=self.student.manifest.agent.window,
                attempt=random.getrandbits(31),  # Other weights may be there since the last reply.
            )
            yield _Narrated(remote, on_step)


def describe_step(step: Step) -> str:
    call = step.turn.call
    if call is None:
        return f"answer: {step.turn.answer}"
    element = step.observation.element(call.arguments.get("id"))
    target = element.ref if element else step.target
    return describe_action(call.name, target, call.arguments)


@dataclass(frozen=True)
class _Narrated:
    policy: Policy
    on_step: Callable[[str], None]
    name: str = "model"

    async def act(self, history: History) -> Step:
        try:
            step = await self.policy.act(history)
        except OutageError as error:  # The user is waiting, so it is no episode to try again.
            raise ModelError(str(error)) from None
        if step.turn.call:
            self.on_step(describe_step(step))
        return step
