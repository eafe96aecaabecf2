"""Opening a teacher: a model for each role, and the ledger that they share."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from footwork.core.errors import SettingsError
from footwork.core.settings.teacher import TeacherSettings
from footwork.models.chat.cache import Backend, ReplyCache
from footwork.models.chat.ledger import Ledger, check_cap
from footwork.models.chat.model import CachedModel
from footwork.models.chat.protocol import ChatModel
from footwork.models.chat.targets import Target, choose_targets
from footwork.models.hub import prepare_libraries
from footwork.store.replies import Replies

if TYPE_CHECKING:
    from footwork.cluster.nodes import Cluster

_GRACE_SECONDS = 10.0


@dataclass(frozen=True)
class Teacher:
    """`concurrency` is how many items to work on at once; each server is sent what it can take."""

    writer: ChatModel
    solver: ChatModel
    reader: ChatModel
    judge: ChatModel
    ledger: Ledger
    concurrency: int


@asynccontextmanager
async def open_teacher(
    settings: TeacherSettings,
    database: sqlite3.Connection,
    *,
    model: str | None = None,
    base_url: str | None = None,
    max_cost: float | None = None,
    read_blob: Callable[[str], bytes] | None = None,
    ledger: Ledger | None = None,
    cluster: Cluster | None = None,
) -> AsyncIterator[Teacher]:
    """`model` and `base_url` replace those in the settings. `max_cost`, in US dollars, caps all
    that the workspace has ever spent. `read_blob` gives the bytes of an image in a message.
    Teachers that are open together share a `ledger`, so that they share the cap."""
    targets = choose_targets(settings, model, base_url)
    ledger = ledger or Ledger(database, settings.prices, max_cost)
    if max_cost is not None:
        hosted = [target.model for target in targets.values() if target.server]
        _require_prices(max_cost, [*hosted, *ledger.summary().unpriced], settings)
    cache = ReplyCache(Replies(database))
    async with AsyncExitStack() as stack:
        backends = {
            target: await _backend(target, ledger, settings, stack, cluster)
            for target in set(targets.values())
        }
        models: dict[str, ChatModel] = {
            role: CachedModel(
                backends[target],
                cache,
                ledger,
                getattr(settings.temperatures, role),
                settings.max_output_tokens,
                read_blob,
            )
            for role, target in targets.items()
        }
        grace = _GRACE_SECONDS
        try:
            most = max(_places(target, settings, cluster) for target in backends)
            yield Teacher(**models, ledger=ledger, concurrency=most)
        except asyncio.CancelledError, KeyboardInterrupt:
            grace = 0
            raise
        finally:
            await cache.close(grace)


def _require_prices(max_cost: float, models: list[str], settings: TeacherSettings) -> None:
    check_cap(max_cost)
    for model in models:
        if model not in settings.prices:
            raise SettingsError(
                f"--max-cost needs the prices of {model}; under [teacher.prices] in footwork.toml, "
                f'add "{model}" = {{ input = ..., output = ... }} in US dollars per million tokens.'
            )


def _is_on_each_node(target: Target) -> bool:
    """Any other server is shared, so one process sends to it, and its key goes to no node."""
    return target.server is not None and target.server.is_on_this_machine


def _places(target: Target, settings: TeacherSettings, cluster: Cluster | None) -> int:
    servers = len(cluster.nodes()) if cluster and _is_on_each_node(target) else 1
    return settings.max_concurrency * servers


async def _backend(
    target: Target,
    ledger: Ledger,
    settings: TeacherSettings,
    stack: AsyncExitStack,
    cluster: Cluster | None,
) -> Backend:
    """Each kind imports a library that is slow to load, so only when it is needed."""
    if target.server is None:
        prepare_libraries()
        from footwork.models.chat.local import LocalBackend

        return LocalBackend(target.model, ledger)
    from footwork.models.chat.connection import Connection
    from footwork.models.chat.endpoint import EndpointBackend, Sender

    sender: Sender
    if cluster and _is_on_each_node(target):
        from footwork.models.chat.relay import open_relay

        sender = await stack.enter_async_context(open_relay(cluster, target.server, settings))
    else:
        sender = connection = Connection(target.server, settings.timeout)
        stack.push_async_callback(connection.close)
    most = _places(target, settings, cluster)
    return EndpointBackend(target.model, sender, ledger, settings, most)
