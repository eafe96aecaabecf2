"""The guard, which decides every request before it is made. It does no input or output itself."""

import ipaddress
import posixpath
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import quote, unquote

from yarl import URL

from footwork.core.errors import BlockedError, SettingsError
from footwork.core.settings.web import CrawlSettings
from footwork.web.harm import looks_harmful
from footwork.web.urls import folder_of, origin_of, resolve

OUT_OF_SCOPE = "outside the scope"
EXCLUDED = "excluded by crawl.exclude"
HARMFUL = "may log out or destroy (crawl.harmless allows it)"

_HIDDEN_CLIMB = re.compile(r"(?:/|%2F|%5C)\.\.(?:/|%2F|%5C|;|$)")  # Some servers read it as "../".
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class Guard:
    """Knows the scope, and the hosts that the user named. It takes normalised addresses."""

    def __init__(self, start: str, settings: CrawlSettings, *, logged_in: bool = False) -> None:
        self._typed = self._start = start
        self._settings = settings
        self._logged_in = logged_in
        self._set_scope(folder_of(start))
        self._named = {endpoint for url in self._scope for endpoint in _endpoints(url)}
        self._public_hosts: set[str] = set()

    @property
    def root(self) -> str:
        """The folder that is the site."""
        return self._scope[0]

    @property
    def origins(self) -> list[str]:
        return list(dict.fromkeys(map(origin_of, self._scope)))

    def refusal(self, url: str, label: str = "") -> str | None:
        """Why a link or a redirect may not be followed, if it may not."""
        if url == self._start:
            return None
        if not url.startswith(self._scope) or _HIDDEN_CLIMB.search(url.partition("?")[0]):
            return OUT_OF_SCOPE
        return self._objection(url, label)

    def move_start(self, target: str) -> str | None:
        """Let the site follow a redirect of its start, or say why it may not."""
        if not _is_same_site(URL(self._typed), URL(target)):
            return None if self.refusal(target) is None else OUT_OF_SCOPE
        if objection := self._objection(target, ""):
            return objection
        typed = origin_of(target) + self._typed.removeprefix(origin_of(self._typed))
        self._start = target
        if target.startswith(typed + "/"):
            self._set_scope(typed + "/")
        elif f"{target}/".startswith(folder_of(typed)):
            self._set_scope(folder_of(typed))
        else:
            self._set_scope(folder_of(target))
        return None

    def check_host(self, url: str) -> None:
        """Refuse a request of any kind to a private address that the user did not name."""
        parsed = URL(origin_of(url), encoded=True)
        host = parsed.raw_host or ""
        if is_ip_address(host) and (host, parsed.port) not in self._named:
            self.check_addresses(host, parsed.port or 0, [host])

    def check_addresses(self, host: str, port: int, addresses: Iterable[str]) -> None:
        """The same, for what a name resolved to. A name that was public cannot turn private."""
        if all(map(is_public, addresses)):
            self._public_hosts.add(host)
        elif (host, port) not in self._named or host in self._public_hosts:
            raise BlockedError(
                f"{host}:{port} is a private address that you did not name; "
                "add it to crawl.include if it belongs to the site."
            )

    def _set_scope(self, root: str) -> None:
        included = [resolve(root, entry) for entry in self._settings.include]
        if None in included:
            raise SettingsError("crawl.include takes HTTP addresses and paths; correct it.")
        self._scope = (root, *filter(None, included))

    def _objection(self, url: str, label: str) -> str | None:
        if is_excluded(url, self._settings.exclude):
            return EXCLUDED
        if looks_harmful(url, label, logged_in=self._logged_in):
            return None if matches(url, self._settings.harmless) else HARMFUL
        return None


def is_ip_address(host: str) -> bool:
    return ":" in host or host.replace(".", "").isdigit()


def is_public(address: str) -> bool:
    """Whether an IP address is on the internet. One in an unusual notation is not."""
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


def is_loopback(url: str) -> bool:
    host = URL(url).host or ""
    if is_ip_address(host):
        return host.startswith("127.") or host in ("::1", "0.0.0.0")
    return host == "localhost" or host.endswith(".localhost")


def _endpoints(url: str) -> list[tuple[str, int]]:
    """Naming a host without a port names it for both HTTP and HTTPS."""
    parsed = URL(url, encoded=True)
    ports = (80, 443) if parsed.is_default_port() else (parsed.port or 0,)
    return [(parsed.raw_host or "", port) for port in ports]


def _is_same_site(one: URL, other: URL) -> bool:
    hosts = {(url.host or "").removeprefix("www.") for url in (one, other)}
    return len(hosts) == 1 and (
        one.port == other.port or (one.is_default_port() and other.is_default_port())
    )


def is_excluded(url: str, patterns: tuple[str, ...]) -> bool:
    """As it is written, or as a lenient server reads it: `/a//b;x%5Cc` may be `/a/b/c`."""
    if not patterns:
        return False
    origin = origin_of(url)
    path, mark, query = url.removeprefix(origin).partition("?")
    path = re.sub(r";[^/]*", "", unquote(path).replace("\\", "/"))
    path = "/" + posixpath.normpath(path).lstrip("/") + "/" * path.endswith(("/", "/."))
    return matches(url, patterns) or matches(origin + quote(path) + mark + query, patterns)


def matches(url: str, patterns: tuple[str, ...], *, whole: bool = False) -> bool:
    """A pattern is the beginning, or the `whole`, of an address or its path. `*` is any text.

    Either may be percent-encoded: people write `/Private Notes/`, and paste `/Private%20Notes/`.
    """
    rest = "" if whole else "*"
    return any(
        fnmatchcase(unquote(form), unquote(pattern).replace("[", "[[]").replace("?", "[?]") + rest)
        for pattern in patterns
        for form in (url, url if url.startswith("/") else url.removeprefix(origin_of(url)))
    )
