"""The model under training at play, with the weights that it has at that moment."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from uuid import uuid4

import torch
from anyio.from_thread import BlockingPortal, start_blocking_portal

from footwork.core.errors import SettingsError
from footwork.core.records import Task
from footwork.models.policy import RecordingPolicy, engine_for
from footwork.models.sampling import Generator
from footwork.models.vllm import VllmServer
from footwork.rollout.groups import Group, GroupSampler, World
from footwork.train.job import Job, Training

OpenWorld = Callable[[], AbstractAsyncContextManager[World]]


@dataclass(frozen=True)
class Player:
    """The world stays open in a thread of its own, while this one trains."""

    job: Job
    training: Training
    players: int  # Of the team's first processes.
    portal: BlockingPortal
    world: World | None  # None in the others.
    server: VllmServer | None

    def play(
        self, tasks: Sequence[Task], *, size: int, wanted: int, temperature: float, seed: str
    ) -> list[Group]:
        """As `GroupSampler.sample`. Every process gets the groups of all."""
        team, model = self.training.team, self.training.learner.model
        if self.server:
            self._send_weights(self.server)
        groups: list[Group] = []
        if self.world:
            was_training = model.training
            model.eval()
            sampler = self._sampler(self.world, temperature, seed)
            own = tasks[team.rank :: self.players]
            share = len(range(team.rank, wanted, self.players))
            groups = self.portal.call(sampler.sample, own, size, share)
            model.train(was_training)
        order = {task.id: number for number, task in enumerate(tasks)}
        everyone = [group for part in team.gather(groups) for group in part]
        return sorted(everyone, key=lambda group: order[group.task.id])

    def _sampler(self, world: World, temperature: float, seed: str) -> GroupSampler:
        """With a new engine, since the keys and values of the last are those of other weights."""
        renderer, model = self.training.renderer, self.training.learner.model
        agent = self.job.agent.model_copy(update={"temperature": temperature})
        torch.cuda.empty_cache()
        engine: Generator = self.server or engine_for(model, renderer, max_batch=world.at_once)
        return GroupSampler(
            world,
            lambda task, n: RecordingPolicy(engine, renderer, agent, seed=f"{seed} {task.id} {n}"),
            agent.max_steps,
        )

    def _send_weights(self, server: VllmServer) -> None:
        student = self.training.learner.gathered()
        if self.training.team.leads:
            folder = self.job.output.with_name(f"{self.job.output.name}.served")
            (student.adapted or student.model).save_pretrained(folder)
            if student.adapted:
                self.portal.call(server.load_adapter, folder, f"footwork-{uuid4().hex}")
            else:
                self.portal.call(server.load_weights, folder)


@contextmanager
def playing(
    job: Job, training: Training, open_world: OpenWorld, server_url: str | None, *, alone: bool
) -> Iterator[Player]:
    """The leader plays for the whole team if it must play `alone`, or if a server samples."""
    team = training.team
    if team.shards and not server_url:
        raise SettingsError("A sharded model cannot sample; set rl.server, or train without FSDP.")
    if server_url and training.renderer.vision:
        raise SettingsError("rl.server is not sent screenshots; unset it for a vision student.")
    players = 1 if server_url or alone else team.size
    with start_blocking_portal() as portal, ExitStack() as stack:
        world = server = None
        if torch.cuda.is_available():  # Each thread has a current GPU of its own.
            portal.call(torch.cuda.set_device, torch.cuda.current_device())
        if server_url:
            served = job.output.with_name(f"{job.output.name}.served")
            stack.callback(shutil.rmtree, served, ignore_errors=True)
            remote = VllmServer(server_url, training.renderer.stop_ids)
            server = stack.enter_context(portal.wrap_async_context_manager(remote))
        if team.rank < players:
            world = stack.enter_context(portal.wrap_async_context_manager(open_world()))
        yield Player(job, training, players, portal, world, server)
