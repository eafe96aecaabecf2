"""An episode's requests as an HTTP Archive, with no secret in it."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Response

from footwork.web.browser import Session

_KINDS = frozenset({"document", "xhr", "fetch", "ping", "other"})
_HEADERS = ("accept", "content-type", "cookie", "location", "referer", "sec-fetch-")
_MOST_BYTES = 1 << 20  # Of a JSON reply. No other is kept.
_SECONDS = 5


class Archive:
    """It holds what WebArena-Verified reads. Playwright's own would keep cookies and passwords."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._entries: list[asyncio.Task[dict[str, Any]]] = []
        session.context.on("response", self._on_response)

    async def finish(self, cookies: Collection[str]) -> dict[str, Any]:
        """Of the cookies that were set, only these are kept, and as they are."""
        self._session.context.remove_listener("response", self._on_response)
        entries = []
        for entry in await asyncio.gather(*self._entries):
            named = [each for each in entry["response"]["cookies"] if each["name"] in cookies]
            entries.append(self._session.secrets.mask_all(entry))
            entries[-1]["response"]["cookies"] = named
        creator = {"name": "Footwork", "version": "1"}
        return {"log": {"version": "1.2", "creator": creator, "entries": entries}}

    def _on_response(self, response: Response) -> None:
        if response.request.resource_type in _KINDS:
            self._entries.append(asyncio.create_task(_entry(response)))


async def _entry(response: Response) -> dict[str, Any]:
    request, content = response.request, {"mimeType": response.headers.get("content-type", "")}
    sent, received = request.headers, response.headers
    with suppress(Error, TimeoutError, UnicodeDecodeError):  # Its page may have gone.
        async with asyncio.timeout(_SECONDS):
            sent, received = await request.all_headers(), await response.all_headers()
            if "json" in content["mimeType"] and len(body := await response.body()) <= _MOST_BYTES:
                content["text"] = body.decode()
    asked: dict[str, Any] = {"method": request.method, "url": request.url, "headers": _kept(sent)}
    if data := request.post_data_buffer:
        text = data.decode(errors="replace")
        asked["postData"] = {"mimeType": sent.get("content-type", ""), "text": text}
    cookies = [line.partition(";")[0] for line in received.get("set-cookie", "").splitlines()]
    return {
        "request": asked,
        "response": {
            "status": response.status,
            "headers": _kept(received),
            "cookies": [{"name": n, "value": v} for n, _, v in (c.partition("=") for c in cookies)],
            "content": content,
            "redirectURL": received.get("location", ""),
        },
    }


def _kept(headers: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": v} for name, v in headers.items() if name.startswith(_HEADERS)]
