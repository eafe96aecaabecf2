"""One HTTP request to an OpenAI-compatible server. Nothing else ever sees the key."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

import httpx2
import openai
from pydantic_core import from_json

from footwork.core.errors import SettingsError
from footwork.core.http_times import retry_after
from footwork.models.chat.faults import RequestFailure, classify
from footwork.models.chat.targets import OPENAI_ORIGIN, Server, origin
from footwork.models.chat.wire import Response

_CONNECT_SECONDS = 10
_DETAIL_LENGTH = 2000
_SHORTEST_SECRET = 12  # A shorter key, such as "ollama", may be an honest word in a reply.
_HEADERS = {"host", "accept", "accept-encoding", "content-length", "content-type", "user-agent"}
_BROKEN_OFF = {"error", "abort", "aborted", "insufficient_system_resource"}
_OPENAI_HEADERS = {"openai-organization", "openai-project"}


class Connection:
    def __init__(self, server: Server, timeout: float) -> None:
        self.server = server
        self._timeout = timeout
        is_openai = origin(server.base_url) == OPENAI_ORIGIN
        self._headers = _HEADERS | _OPENAI_HEADERS if is_openai else _HEADERS
        self._client = openai.AsyncOpenAI(
            base_url=server.base_url,
            api_key="unused",  # Without one, the library would take OPENAI_API_KEY.
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=self._http_client(),
        )

    def _http_client(self) -> httpx2.AsyncClient:
        try:
            return httpx2.AsyncClient(
                follow_redirects=False,
                trust_env=not self.server.is_on_this_machine,
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
                event_hooks={"request": [self._set_headers]},
            )
        except ImportError, ValueError, httpx2.InvalidURL:  # The text may hold a password.
            raise SettingsError(
                "A proxy variable such as ALL_PROXY cannot be used; unset it, give an http:// "
                "proxy, or give a socks5:// one and run `pip install socksio`."
            ) from None

    async def _set_headers(self, request: httpx2.Request) -> None:
        """The library adds facts about this machine, and headers from OPENAI_ variables."""
        for name in set(request.headers) - self._headers:
            del request.headers[name]
        if self.server.key:
            request.headers["authorization"] = f"Bearer {self.server.key}"

    async def post(self, body: Mapping[str, Any]) -> Response:
        """Send one request. Every way in which that can go wrong is a `RequestFailure`."""
        try:
            async with asyncio.timeout(self._timeout):
                content = await self._client.post(
                    "/chat/completions", cast_to=bytes, content=json.dumps(body).encode()
                )
        except openai.APIStatusError as error:
            failure = self._failure(error.status_code, error.body)
            failure.retry_after = retry_after(error.response.headers)
        except openai.APIConnectionError as error:
            unsent = httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError
            cause = error.__cause__
            detail = self._quotable(str(cause or "") or type(cause or error).__name__)
            failure = RequestFailure("disconnected", detail, billed=True)
            if isinstance(cause, unsent):
                failure = RequestFailure("unreachable", detail)
        except TimeoutError:
            failure = RequestFailure("timeout", f"no reply in {self._timeout:g} s", billed=True)
        else:
            return self._read(content)
        raise failure  # Out here, it carries no trace of the library's error, which may echo a key.

    def _read(self, content: bytes) -> Response:
        try:
            parsed = from_json(content.decode(errors="replace"))
            if len(self.server.key) >= _SHORTEST_SECRET:
                parsed = json.loads(self._without_key(json.dumps(parsed)))
            if not (error := _error_inside(parsed)):
                return Response.model_validate(parsed)
            code = error.get("code")
            failure = self._failure(code if isinstance(code, int) and code >= 400 else 500, error)
        except ValueError:
            failure = RequestFailure("garbled", "the response is not a chat completion")
        failure.billed = True
        raise failure

    def _failure(self, status: int, error: object) -> RequestFailure:
        fault = classify(status, json.dumps(error)[:_DETAIL_LENGTH])
        if status < 400:
            error = "a redirect, which is never followed"
        elif isinstance(error, dict):
            error = _message(error)
        if fault == "unauthorized":  # Servers quote part of the key here.
            return RequestFailure(fault, f"HTTP {status}")
        detail = self._quotable(f"HTTP {status}: {error or 'no message'}")
        return RequestFailure(fault, detail, billed=fault == "timeout")

    def _quotable(self, text: str) -> str:
        text = self._without_key(text)[:_DETAIL_LENGTH]
        return " ".join("".join(c if c.isprintable() else " " for c in text).split())

    def _without_key(self, text: str) -> str:
        key = self.server.key
        return text.replace(json.dumps(key)[1:-1], "[key]").replace(key, "[key]") if key else text

    async def close(self) -> None:
        await self._client.close()


def _message(error: dict[str, Any]) -> object:
    match error:
        case {"metadata": {"raw": message}} | {"message": message}:  # OpenRouter relays it raw.
            return message
    return json.dumps(error)


def _error_inside(response: object) -> dict[str, Any] | None:
    """OpenRouter reports a failure during generation inside a response whose status is 200."""
    match response:
        case {"error": dict(error)} | {"choices": [{"error": dict(error)}]}:
            return error
        case {"choices": [{"finish_reason": str(reason)}]} if reason in _BROKEN_OFF:
            return {"message": "generation was aborted"}
    return None
