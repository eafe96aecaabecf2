"""Sitemaps: XML or text, plain or gzipped, and indexes of them."""

import re
import zlib
from collections import deque
from collections.abc import AsyncIterator
from html import unescape

from footwork.web.crawl.robots import Robots
from footwork.web.fetch import Fetcher
from footwork.web.guard import OUT_OF_SCOPE, Guard
from footwork.web.harm import looks_harmful
from footwork.web.urls import origin_of, resolve

MAX_SITEMAPS = 100
_MAX_BYTES = 50 << 20  # The protocol's own limit, before and after decompression.
_LOCATION = re.compile(r"<(?:(?!image|video)\w{1,20}:)?loc>\s*+(?:<!\[CDATA\[)?([^<]*+)")
_LINE = re.compile(r"^https?://\S+", re.MULTILINE)
_REFERENCE = re.compile(r"&(?:#\d{1,8}|#x[\da-fA-F]{1,8}|amp|lt|gt|quot|apos);")  # XML's only.
_INDEX = re.compile(r"<(?:\w{1,20}:)?sitemapindex")


async def listed_pages(fetcher: Fetcher, robots: Robots, guard: Guard) -> AsyncIterator[str]:
    """The addresses in the sitemaps that are on the site's own origins."""
    waiting = deque([guard.root + "sitemap.xml"])
    for origin in guard.origins:
        named = await robots.sitemaps(origin) or ["/sitemap.xml"]
        waiting += filter(None, (resolve(origin + "/", url) for url in named))
    seen: set[str] = set()
    while waiting and len(seen) < MAX_SITEMAPS:
        url = waiting.popleft()
        if url in seen or origin_of(url) not in guard.origins or looks_harmful(url):
            continue
        if guard.refusal(url) not in (None, OUT_OF_SCOPE) or not await robots.allows(url):
            continue
        seen.add(url)
        response = await fetcher.get(url, max_bytes=_MAX_BYTES)
        if response.redirect:
            waiting.appendleft(response.redirect)
        locations, is_index = parse_sitemap(response.body)
        for target in filter(None, (resolve(url, location) for location in locations)):
            if is_index:
                waiting.append(target)
            else:
                yield target


def parse_sitemap(body: bytes) -> tuple[list[str], bool]:
    """The addresses in a sitemap, and whether they are further sitemaps.

    No XML parser is involved: entities cannot expand, and a cut-off file gives what it has.
    """
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, _MAX_BYTES)
        except zlib.error:
            return [], False
    text = body.decode("utf-8-sig", "replace")
    if not text.lstrip().startswith("<"):
        return _LINE.findall(text), False
    found = (location.strip().removesuffix("]]>") for location in _LOCATION.findall(text))
    urls = [_REFERENCE.sub(lambda each: unescape(each[0]), url) for url in found]
    return urls, _INDEX.search(text) is not None
