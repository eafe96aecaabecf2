"""Searching and reading on a cluster's nodes, each of which is sent a copy of the index."""

import os
import sqlite3
import tempfile
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path

from footwork.cluster.nodes import Cluster
from footwork.cluster.service import Service, Worker
from footwork.core.records import Hit, Page
from footwork.core.settings.research import ToolSettings
from footwork.envs.research.ranking import load_scorer
from footwork.envs.research.reader import Reading, read
from footwork.envs.research.search import SiteSearch
from footwork.store.database import copy_pages
from footwork.store.workspace import DATABASE_FILE
from footwork.web.index import Index

_CHUNK = 1 << 24
_PLACES = 2  # One call is worked on while the next travels.


@dataclass(frozen=True)
class RemoteTools:
    service: Service
    at_once: int

    async def search(
        self, query: str, *, limit: int, year: int | None = None, without: Collection[str] = ()
    ) -> list[Hit]:
        hits: list[Hit] = await self.service.call("search", query, limit, year, without)
        return hits

    async def read(self, page: Page, goal: str) -> Reading:
        reading: Reading = await self.service.call("read", page, goal)
        return reading


@asynccontextmanager
async def open_remote_tools(
    cluster: Cluster, workspace: Path, settings: ToolSettings
) -> AsyncIterator[RemoteTools]:
    """A node's copy is unlinked once its workers have it open, so a later kill leaves none."""
    with ExitStack() as stack:
        copy = workspace / ".pages-for-nodes.db"
        stack.callback(copy.unlink, missing_ok=True)
        copy_pages(workspace / DATABASE_FILE, copy)

        async def send(workers: Sequence[Worker]) -> None:
            with copy.open("rb") as file:
                while chunk := file.read(_CHUNK):
                    path = await workers[0].call("receive", chunk)
            for worker in workers:
                await worker.call("open", path)
            await workers[0].call("delete_copy")

        service = Service(cluster, _on_a_node, settings, places=_PLACES, cpus=1, prepare=send)
        async with service:
            yield RemoteTools(service, _PLACES * len(service.living))


class _Tools:
    def __init__(self, settings: ToolSettings, resources: ExitStack) -> None:
        self._settings = settings
        self._resources = resources
        self._scorer = load_scorer(settings.reranker)
        self._copy = resources.enter_context(tempfile.NamedTemporaryFile())  # noqa: SIM115

    async def receive(self, chunk: bytes) -> str:
        self._copy.write(chunk)
        self._copy.flush()
        return self._copy.name

    async def open(self, path: str) -> None:
        database = sqlite3.connect(f"{Path(path).as_uri()}?immutable=1", uri=True)
        self._resources.enter_context(closing(database))
        self._search = SiteSearch(Index(database), self._scorer, self._settings)

    async def delete_copy(self) -> None:
        self._copy.close()

    async def search(
        self, query: str, limit: int, year: int | None, without: Collection[str]
    ) -> list[Hit]:
        return await self._search.search(query, limit=limit, year=year, without=without)

    async def read(self, page: Page, goal: str) -> Reading:
        return read(page, goal, self._scorer, self._settings.visit_tokens)


@asynccontextmanager
async def _on_a_node(settings: ToolSettings) -> AsyncIterator[_Tools]:
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Each of many workers would take memory on the GPU.
    with ExitStack() as resources:
        yield _Tools(settings, resources)
