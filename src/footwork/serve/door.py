"""Who may reach a server: the checks that the viewer, the chat endpoint and MCP share."""

import asyncio
import hmac
import os
import socket
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlsplit

import uvicorn
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from footwork.core.errors import SettingsError
from footwork.web.guard import is_loopback

TOKEN_VARIABLE = "FOOTWORK_TOKEN"
MOST_BYTES = 1 << 20  # Of a request's body.
_SHORTEST_TOKEN = 16
_COOKIE = "footwork_token"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Door:
    """A bound socket. Without a token, it answers only to the names of this machine's loopback."""

    listener: socket.socket
    token: str

    @classmethod
    def open(cls, host: str, port: int) -> Door:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        token = os.environ.get(TOKEN_VARIABLE, "")
        is_private = host in _LOOPBACK_NAMES or (
            host.startswith("127.") and is_loopback(f"//{host}")
        )
        if (token or not is_private) and len(token) < _SHORTEST_TOKEN:
            raise SettingsError(
                f"Serving on {host} needs a token; set {TOKEN_VARIABLE} to {_SHORTEST_TOKEN} or "
                "more random characters."
            )
        try:
            return cls(socket.create_server((host, port), family=family), token)
        except (OSError, OverflowError) as error:
            raise SettingsError(f"Cannot listen there ({error}); give another --port.") from None

    @property
    def url(self) -> str:
        host, port = self.listener.getsockname()[:2]
        return f"http://{f'[{host}]' if ':' in host else host}:{port}"

    async def serve(self, app: ASGIApp, on_ready: Callable[[str], None]) -> None:
        """Until Ctrl-C or cancellation."""

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            if scope["type"] == "lifespan":
                await app(scope, receive, send)
            elif refusal := self._refusal(HTTPConnection(scope)):
                await refusal(scope, receive, send)
            elif again := await _within_the_limit(receive):
                await app(scope, again, send)
            else:
                await refuse(413, f"Send at most {MOST_BYTES} bytes.")(scope, receive, send)

        config = uvicorn.Config(
            guarded,
            log_level="warning",
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=2,
        )
        server = uvicorn.Server(config)
        on_ready(self.url)
        with self.listener:
            serving = asyncio.create_task(server.serve([self.listener]))
            try:
                await asyncio.shield(serving)  # Cancelled, it would leave its socket in the loop.
            finally:
                server.should_exit = True
                await serving

    def _refusal(self, request: HTTPConnection) -> Response | None:
        headers = request.headers
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            name, foreign = (
                urlsplit(f"//{host}").hostname,
                origin and urlsplit(origin).netloc != host,
            )
        except ValueError:
            return refuse(400, "The Host or Origin header cannot be read.")
        # A page on another site can point its own name at this address, but it has no token.
        if not self.token and name not in (*_LOOPBACK_NAMES, self.listener.getsockname()[0]):
            return refuse(421, f"This server answers only at {self.url}.")
        is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
            headers.get("sec-fetch-dest") != "document"
        )
        if foreign or is_embedded:
            return refuse(403, "Pages of other sites may not call this server.")
        return self._without_token(request) if self.token else None

    def _without_token(self, request: HTTPConnection) -> Response | None:
        """A browser gives it once in the address, and keeps it as a cookie."""
        if self._is_token(request.query_params.get("token", "")):
            onward = RedirectResponse("/", 303)
            onward.set_cookie(_COOKIE, self.token, httponly=True, samesite="lax")
            return onward
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(_COOKIE, "")):
            return None
        return refuse(401, f"Give the value of {TOKEN_VARIABLE} as a bearer token, or as ?token=.")

    def _is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(), self.token.encode())


async def _within_the_limit(receive: Receive) -> Receive | None:
    """Read a body, which may come in chunks, and give it again unless it is too long."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MOST_BYTES:
            return None
        if not message.get("more_body"):
            message = {"type": "http.request", "body": bytes(body)}
            break
    waiting = [message]

    async def again() -> Message:
        return waiting.pop() if waiting else await receive()

    return again


def refuse(status: int, message: str) -> Response:
    return JSONResponse(error_body(status, message), status)


def error_body(status: int, message: str) -> dict[str, object]:
    """In OpenAI's shape."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}
