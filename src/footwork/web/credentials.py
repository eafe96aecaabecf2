"""Cookies and headers for private sites. Each is sent to one origin, and written nowhere."""

import base64
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from aiohttp import CookieJar
from yarl import URL

from footwork.core.errors import SettingsError
from footwork.core.secrets import written_forms
from footwork.core.settings.web import LoginSettings
from footwork.web.cookies import CONTROL, Cookie, cookies_for, from_browser, sendable
from footwork.web.urls import normalise, origin_of

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
# Values that would be recognised in a page. Shorter or plainer ones are also ordinary words.
_TOKEN = re.compile(r"(?=\S*\d)\S{12,}|\S{20,}")
_ADDRESS = re.compile(r"(?:https?:/)?/[a-z0-9/._:-]*")


class Credentials:
    """What the user gave for each origin, and the cookies that it has set since."""

    def __init__(self, logins: Mapping[str, LoginSettings], start: str = "") -> None:
        self._start = start.partition("?")[0]
        self._logins: dict[str, LoginSettings] = {}
        for address, login in logins.items():
            if (url := normalise(address)) is None:
                raise SettingsError(
                    'Each [crawl.logins."ORIGIN"] needs an origin such as https://example.com; '
                    "correct it."
                )
            self._logins[origin_of(url)] = login
        self._headers: dict[str, dict[str, str]] = defaultdict(dict)
        self._cookies: dict[str, list[Cookie]] = defaultdict(list)
        self._jars: dict[str, CookieJar] = {}
        self._loaded: set[str] = set()
        self._written: dict[bytes, None] = {}  # The secrets as pages write them.
        self.secrets: set[str] = set()

    def add_password(self, url: str, user: str, password: str) -> None:
        """Use Basic authentication on the origin of an address, and on its HTTPS twin."""
        encoded = base64.b64encode(f"{user}:{password}".encode()).decode()
        for origin in (origin_of(url), origin_of(url).replace("http:", "https:")):
            self._headers[origin]["Authorization"] = f"Basic {encoded}"
        self._remember(password, encoded)

    def add_cookies(self, origin: str, cookies: Iterable[Mapping[str, Any]]) -> None:
        """Use those of a browser's cookies that belong to the origin."""
        self._keep(origin, sendable(origin, map(from_browser, cookies)))

    def add_secrets(self, *secrets: str) -> None:
        for secret in set(secrets) - self.secrets:
            if forms := sorted(written_forms(secret), key=len, reverse=True):
                self.secrets.add(secret)
                self._written |= dict.fromkeys(form.encode(errors="replace") for form in forms)

    def cookies_of(self, origin: str) -> list[dict[str, Any]]:
        """The cookies that the user gave for an origin, as a browser takes them."""
        self._load(origin)
        host = URL(origin).raw_host
        return [
            cookie._asdict() | {"domain": host, "expires": cookie.expires or -1}
            for cookie in self._cookies.get(origin, ())
        ]

    def cover(self, url: str) -> bool:
        """Whether the user gave a login for this host, under any scheme or with `www.`."""
        origins = [*self._logins, *(origin for origin, sent in self._headers.items() if sent)]
        return site_name(url) in map(site_name, [*origins, *self._cookies])

    def headers_for(self, url: str, *, with_cookies: bool = True) -> dict[str, str]:
        origin = origin_of(url)
        self._load(origin)
        headers = dict(self._headers.get(origin, {}))
        if with_cookies and (origin in self._cookies or origin in self._jars):
            parsed, given = URL(url, encoded=True), self._cookies.get(origin, ())
            cookies = {c.name: c.value for c in given if _is_on_path(c, parsed)}
            if origin in self._jars:
                received = self._jars[origin].filter_cookies(parsed)
                cookies |= {name: morsel.coded_value for name, morsel in received.items()}
            if cookies:
                headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        return headers

    def receive(self, url: str, set_cookies: Sequence[str]) -> None:
        """Keep a response's cookies. Each origin has a jar, since one jar ignores ports."""
        if set_cookies:
            jar = self._jars.setdefault(origin_of(url), CookieJar(unsafe=True, quote_cookie=False))
            jar.update_cookies_from_headers(set_cookies, URL(url, encoded=True))
            if self.cover(url):
                self.add_secrets(*tokens_among((morsel.value for morsel in jar), self._start))

    def redact(self, body: bytes) -> bytes:
        """A page without the user's tokens, which account pages and links sometimes repeat."""
        for token in self._written:
            body = body.replace(token, b"x" * len(token))
        return body

    def _load(self, origin: str) -> None:
        """Only when it is asked for, so that other sites' variables need not be set."""
        if origin in self._loaded or (login := self._logins.get(origin)) is None:
            return
        cookies = cookies_for(origin, login.cookie_file) if login.cookie_file else []
        header_env = dict(login.header_env)
        if login.cookie_env:
            header_env["Cookie"] = login.cookie_env
        for name, variable in header_env.items():
            value = _header_value(origin, name, variable)
            if name.lower() == "cookie":
                pairs = (pair.strip().partition("=") for pair in value.split(";") if "=" in pair)
                cookies += [Cookie(key, text) for key, _, text in pairs]
            else:
                self._headers[origin][name] = value
                self._remember(value.split()[-1])
        self._keep(origin, cookies)
        self._loaded.add(origin)

    def _keep(self, origin: str, cookies: list[Cookie]) -> None:
        self._cookies[origin] += cookies
        self.add_secrets(*tokens_among((cookie.value for cookie in cookies), self._start))

    def _remember(self, *secrets: str) -> None:
        self.add_secrets(*filter(_TOKEN.fullmatch, secrets))


def tokens_among(cookie_values: Iterable[str], start: str) -> set[str]:
    """Cookies also hold the last page, or the name of a team. Masking those would break links."""
    return {
        form
        for value in cookie_values
        if not _ADDRESS.fullmatch(plain := unquote(value.strip('"'))) and plain not in start
        for form in (value.strip('"'), plain)
        if _TOKEN.fullmatch(form)
    }


def site_name(url: str) -> str:
    """What an address shares with its twins under HTTPS and `www.`."""
    return origin_of(url + "/").partition("//")[2].removeprefix("www.")


def _is_on_path(cookie: Cookie, url: URL) -> bool:
    return f"{url.raw_path}/".startswith(cookie.path.rstrip("/") + "/")


def _header_value(origin: str, name: str, variable: str) -> str:
    """Errors do not repeat the variable's name: a secret may have been written in its place."""
    if not _HEADER_NAME.fullmatch(name):
        raise SettingsError(f"A header name in the login for {origin} is not valid; correct it.")
    value = os.environ.get(variable, "").strip()
    if not value or CONTROL.search(value):
        raise SettingsError(
            f"The environment variable named for the {name} header of {origin} is unset or not "
            "one line; export it, and put only its name in crawl.logins."
        )
    return value
