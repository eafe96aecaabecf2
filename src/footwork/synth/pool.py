"""Working through many items with a teacher, until they are done or its money is."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence

from footwork.core.concurrency import OUTAGES_IN_A_ROW
from footwork.core.errors import OutageError
from footwork.core.progress import progress
from footwork.models.chat import CostCapError, Teacher
from footwork.models.chat.asking import NoVerdictError

_FIRST_BATCH = 4


class Pool[Item]:
    """An item that meets an outage is left for the next run. Many in a row end this one."""

    def __init__(self, teacher: Teacher, do: Callable[[Item], Awaitable[None]]) -> None:
        self.capped = False
        self.left = 0  # Items that met an outage.
        self._teacher = teacher
        self._do = do
        self._outages = 0

    async def run(self, items: Sequence[Item], label: str) -> None:
        async def work(waiting: Iterator[Item]) -> None:
            for item in waiting:
                if self.capped:
                    return
                await self._attempt(item)
                bar.update()
                await asyncio.sleep(0)  # Cached work never waits, and would shut out Ctrl-C.

        if not items or self.capped:
            return
        with progress(label, unit="tasks", total=len(items)) as bar:
            for batch in self._batches(items):
                waiting = iter(batch)
                try:
                    async with asyncio.TaskGroup() as group:
                        for _ in range(min(self._teacher.concurrency, len(batch))):
                            group.create_task(work(waiting))
                except ExceptionGroup as errors:  # The first is the cause, and is shown in a line.
                    raise errors.exceptions[0] from None

    async def _attempt(self, item: Item) -> None:
        try:
            await self._do(item)
            self._outages = 0
        except CostCapError:
            self.capped = True
        except NoVerdictError:
            pass  # It is cached, so counting it would end every later run too.
        except OutageError:
            self.left += 1
            self._outages += 1
            if self._outages >= OUTAGES_IN_A_ROW:
                raise

    def _batches(self, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """Under a cap, start no more than can be finished: half an item is worth nothing."""
        ledger = self._teacher.ledger
        if ledger.max_cost is None:
            yield items
            return
        before, done, size = ledger.summary().total.cost_usd, 0, _FIRST_BATCH
        while done < len(items) and not self.capped:
            yield items[done : done + size]
            done += size
            spent = ledger.summary().total.cost_usd
            each = (spent - before) / done
            size = max(1, int((ledger.max_cost - spent) / each / 2)) if each > 0 else 2 * size
