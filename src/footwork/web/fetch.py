"""HTTP requests, each decided by the guard. Redirects are returned, never followed."""

import asyncio
import os
import socket
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

import aiohttp
from aiohttp.abc import ResolveResult
from yarl import URL

from footwork.core.errors import SiteError
from footwork.core.http_times import retry_after
from footwork.core.settings.web import CrawlSettings
from footwork.web import USER_AGENT
from footwork.web.credentials import Credentials
from footwork.web.guard import Guard
from footwork.web.pace import Pace
from footwork.web.urls import origin_of, resolve

MAX_WAIT_SECONDS = 120

_ACCEPT = "text/html,application/xhtml+xml,text/markdown;q=0.9,*/*;q=0.8"
_REDIRECTS = (301, 302, 303, 307, 308)
_BUSY = (429, 503)
_ATTEMPTS = 3
_ATTEMPTS_WHEN_INVITED = 6  # When the server says when to come back.
_FIRST_BACKOFF_SECONDS = 0.5


@dataclass(frozen=True, slots=True)
class Response:
    """What a server said. With no answer at all, the status is 0 and `problem` says why."""

    status: int
    headers: Mapping[str, str] = field(default_factory=dict)  # With lower-case names.
    media_type: str = ""
    charset: str | None = None
    body: bytes = b""
    truncated: bool = False
    redirect: str | None = None
    problem: str = ""

    @property
    def is_outage(self) -> bool:
        return self.status in (0, 408, 429) or self.status >= 500


class GuardedResolver(aiohttp.ThreadedResolver):
    """Shows the guard the very addresses that will be connected to."""

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        results = await super().resolve(host, port, family)
        self._guard.check_addresses(host, port, [result["host"] for result in results])
        return results


class Fetcher:
    """Sends GET requests politely, and tries again after failures that may pass."""

    def __init__(self, guard: Guard, credentials: Credentials, settings: CrawlSettings) -> None:
        self._guard = guard
        self._credentials = credentials
        self._settings = settings
        self._paces: dict[str, Pace] = {}
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(resolver=GuardedResolver(guard)),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"User-Agent": USER_AGENT, "Accept": _ACCEPT},
            timeout=aiohttp.ClientTimeout(total=settings.timeout, sock_connect=10),
            max_field_size=1 << 16,  # Content-Security-Policy often outgrows the default.
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def pace(self, url: str) -> Pace:
        origin = origin_of(url)
        if origin not in self._paces:
            self._paces[origin] = Pace(origin, self._settings)
        return self._paces[origin]

    async def get(
        self,
        url: str,
        *,
        max_bytes: int,
        headers: Mapping[str, str] | None = None,
        wanted: Callable[[str], object] = lambda media_type: True,
    ) -> Response:
        """Ask for an address. The body is read only if it is a success of a `wanted` type."""
        self._guard.check_host(url)
        pace = self.pace(url)
        attempt = 0
        while True:
            async with pace.turn():
                response = await self._request(url, max_bytes, headers or {}, wanted)
            if not response.is_outage:
                return response
            attempt += 1
            asked = retry_after(response.headers) if response.status in _BUSY else None
            if asked is not None and asked > MAX_WAIT_SECONDS:
                raise SiteError(
                    f"{origin_of(url)} asks to be left alone for {asked / 60:.0f} minutes; "
                    "run the same command then, and it will resume."
                )
            wait = max(asked or 0, _FIRST_BACKOFF_SECONDS * 2 ** (attempt - 1))
            if response.status in _BUSY:
                pace.back_off(wait)
            if attempt >= (_ATTEMPTS if asked is None else _ATTEMPTS_WHEN_INVITED):
                return response
            await asyncio.sleep(wait)

    async def _request(
        self, url: str, max_bytes: int, headers: Mapping[str, str], wanted: Callable[[str], object]
    ) -> Response:
        sent = {**headers, **self._credentials.headers_for(url)}
        try:
            async with self._session.get(
                URL(url, encoded=True), headers=sent, allow_redirects=False
            ) as reply:
                media_type = reply.content_type if "Content-Type" in reply.headers else ""
                body = bytearray()
                if reply.status == 200 and wanted(media_type):
                    while len(body) <= max_bytes and (chunk := await reply.content.readany()):
                        body += chunk
        except (aiohttp.ClientError, TimeoutError, UnicodeError) as error:
            return Response(0, problem=_describe(error))
        self._credentials.receive(url, reply.headers.getall("Set-Cookie", ()))
        received = {name.lower(): value for name, value in reply.headers.items()}
        received["x-robots-tag"] = "\n".join(reply.headers.getall("X-Robots-Tag", ()))
        location = received.get("location") if reply.status in _REDIRECTS else None
        if location is not None:
            location = self._credentials.redact(location.encode(errors="replace")).decode()
        return Response(
            reply.status,
            received,
            media_type,
            reply.charset,
            self._credentials.redact(bytes(body[:max_bytes])),
            truncated=len(body) > max_bytes,
            redirect=None if location is None else resolve(url, location),
            problem=f"HTTP {reply.status}",
        )


def _describe(error: Exception) -> str:
    """A few words of our own: aiohttp's messages can quote the request's headers."""
    if isinstance(error, TimeoutError):
        return "no answer in time"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "untrusted certificate (SSL_CERT_FILE names a private authority)"
    if isinstance(error, aiohttp.ClientSSLError):
        return "no HTTPS on that port"
    if isinstance(error, aiohttp.ClientConnectorDNSError | UnicodeError):
        return "unknown host"
    if isinstance(error, aiohttp.ClientConnectorError):
        return os.strerror(error.errno).lower() if error.errno else "no connection"
    return "broken answer"
