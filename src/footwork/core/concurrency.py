"""Several workers at once, and trying again."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any

from footwork.core.errors import OutageError

OUTAGE_ATTEMPTS = 3
OUTAGES_IN_A_ROW = 16  # Items that are left for the next run, before this one ends.


async def together(count: int, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Run copies of a worker. The first error stops them all, and is raised as it is."""
    workers = [asyncio.create_task(work()) for _ in range(count)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)


async def despite_outages[T](work: Callable[[], Awaitable[T]]) -> T:
    """Work that can start over, since a new browser or another node may take it up."""
    for _ in range(OUTAGE_ATTEMPTS - 1):
        with suppress(OutageError):
            return await work()
    return await work()
