"""Cookies from a browser or a file, and which of them an origin may be sent."""

import json
import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from yarl import URL

from footwork.core.errors import SettingsError
from footwork.web.guard import is_loopback

CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Cookie(NamedTuple):
    name: str
    value: str
    path: str = "/"
    domain: str = ""
    secure: bool = False
    expires: float = 0  # Zero or less for the session.


def is_for_host(cookie_domain: str, host: str) -> bool:
    domain = cookie_domain.lower().strip("[]")
    return f".{host}".endswith(domain) if domain[:1] == "." else host == domain


def cookies_for(origin: str, file: Path) -> list[Cookie]:
    try:
        cookies = _read_cookies(file.expanduser().read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(
            f"The cookie_file for {origin} cannot be read ({error.strerror}); correct its path."
        ) from None
    except ValueError, KeyError, TypeError:
        raise SettingsError(
            f"{file} is neither a cookies.txt nor a Playwright storage state; export it again."
        ) from None
    return sendable(origin, cookies)


def sendable(origin: str, cookies: Iterable[Cookie]) -> list[Cookie]:
    """The live cookies that a browser would send to the origin. A file may hold many sites'."""
    url = URL(origin)
    in_clear = url.scheme == "http" and not is_loopback(origin)
    return [
        cookie
        for cookie in cookies
        if is_for_host(cookie.domain, url.raw_host or "")
        and not (cookie.secure and in_clear)
        and not 0 < cookie.expires < time.time()
        and not CONTROL.search(cookie.name + cookie.value)
    ]


def from_browser(cookie: Mapping[str, Any]) -> Cookie:
    name, value, path, domain = (str(cookie[key]) for key in ("name", "value", "path", "domain"))
    expires = float(cookie.get("expires", 0))
    return Cookie(name, value, path, domain, bool(cookie.get("secure")), expires)


def _read_cookies(text: str) -> list[Cookie]:
    cookies: list[Cookie] = []
    if text.lstrip().startswith("{"):
        cookies += map(from_browser, json.loads(text)["cookies"])
    else:
        for line in text.splitlines():
            line = line.removeprefix("#HttpOnly_")
            if line.strip() and not line.startswith("#"):
                domain, subdomains, path, secure, until, name, value = line.split("\t")
                domain = "." + domain.lstrip(".") if subdomains == "TRUE" else domain
                cookies.append(
                    Cookie(name, value, path, domain, secure == "TRUE", float(until or 0))
                )
    return cookies
