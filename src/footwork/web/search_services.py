"""Search on the open web, through SearXNG or Serper."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
from pydantic import BaseModel, Field, JsonValue, ValidationError
from yarl import URL

from footwork.core.errors import OutageError, SettingsError
from footwork.core.http_times import retry_after
from footwork.core.records import Hit
from footwork.core.settings.open_web import OpenWebSettings
from footwork.core.settings.web import CrawlSettings
from footwork.web import USER_AGENT
from footwork.web.extract.document import first_year
from footwork.web.fetch import MAX_WAIT_SECONDS
from footwork.web.guard import is_loopback
from footwork.web.pace import Pace
from footwork.web.urls import normalise

_MAX_BYTES = 5_000_000
_FIRST_BACKOFF_SECONDS = 0.5
_SERPER_OPERATOR = re.compile(r'"|\b\w+:(?=\S)')  # Free accounts may use none.
_SURE_TO_BE_FOUND = "weather"
_SERPER_URL = "https://google.serper.dev"
# To SearXNG a word that starts so picks an engine, a language, a time-out or a redirect.
_SEARXNG_COMMAND = re.compile(r"(?<!\S)[!:<]+")


class _PassingError(Exception):
    """A failure that a later attempt may not meet."""

    def __init__(self, problem: str, wait: float = 0) -> None:
        super().__init__(problem)
        self.wait = wait


class SearchService(ABC):
    """A `Search` over HTTP. What the user must mend is a `SettingsError`; the rest is retried."""

    def __init__(self, session: aiohttp.ClientSession, url: str, settings: OpenWebSettings) -> None:
        address = normalise(url)
        if address is None or "?" in url or "@" in url:
            raise SettingsError(
                "open_web.url must be the service's address with no login or query, such as "
                "http://localhost:8888; set it in footwork.toml."
            )
        self.endpoint = address.rstrip("/").removesuffix("/search") + "/search"
        self._session = session
        self._retries = settings.retries
        self._pace = Pace(address, CrawlSettings(connections=settings.connections, delay=0))

    async def search(
        self, query: str, *, limit: int, year: int | None = None, without: Collection[str] = ()
    ) -> list[Hit]:
        attempt = 0
        while True:
            try:
                async with self._pace.turn():
                    found = await self._ask(query, year)
                return _tidy(found, without)[:limit]
            except ValidationError:
                problem = _PassingError("a reply that is not its JSON")
            except _PassingError as error:
                problem = error
            if attempt == self._retries or problem.wait > MAX_WAIT_SECONDS:
                raise OutageError(
                    f"{self.endpoint} keeps failing ({problem}); run the same command later."
                )
            self._pace.back_off(max(problem.wait, _FIRST_BACKOFF_SECONDS * 2 ** min(attempt, 6)))
            attempt += 1

    @abstractmethod
    async def _ask(self, query: str, year: int | None) -> list[Hit]: ...

    async def _send(self, method: str, **request: Any) -> tuple[int, bytes]:
        """No redirect is followed, so a key goes nowhere but to the endpoint."""
        body = bytearray()
        try:
            async with self._session.request(
                method, self.endpoint, allow_redirects=False, **request
            ) as reply:
                while len(body) <= _MAX_BYTES and (chunk := await reply.content.readany()):
                    body += chunk
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _PassingError(type(error).__name__) from None  # Its text can quote headers.
        if reply.status in (408, 429) or reply.status >= 500:
            raise _PassingError(f"HTTP {reply.status}", retry_after(reply.headers) or 0)
        if reply.status not in (200, 400, 401, 402, 403):
            raise SettingsError(f"{self.endpoint} answers HTTP {reply.status}; check open_web.url.")
        return reply.status, bytes(body)


def _tidy(hits: list[Hit], without: Collection[str]) -> list[Hit]:
    """Each web address once, with text that stays on one line."""
    kept: dict[str, Hit] = {}
    for hit in hits:
        if (url := normalise(hit.url)) and url not in without:
            title, snippet = (" ".join(text.split()) for text in (hit.title, hit.snippet))
            kept.setdefault(url, Hit(url=url, title=title, snippet=snippet))
    return list(kept.values())


class _SearxngResult(BaseModel):
    url: str | None = None
    title: str | None = None
    content: str | None = None
    published: JsonValue = Field(None, alias="publishedDate")


class _SearxngReply(BaseModel):
    results: list[_SearxngResult]
    unresponsive_engines: list[JsonValue] = []


class Searxng(SearchService):
    """It has no filter by calendar year: the year joins the query, and other years are dropped."""

    async def _ask(self, query: str, year: int | None) -> list[Hit]:
        words = _SEARXNG_COMMAND.sub("", query) + ("" if year is None else f" {year}")
        status, body = await self._send("GET", params={"q": words, "format": "json"})
        if status == 400:
            return []
        if status != 200:
            raise SettingsError(
                f"{self.endpoint} refuses JSON (HTTP {status}); add json to search.formats in "
                "its settings.yml, or name an instance of your own in open_web.url."
            )
        reply = _SearxngReply.model_validate_json(body)
        if not reply.results and reply.unresponsive_engines:  # It says 200 even so.
            if query == _SURE_TO_BE_FOUND:
                raise _PassingError("its engines do not answer")
            await self._ask(_SURE_TO_BE_FOUND, None)  # Most instances have some engine suspended.
        return [
            Hit(url=result.url or "", title=result.title or "", snippet=result.content or "")
            for result in reply.results
            if year is None or first_year([result.published]) in (None, year)
        ]


class _SerperResult(BaseModel):
    link: str = ""
    title: str = ""
    snippet: str = ""


class _SerperReply(BaseModel):
    organic: list[_SerperResult]


class Serper(SearchService):
    """Google's results. A year becomes Google's custom date range."""

    def __init__(self, session: aiohttp.ClientSession, url: str, settings: OpenWebSettings) -> None:
        super().__init__(session, url, settings)
        self._variable = settings.api_key_env
        self._key = os.environ.get(self._variable, "").strip()
        if not re.fullmatch(r"[!-~]+", self._key):
            raise SettingsError(f"{self._variable} holds no key; set it to your Serper key.")
        if URL(self.endpoint).scheme != "https" and not is_loopback(self.endpoint):
            raise SettingsError("The Serper key would travel in clear; use https in open_web.url.")

    async def _ask(self, query: str, year: int | None) -> list[Hit]:
        request = {"q": query}
        if year is not None:
            request["tbs"] = f"cdr:1,cd_min:1/1/{year},cd_max:12/31/{year}"
        status, body = await self._send("POST", json=request, headers={"X-API-KEY": self._key})
        if status in (401, 403):
            raise SettingsError(f"Serper refuses the key in {self._variable}; set a valid one.")
        if status == 402 or (status == 400 and b"credits" in body.lower()):
            raise SettingsError("The Serper account is out of credits; add some, and run again.")
        if status == 400 and b"not allowed" in body.lower() and _SERPER_OPERATOR.search(query):
            return await self._ask(_SERPER_OPERATOR.sub(" ", query), year)
        if status == 400:
            return []
        organic = _SerperReply.model_validate_json(body).organic
        return [Hit(url=item.link, title=item.title, snippet=item.snippet) for item in organic]


@asynccontextmanager
async def open_search_service(
    settings: OpenWebSettings, timeout: float
) -> AsyncIterator[SearchService]:
    async with aiohttp.ClientSession(
        headers={"User-Agent": USER_AGENT}, timeout=aiohttp.ClientTimeout(total=timeout)
    ) as session:
        if settings.search == "serper":
            yield Serper(session, settings.url or _SERPER_URL, settings)
        else:
            yield Searxng(session, settings.url or "", settings)
