"""Web addresses, in the one form in which they are compared and stored."""

import re
from functools import lru_cache

from yarl import URL

MAX_URL_CHARACTERS = 2000

# Parameters that tell visitors apart, not pages.
_VISITOR_PARAMETER = re.compile(
    r"(?:utm_\w+|[fg]b?clid|msclkid|mc_[ce]id|_ga|phpsessid|jsessionid|session_?id)=", re.IGNORECASE
)
_PATH_SESSION = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)


def resolve(base: str, reference: str) -> str | None:
    """The HTTP address that a link leads to, without fragment, credentials or tracking."""
    reference = reference.strip().partition("#")[0]
    if reference and reference[0] != "?":  # Pages of one folder then share the cached result.
        base = folder_of(base)
    return _resolve(base, reference) if len(reference) <= MAX_URL_CHARACTERS else None


def normalise(url: str) -> str | None:
    """An absolute address in the stored form, or None if it is not an HTTP address."""
    return resolve("", url)


def folder_of(url: str) -> str:
    """A normalised address, up to the last slash of its path."""
    return url[: url.partition("?")[0].rfind("/") + 1]


def origin_of(url: str) -> str:
    """The scheme, host and port of a normalised address."""
    return url[: url.find("/", len("https://"))]


def address_on(origin: str, url: str) -> str:
    """An address as it is shown: a path, if it is on that origin."""
    return url.removeprefix(origin) if url.startswith(origin + "/") else url


@lru_cache(maxsize=1 << 14)
def _resolve(base: str, reference: str) -> str | None:
    path, mark, query = reference.partition("?")
    try:
        url = URL(base, encoded=True).join(URL(path.replace("\\", "/") + mark + query))
        if url.scheme not in ("http", "https") or not url.host:
            return None
        origin = str(url.origin())
    except ValueError:
        return None
    kept = [p for p in url.raw_query_string.split("&") if p and not _VISITOR_PARAMETER.match(p)]
    return origin + _PATH_SESSION.sub("", url.raw_path) + ("?" + "&".join(kept) if kept else "")
