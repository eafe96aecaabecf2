"""An endpoint on `localhost`, on a cluster: each node sends requests to its own."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from footwork.cluster.nodes import Cluster
from footwork.cluster.service import Service
from footwork.core.errors import OutageError
from footwork.core.settings.teacher import TeacherSettings
from footwork.models.chat.connection import Connection
from footwork.models.chat.faults import RequestFailure
from footwork.models.chat.targets import Server
from footwork.models.chat.wire import Response


@dataclass(frozen=True)
class Relay:
    """Stands in for a `Connection`. A lost node looks like a dropped one."""

    server: Server
    service: Service

    async def post(self, body: Mapping[str, Any]) -> Response:
        while True:
            try:
                async with self.service.worker() as worker:
                    if worker.is_lost:  # While this request waited, so it was not sent.
                        continue
                    result: Response | RequestFailure = await worker.call("post", body)
            except OutageError as error:
                raise RequestFailure("disconnected", str(error), billed=True) from None
            if isinstance(result, Response):
                return result
            if result.fault != "unreachable" or self.service.living in ([], [worker]):
                raise result
            worker.is_lost = True  # Its node serves no model. It would refuse fastest, and get all.


@asynccontextmanager
async def open_relay(
    cluster: Cluster, server: Server, settings: TeacherSettings
) -> AsyncIterator[Relay]:
    places = settings.max_concurrency
    async with Service(cluster, _on_a_node, server, settings.timeout, places=places) as service:
        yield Relay(server, service)


@dataclass(frozen=True)
class _Sender:
    connection: Connection

    async def post(self, body: Mapping[str, Any]) -> Response | RequestFailure:
        try:
            return await self.connection.post(body)
        except RequestFailure as failure:
            return failure


@asynccontextmanager
async def _on_a_node(server: Server, timeout: float) -> AsyncIterator[_Sender]:
    connection = Connection(server, timeout)
    try:
        yield _Sender(connection)
    finally:
        await connection.close()
