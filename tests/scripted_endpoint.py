"""An OpenAI-compatible server on loopback that does what a test tells it to.

    with ScriptedEndpoint([fail(429, retry_after=1), "Hello"]) as endpoint:
        ...  # use endpoint.url, then look at endpoint.requests

A script is a list, played in order with its last item repeated, or a function of the `Request`.
An item is a `Response`, a string to say, or a dict to say as JSON. The server has its own thread.
"""

import asyncio
import itertools
import json
import threading
import time
from dataclasses import dataclass, field, replace

from aiohttp import web

_NUMBERS = itertools.count()


@dataclass
class Request:
    """One request as it arrived. `status` is set when it has been answered."""

    body: dict
    headers: dict
    at: float
    status: int | None = None

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def text(self):
        """The text of all the messages."""
        contents = [message.get("content") or "" for message in self.messages]
        return "\n".join(
            text if isinstance(text, str) else "\n".join(part.get("text", "") for part in text)
            for text in contents
        )


@dataclass(frozen=True)
class Response:
    """A body of text is sent as it is, and one of None drops the connection."""

    body: dict | str | None
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0.0

    def after(self, seconds):
        return replace(self, delay=seconds)


HANG_UP = Response(None)


def say(content, *, calls=(), finish="stop", usage=(100, 20), **fields):
    """`calls` are (name, arguments) pairs; `fields`, such as reasoning, join the message."""
    message = {"role": "assistant", "content": content, **fields}
    if calls:
        message["tool_calls"] = [
            {
                "id": f"call_{number}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for number, (name, given) in enumerate(calls)
        ]
    body = {"choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    if usage:
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        body["usage"] = dict(zip(names, (*usage, sum(usage)), strict=False))
    return Response(body)


def fail(status, message="Something went wrong.", *, retry_after=None, **fields):
    """An error in OpenAI's shape. `fields`, such as code, join the error."""
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response({"error": {"message": message, **fields}}, status, headers)


class ScriptedEndpoint:
    """Each reply takes `delay` seconds. Requests beyond `allowance` at once get `when_full`, and
    those without `key`, if there is one, a 401 that quotes what they sent."""

    def __init__(
        self, script=("OK",), *, delay=0.0, allowance=None, when_full=None, key=None, port=0
    ):
        self.script = script
        self.delay = delay
        self.allowance = allowance
        self.when_full = when_full or fail(429, "Too many requests at once.")
        self.key = key
        self.port = port
        self.requests = []
        self.active = 0
        self.most_active = 0
        self._played = 0

    @property
    def answered(self):
        """The requests that were given a 200."""
        return [request for request in self.requests if request.status == 200]

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=1 << 26)
        app.router.add_post("/{number}/v1/chat/completions", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=1024).start()
        # Ports are reused, and replies are cached by address: the number tells endpoints apart.
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/{next(_NUMBERS)}/v1"

    async def _handle(self, incoming):
        headers = {name.lower(): value for name, value in incoming.headers.items()}
        request = Request(await incoming.json(), headers, time.monotonic())
        self.requests.append(request)
        given = headers.get("authorization", "").removeprefix("Bearer ")
        if self.key is not None and given != self.key:
            response = fail(401, f"Incorrect API key provided: {given}.", code="invalid_api_key")
        elif self.allowance is not None and self.active >= self.allowance:
            response = self.when_full
        else:
            response = await self._play(request)
        if response.body is None:
            incoming.transport.abort()
            return web.Response()
        request.status = response.status
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        return web.json_response(text=text, status=response.status, headers=response.headers)

    async def _play(self, request):
        if callable(self.script):
            item = self.script(request)
        else:
            item = self.script[min(self._played, len(self.script) - 1)]
            self._played += 1
        if not isinstance(item, Response):
            item = say(item if isinstance(item, str) else json.dumps(item))
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        try:
            await asyncio.sleep(self.delay + item.delay)
        finally:
            self.active -= 1
        return item
