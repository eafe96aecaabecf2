"""What one episode's pages may request. It adds the browser's rules to the guard's."""

from typing import NamedTuple

from footwork.core.errors import SettingsError
from footwork.core.settings import Settings
from footwork.web.guard import HARMFUL, OUT_OF_SCOPE, Guard, matches
from footwork.web.harm import looks_harmful
from footwork.web.urls import address_on, normalise, origin_of

READING_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
SOCKET = "WS"  # Stands for a method, in `browser.allow` and in messages.
READ_ONLY = "the browser is read-only"
PRIVATE = "a private address that was not named"
_ASSETS = frozenset({"Script", "Stylesheet", "Font"})


class Request(NamedTuple):
    """`kind` is the DevTools protocol's resource type."""

    method: str
    url: str
    kind: str = "Other"


class Blocked(NamedTuple):
    """A request that did not leave. `address` has no query, which may hold a secret."""

    method: str
    address: str
    reason: str
    remedy: str
    harmful: bool  # A link that only looks as if it reads.
    matters: bool  # To the agent: it is a page, or is meant for the site.


class Rules:
    """The site is the start's whole origin, and whatever `crawl.include` adds."""

    def __init__(
        self,
        start: str,
        settings: Settings,
        *,
        allow_writes: bool = False,
        logged_in: bool = False,
        roaming: bool = False,
    ) -> None:
        """With `roaming`, a person drives, and may go through any public host to log in."""
        if (address := normalise(start)) is None:
            raise SettingsError("The browser opens HTTP addresses; start with http:// or https://.")
        self.start = address
        self.guard = Guard(origin_of(address) + "/", settings.crawl, logged_in=logged_in)
        self.allow_writes = allow_writes
        self.opening = True  # The start may still redirect to HTTPS, or to `www.`.
        self.label = ""  # Of the link that is being followed.
        self._roaming = roaming
        self._allowed = [line.split() for line in settings.browser.allow]

    @property
    def origin(self) -> str:
        return self.guard.origins[0]

    def is_on_site(self, url: str) -> bool:
        return origin_of(url + "/") in self.guard.origins

    def is_write(self, request: Request) -> bool:
        reads = request.method in READING_METHODS
        return not reads and not self._is_listed(request.method, normalise(request.url) or "")

    def refusal(self, request: Request) -> str | None:
        """Why a request may not leave, if it may not. Its host's addresses are checked apart."""
        url = normalise(request.url)
        if url is None:
            return OUT_OF_SCOPE
        if self._roaming:
            return None
        if self.is_write(request):
            if not self.is_on_site(url):
                return OUT_OF_SCOPE
            if not self.allow_writes:
                return READ_ONLY
        is_page = request.kind == "Document"
        if url == self.start or request.kind in _ASSETS or not (is_page or self.is_on_site(url)):
            return None
        reason = self.guard.refusal(url, self.label if is_page else "")
        if reason == OUT_OF_SCOPE and is_page and self.opening:
            return self.guard.move_start(url)
        if (reason == OUT_OF_SCOPE and not is_page) or (reason == HARMFUL and self.allow_writes):
            return None
        return reason

    def may_send_to(self, host: str, port: int) -> bool:
        """Whether WebSocket messages may go there. Under TLS, the path cannot be seen."""
        name = f"[{host}]" if ":" in host else host
        urls = [normalise(f"{scheme}://{name}:{port}/") or "" for scheme in ("http", "https")]
        listed = {
            self.origin if pattern.startswith("/") else origin_of(pattern + "/")
            for method, pattern in self._allowed
            if method.upper() == SOCKET
        }
        return self._roaming or any(
            origin_of(url) in listed or (self.allow_writes and self.is_on_site(url)) for url in urls
        )

    def explain(self, request: Request, reason: str) -> Blocked:
        url = (normalise(request.url) or request.url.partition(":")[0] + ":").partition("?")[0]
        address = address_on(self.origin, url)
        if harmful := reason == HARMFUL:
            # Without its query, an address such as /index.php would allow the whole site's links.
            narrow = "?" not in request.url or looks_harmful(url, logged_in=True)
            reason = "it may log out or destroy"
            remedy = f'[crawl] harmless = ["{address}"]' if narrow else ""
        elif request.method not in READING_METHODS and reason in (READ_ONLY, OUT_OF_SCOPE):
            remedy = f'[browser] allow = ["{request.method} {address}"]'
        elif reason in (OUT_OF_SCOPE, PRIVATE) and url.startswith("http"):
            remedy = f'[crawl] include = ["{origin_of(url)}/"]'
        else:
            remedy = ""
        matters = request.kind == "Document" or self.is_on_site(url)
        return Blocked(request.method, address, reason, remedy, harmful, matters)

    def _is_listed(self, method: str, url: str) -> bool:
        return any(
            allowed.upper() == method
            and (not pattern.startswith("/") or origin_of(url) == self.origin)
            and matches(url if "?" in pattern else url.partition("?")[0], (pattern,), whole=True)
            for allowed, pattern in self._allowed
        )
