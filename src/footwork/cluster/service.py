"""The same object, open in workers on every node. Nodes may come and go while it is used."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

import ray
from ray.exceptions import (
    ActorUnschedulableError,
    ObjectLostError,
    OutOfMemoryError,
    RayActorError,
    RayTaskError,
)

from footwork.cluster.host import RELEASE, Answer, Opening
from footwork.cluster.nodes import Cluster, Node
from footwork.core.errors import FootworkError, LostWorkerError, OutageError, SettingsError

_RECRUITING_SECONDS = 30  # Between looks for nodes that lack workers.
_STOPPING_SECONDS = 20
_NO_WORKER = "No worker is left; start a node, and the same command resumes."
_LOSSES = RayActorError, ActorUnschedulableError, ObjectLostError, OutOfMemoryError

_log = logging.getLogger("footwork")


class Worker:
    """One process on a node."""

    def __init__(self, node: Node, host: Any, places: int, warn: Callable[[str], None]) -> None:
        self.node = node
        self.is_lost = False
        self.users = 0  # Those that wait for a place included.
        self.places = asyncio.Semaphore(places)
        self._host = host
        self._warn = warn

    async def start(self, opening: Opening, arguments: tuple[object, ...]) -> None:
        await self._result(self._host.start.remote(RELEASE, opening, arguments))

    async def call(self, method: str, *arguments: object) -> Any:
        """Footwork's errors are raised as they were on the node."""
        if self.is_lost:
            raise self._loss()
        return await self._result(self._host.call.remote(method, arguments))

    async def stop(self) -> None:
        try:
            with suppress(FootworkError, TimeoutError):
                async with asyncio.timeout(0 if self.is_lost else _STOPPING_SECONDS):
                    await self._result(self._host.stop.remote())
        finally:
            self.is_lost = True
            ray.kill(self._host)

    async def _result(self, pending: Any) -> Any:
        try:
            answer: Answer = await pending
        except asyncio.CancelledError:
            ray.cancel(pending)
            raise
        except _LOSSES as error:
            if getattr(error, "actor_init_failed", False):
                raise self._not_installed() from None
            self.is_lost = True
            raise self._loss() from None
        except RayTaskError as error:
            if "ModuleNotFoundError" in str(error):
                raise self._not_installed() from None
            raise
        for warning in answer.warnings:
            self._warn(warning)
        if answer.error:
            raise answer.error
        return answer.value

    def _loss(self) -> LostWorkerError:
        return LostWorkerError(f"A worker on {self.node.name} was lost; the same command resumes.")

    def _not_installed(self) -> SettingsError:
        return SettingsError(
            f"{self.node.name} cannot import Footwork; install it, with the same extras as here, "
            "in the Python that runs `ray start`."
        )


class Service:
    """`opening(*arguments)` is entered in a worker for every `cpus` of a node, or in one a node.

    A worker has `places` for users at once. `prepare` is given a node's workers before any is used.
    """

    def __init__(
        self,
        cluster: Cluster,
        opening: Opening,
        *arguments: object,
        places: int,
        cpus: int | None = None,
        prepare: Callable[[Sequence[Worker]], Awaitable[None]] | None = None,
    ) -> None:
        self._cluster = cluster
        self._opening, self._arguments = opening, arguments
        self._places, self._cpus, self._prepare = places, cpus, prepare
        self._workers: list[Worker] = []
        self._recruiting: asyncio.Task[None] | None = None
        self._next_recruiting = 0.0
        self._warned: set[str] = set()

    async def __aenter__(self) -> Self:
        try:
            await self._recruit()
            if not self.living:
                raise OutageError(_NO_WORKER)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._recruiting:
            self._recruiting.cancel()
            await asyncio.gather(self._recruiting, return_exceptions=True)
        await asyncio.gather(*(worker.stop() for worker in self._workers))

    @property
    def living(self) -> list[Worker]:
        return [worker for worker in self._workers if not worker.is_lost]

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        """A place in the worker that has the fewest users."""
        is_idle = self._recruiting is None or self._recruiting.done()
        if is_idle and (not self.living or time.monotonic() > self._next_recruiting):
            self._recruiting = asyncio.create_task(self._recruit_quietly())
        if self._recruiting and not self.living:
            await asyncio.shield(self._recruiting)
        if not self.living:
            raise OutageError(_NO_WORKER)
        # A dead node's other workers look idle, and would use up an episode's attempts.
        suspect = {worker.node for worker in self._workers if worker.is_lost}
        chosen = min(self.living, key=lambda worker: (worker.node in suspect, worker.users))
        chosen.users += 1
        try:
            async with chosen.places:
                yield chosen
        finally:
            chosen.users -= 1

    async def call(self, method: str, *arguments: object) -> Any:
        """A call that changes nothing, and so can be made again if its worker is lost."""
        for _ in range(len(self._workers)):
            with suppress(LostWorkerError):
                async with self.worker() as worker:
                    return await worker.call(method, *arguments)
        async with self.worker() as worker:
            return await worker.call(method, *arguments)

    async def _recruit_quietly(self) -> None:
        try:
            await self._recruit()
        except FootworkError as error:  # One bad node must not end a run that the others serve.
            self._warn(str(error))

    async def _recruit(self) -> None:
        self._next_recruiting = time.monotonic() + _RECRUITING_SECONDS
        lost = [worker for worker in self._workers if worker.is_lost and not worker.users]
        self._workers = [worker for worker in self._workers if worker not in lost]
        await asyncio.gather(*(worker.stop() for worker in lost))
        nodes = self._cluster.nodes()
        for worker in self._workers:
            worker.is_lost |= worker.node not in nodes
        for failure in await asyncio.gather(*map(self._staff, nodes), return_exceptions=True):
            if failure and not isinstance(failure, LostWorkerError):
                raise failure

    async def _staff(self, node: Node) -> None:
        present = sum(worker.node == node for worker in self.living)
        workers = [
            Worker(node, self._cluster.start_host(node), self._places, self._warn)
            for _ in range(present, node.workers(self._cpus))
        ]
        try:
            await asyncio.gather(*(w.start(self._opening, self._arguments) for w in workers))
            if self._prepare and workers:
                await self._prepare(workers)
        except BaseException:
            await asyncio.gather(*(worker.stop() for worker in workers))
            raise
        self._workers += workers

    def _warn(self, warning: str) -> None:
        if warning not in self._warned:
            self._warned.add(warning)
            _log.warning("%s", warning)
