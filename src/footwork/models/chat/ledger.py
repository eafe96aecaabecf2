"""What a teacher has spent, and the cap on it."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from math import inf

from footwork.core.errors import SettingsError
from footwork.core.records import Record, Usage
from footwork.core.settings.teacher import Price
from footwork.models.chat.errors import CostCapError
from footwork.models.chat.protocol import Fault, Reply
from footwork.store.replies import Replies, StageSpending


class Spending(Record):
    """All that teachers have used in a workspace. The cost leaves out `unpriced` models."""

    stages: tuple[StageSpending, ...]
    total: Usage
    unpriced: tuple[str, ...]


def read_spending(database: sqlite3.Connection) -> Spending:
    lines = Replies(database).spending()
    return Spending(
        stages=tuple(lines),
        total=Usage(
            input_tokens=sum(line.input_tokens for line in lines),
            output_tokens=sum(line.output_tokens for line in lines),
            cost_usd=sum(line.cost_usd or 0.0 for line in lines),
        ),
        unpriced=tuple(sorted({line.model for line in lines if line.cost_usd is None})),
    )


class Completion(Record):
    """A reply as it is cached. An unusable one was paid for too, so it is kept with its fault."""

    reply: Reply
    fault: Fault | None = None


@dataclass
class Charge:
    """One request's entry in the ledger. Unless it is settled or waived, it stays at its bound."""

    store: Replies
    row: int
    price: Price | None
    usage: Usage

    def waive(self) -> None:
        """The server did no work."""
        self.store.drop_charge(self.row)
        self.usage = Usage()

    def settle(
        self, key: str, completion: Completion, tokens: tuple[int, int] | None
    ) -> Completion:
        """Cache a reply, and charge the input and output tokens that it took, if they are known."""
        if tokens is not None:
            self.usage = _priced(self.price, *tokens)
        reply = completion.reply.model_copy(update={"usage": self.usage})
        completion = Completion(reply=reply, fault=completion.fault)
        self.store.put(key, completion, self.row, self.usage if tokens else None)
        return completion


class Ledger:
    """Keeps what was spent, plus the most that calls in flight can cost, within the cap."""

    def __init__(
        self, database: sqlite3.Connection, prices: Mapping[str, Price], max_cost: float | None
    ) -> None:
        self.max_cost = max_cost
        self._database = database
        self._store = Replies(database)
        for model, price in prices.items():
            self._store.fill_in_costs(model, price)
        self._spent = self.summary().total.cost_usd
        self._held: dict[object, float] = {}
        self._queue = asyncio.Lock()  # First come, first served: small calls starve no large one.
        self._released = asyncio.Event()
        self._stopped = ""

    def summary(self) -> Spending:
        return read_spending(self._database)

    def count(self, stage: str, model: str, fault: Fault, key: str | None = None) -> None:
        """Count a fault: once only, if it has a key."""
        self._store.add_fault(stage, model, fault, key)

    @asynccontextmanager
    async def charge(
        self, stage: str, model: str, price: Price | None, most_tokens: tuple[int, int]
    ) -> AsyncIterator[Charge]:
        """Book one request at the most input and output tokens that it can take."""
        bound, ticket = _priced(price, *most_tokens), object()
        if self.max_cost is not None and bound.cost_usd:
            await self._wait_for_room(bound.cost_usd, self.max_cost)
            self._held[ticket] = bound.cost_usd
        row = self._store.add_charge(stage, model, bound, priced=price is not None)
        charge = Charge(self._store, row, price, bound)
        try:
            yield charge
        finally:
            self._spent += charge.usage.cost_usd
            if charge.usage.cost_usd > bound.cost_usd:
                self._stopped = (
                    f"{model} billed more tokens than a request allowed, so no cap can be kept; "
                    "use another model or server, or run without --max-cost."
                )
            self._held.pop(ticket, None)
            self._released.set()

    async def _wait_for_room(self, cost: float, cap: float) -> None:
        async with self._queue:
            while self._stopped or self._spent + sum(self._held.values()) + cost > cap:
                if not self._held:
                    self._stopped = self._stopped or (
                        f"${self._spent:.4f} of the ${cap:g} cap is spent and the next call may "
                        f"cost ${cost:.4f}; run again with a higher --max-cost to go on from here."
                    )
                    raise CostCapError(self._stopped)
                self._released.clear()
                await self._released.wait()


def _priced(price: Price | None, input_tokens: int, output_tokens: int) -> Usage:
    cost = (input_tokens * price.input + output_tokens * price.output) / 1e6 if price else 0.0
    return Usage(input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost)


def check_cap(max_cost: float | None) -> None:
    if max_cost is not None and not 0 <= max_cost < inf:
        raise SettingsError(f"--max-cost is {max_cost}; give US dollars, such as 5 or 0.50.")
