"""What runs in a worker's process: one open object, whose methods are called by name."""

import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from importlib.metadata import version
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any, NamedTuple

from footwork.core.errors import FootworkError, SettingsError

type Opening = Callable[..., AbstractAsyncContextManager[object]]

RELEASE = version("footwork")


class Answer(NamedTuple):
    """An error travels as a value, since Ray would wrap it in a traceback."""

    value: Any
    error: FootworkError | None
    warnings: list[str]


class Host:
    def __init__(self) -> None:
        self._resources = AsyncExitStack()
        self._guest: object = None
        self._warnings: SimpleQueue[logging.LogRecord] = SimpleQueue()
        logging.getLogger("footwork").addHandler(QueueHandler(self._warnings))

    async def start(self, release: str, opening: Opening, arguments: tuple[object, ...]) -> Answer:
        try:
            if release != RELEASE:
                raise SettingsError(f"A node has Footwork {RELEASE}; install {release} on it.")
            self._guest = await self._resources.enter_async_context(opening(*arguments))
        except FootworkError as error:
            return self._answer(None, error)
        return self._answer(None)

    async def call(self, method: str, arguments: tuple[object, ...]) -> Answer:
        try:
            return self._answer(await getattr(self._guest, method)(*arguments))
        except FootworkError as error:
            return self._answer(None, error)

    async def stop(self) -> Answer:
        await self._resources.aclose()
        return self._answer(None)

    def _answer(self, value: object, error: FootworkError | None = None) -> Answer:
        warnings = [self._warnings.get().getMessage() for _ in range(self._warnings.qsize())]
        return Answer(value, error, warnings)
