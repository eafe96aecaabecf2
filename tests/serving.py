"""Running one of Footwork's servers for the length of a test."""

import asyncio
from contextlib import asynccontextmanager, suppress


@asynccontextmanager
async def running(serve, *arguments, **options):
    """Gives its address."""
    ready = asyncio.get_running_loop().create_future()
    options = {"host": "127.0.0.1", "port": 0, "on_ready": ready.set_result} | options
    server = asyncio.create_task(serve(*arguments, **options))
    done, _ = await asyncio.wait([ready, server], return_when=asyncio.FIRST_COMPLETED)
    try:
        yield done.pop().result()
    finally:
        server.cancel()
        with suppress(asyncio.CancelledError):
            await server
