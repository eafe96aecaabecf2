"""A model behind an OpenAI-compatible endpoint: what is done about each fault."""

import asyncio
import random
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn, Protocol

from footwork.core.errors import FootworkError, OutageError
from footwork.core.settings.teacher import TeacherSettings
from footwork.models.chat.cache import Call, Request
from footwork.models.chat.errors import BadReplyError, EndpointError, PromptTooLongError
from footwork.models.chat.faults import RequestFailure
from footwork.models.chat.ledger import Completion, Ledger
from footwork.models.chat.targets import Server
from footwork.models.chat.throttle import Throttle
from footwork.models.chat.wire import Response, most_tokens, request_body

FIRST_WAIT = 0.5
_LONGEST_WAIT = 60.0
_LONGEST_RETRY_AFTER = 900.0
_FEWEST_OUTPUT_TOKENS = 256
# The run stops after this many calls in a row have failed for good. If the model has replied
# before, they must also have been failing for this long.
_FAILED_CALLS = 8
_PATIENCE_SECONDS = 600.0
_TURNED_AWAY = ("rate_limited", "overloaded")


class Sender(Protocol):
    @property
    def server(self) -> Server: ...

    async def post(self, body: Mapping[str, Any]) -> Response: ...


class EndpointBackend:
    """Sends at most `most` requests at once."""

    def __init__(
        self, name: str, connection: Sender, ledger: Ledger, settings: TeacherSettings, most: int
    ) -> None:
        self.name = name
        self.identity = f"{connection.server.base_url} {name}"
        self._url = connection.server.base_url
        self._connection = connection
        self._ledger = ledger
        self._settings = settings
        self._throttle = Throttle(most)
        self._unsupported: set[object] = set()
        self._replies = 0
        self._failed_at: list[float] = []
        self._stopped = ""

    async def complete(self, call: Call) -> Completion:
        request, retries, replies = call.request, 0.0, self._replies
        while True:
            try:
                return await self._send(call, request, retries)
            except _Rephrased as rephrased:
                request = rephrased.request
            except RequestFailure as failure:
                self._raise_if_final(call, failure)
                # Being turned away while others are served is a queue more than a fault.
                queueing = failure.fault in _TURNED_AWAY and self._replies > replies
                wait, replies = _wait(failure, retries), self._replies
                retries += 0.125 if queueing else 1
                if retries > self._settings.retries:
                    message = f"{self._url} keeps failing ({_brief(failure)}); try again later."
                    self._give_up(OutageError(message), failure)
                await asyncio.sleep(wait if call.waiters > 0 else 0)
            if call.waiters <= 0:
                raise asyncio.CancelledError

    async def _send(self, call: Call, request: Request, retries: float) -> Completion:
        async with self._throttle.slot():
            body = request_body(self.name, request, self._unsupported)
            price, bound = self._settings.prices.get(self.name), most_tokens(body, request)
            async with self._ledger.charge(call.stage, self.name, price, bound) as charge:
                if self._stopped:
                    charge.waive()
                    raise EndpointError(self._stopped)
                sent_at, call.billable = time.monotonic(), True
                try:
                    response = await self._connection.post(body)
                except RequestFailure as failure:
                    if not failure.billed:
                        charge.waive()
                    if failure.fault in _TURNED_AWAY:
                        self._throttle.turned_away(_wait(failure, retries))
                    elif failure.fault == "timeout":
                        self._throttle.too_slow(sent_at)
                    if rephrased := self._rephrase(request, body, failure):
                        raise _Rephrased(rephrased) from None
                    raise
                finally:
                    call.billable = False
                self._note_reply(sent_at)
                return charge.settle(call.key, response.completion(), response.tokens())

    def _note_reply(self, sent_at: float) -> None:
        self._replies += 1
        self._failed_at.clear()
        if time.monotonic() - sent_at < self._settings.timeout / 2:
            self._throttle.replied()
        else:
            self._throttle.too_slow(sent_at)

    def _rephrase(
        self, request: Request, body: Mapping[str, Any], failure: RequestFailure
    ) -> Request | None:
        """The request to send next, if the server only objects to how this one was put."""
        if failure.blames_output_length() and request.max_tokens >= 2 * _FEWEST_OUTPUT_TOKENS:
            return replace(request, max_tokens=request.max_tokens // 2)
        for parameter in ("max_tokens", "temperature", "response_format"):
            if parameter in body and failure.blames(parameter):
                one_schema = "invalid schema" in failure.detail.lower()
                only = request.schema if parameter == "response_format" and one_schema else None
                self._unsupported.add(only or parameter)
                return request
        if "tools" in body and failure.blames("tools"):
            failure.fault = "unsupported"
        return None

    def _raise_if_final(self, call: Call, failure: RequestFailure) -> None:
        """Count a failure, and return only if sending the request again might help."""
        fault, why = failure.fault, _brief(failure)
        once = call.key if fault in ("overflow", "refused", "rejected") else None
        self._ledger.count(call.stage, self.name, fault, once)
        match fault:
            case "unauthorized":
                variable = self._connection.server.key_variable
                remedy = f"set {variable} to a key" if variable else "set api_key_env for a key"
                self._stop(f"{self._url} denied access ({why}); {remedy} that may use {self.name}.")
            case "out_of_quota":
                self._stop(f"The account at {self._url} is out of credit ({why}); top it up.")
            case "not_found":
                self._stop(
                    f"{self._url} does not serve {self.name} ({why}); check the model's name, and "
                    "the base URL, which usually ends in /v1."
                )
            case "unsupported":
                self._stop(
                    f'{self.name} takes no tools ({why}); set teacher.tool_calls = "tagged".'
                )
            case "unreachable" if not self._replies:
                self._stop(f"Cannot reach {self._url} ({why}); start it, or check the base URL.")
            case "overflow":
                raise PromptTooLongError(self.name) from None
            case "refused":
                raise BadReplyError(f"{self._url} refused a prompt ({why}).", fault) from None
            case "rejected":
                error = BadReplyError(f"{self._url} rejected a request ({why}).", fault)
                self._give_up(error, failure)
        if (wait := failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
            self._stop(f"{self._url} asks for a wait of {wait / 60:.0f} minutes; run again then.")

    def _give_up(self, error: FootworkError, failure: RequestFailure) -> NoReturn:
        """Fail one call, or the run if no call is getting through."""
        self._failed_at.append(time.monotonic())
        lasting = self._failed_at[-1] - self._failed_at[0] >= _PATIENCE_SECONDS
        if len(self._failed_at) >= _FAILED_CALLS and (lasting or not self._replies):
            self._stop(
                f"Every call to {self._url} is failing ({_brief(failure)}); check the server and "
                "the base URL, then run again."
            )
        raise error from None

    def _stop(self, message: str) -> NoReturn:
        self._stopped = message
        raise EndpointError(message) from None


class _Rephrased(Exception):
    def __init__(self, request: Request) -> None:
        self.request = request


def _wait(failure: RequestFailure, retries: float) -> float:
    backoff = min(_LONGEST_WAIT, FIRST_WAIT * 2.0 ** min(retries, 16)) * random.uniform(1, 1.5)
    asked = failure.retry_after or 0  # Too long a wait stops the run instead.
    return max(backoff, asked if asked <= _LONGEST_RETRY_AFTER else 0)


def _brief(failure: RequestFailure) -> str:
    return failure.detail[:200].rstrip(". ")
