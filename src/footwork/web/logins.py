"""The logins that a workspace has: its `login.json`, a storage-state file, or a form."""

import fcntl
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from yarl import URL

from footwork.core.errors import LoginError, SettingsError
from footwork.core.settings import Settings
from footwork.web.cookies import is_for_host
from footwork.web.credentials import Credentials, site_name, tokens_among
from footwork.web.urls import normalise, origin_of, resolve

LOGIN_FILE = "login.json"

_LOGIN_PATH = re.compile(
    r"(?:\b|_|user)(?:log[-_]?[io]n|sign[-_]?in|sso|saml2?|authorize)(?:\.\w+)?/?$", re.IGNORECASE
)
_SECRET_NAME = re.compile(r"pass|pwd|secret|token|auth|jwt|session|api.?key", re.IGNORECASE)


class Cookie(BaseModel):
    name: str
    value: str = Field(repr=False)
    domain: str
    path: str = "/"
    expires: float = -1
    httpOnly: bool = False
    secure: bool = False
    sameSite: Literal["Strict", "Lax", "None"] = "Lax"


class StoredItem(BaseModel):
    name: str
    value: str = Field(repr=False)


class Storage(BaseModel):
    origin: str
    localStorage: list[StoredItem] = []
    indexedDB: list[Any] = Field([], repr=False)


class State(BaseModel):
    """Playwright's storage state."""

    cookies: list[Cookie] = []
    origins: list[Storage] = []

    def __bool__(self) -> bool:
        return bool(self.cookies or self.origins)

    def only_of(self, origins: Iterable[str]) -> State:
        """What belongs to some origins. Cookies for a whole domain are narrowed to their hosts."""
        names = set(map(site_name, origins := list(origins)))
        bare = {(URL(origin).raw_host or "").removeprefix("www.") for origin in origins}
        hosts = sorted(bare | {f"www.{host}" for host in bare if _may_have_www(host)})
        cookies = {
            (cookie.name, host, cookie.path): cookie.model_copy(update={"domain": host})
            for cookie in self.cookies
            for host in hosts
            if is_for_host(cookie.domain, host)
        }
        storage = [each for each in self.origins if site_name(each.origin) in names]
        return State(cookies=list(cookies.values()), origins=storage)

    def moved(self, origin: str, to: str) -> State:
        """What belongs to an origin, for a copy of the site at another."""
        own, host = self.only_of([origin]), URL(to).raw_host
        return State(
            cookies=[cookie.model_copy(update={"domain": host}) for cookie in own.cookies],
            origins=[storage.model_copy(update={"origin": to}) for storage in own.origins[:1]],
        )

    def tokens(self, start: str) -> set[str]:
        items = (item for storage in self.origins for item in storage.localStorage)
        values = [item.value for item in items if _SECRET_NAME.search(item.name)]
        return tokens_among([*values, *(cookie.value for cookie in self.cookies)], start)


class Marks(BaseModel):
    """Digests of what one page shows only with the login, and only without it."""

    path: str = "/"
    inside: frozenset[str] = frozenset()
    outside: frozenset[str] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.inside or self.outside)


class SavedLogin(BaseModel):
    origin: str
    state: State = State()
    marks: Marks = Marks()
    password_fields: list[str] | None = None  # Of the form, if that is how it was made.
    made: float = Field(default_factory=time.time)


_SAVED = TypeAdapter(list[SavedLogin])


class Logins:
    """Without a folder, what is saved lasts as long as this object."""

    def __init__(self, settings: Settings, folder: Path | None) -> None:
        self.settings = settings
        self.folder = folder
        self.file = folder / LOGIN_FILE if folder else None
        self._unfiled: list[SavedLogin] = []
        self._form_site: str | None = None

    def exists(self, url: str) -> bool:
        covered = Credentials(self.settings.crawl.logins).cover(url)
        return covered or self.form_page(url) is not None or self.find(url) is not None

    def find(self, url: str) -> SavedLogin | None:
        """The newer of the saved login and the state file's, for the site of an address."""
        found = [saved for saved in self.saved() if site_name(saved.origin) == site_name(url)]
        if file := self.settings.login.state_file:
            state = _read_state(file).only_of(self.origins(url))
            if state:
                found += [SavedLogin(origin=origin_of(url), state=state, made=file.stat().st_mtime)]
        return max(found, key=lambda saved: saved.made, default=None)

    def origins(self, url: str) -> list[str]:
        """The site's origin, and those in both `crawl.include` and `crawl.logins`."""
        crawl = self.settings.crawl
        included, listed = (
            {origin_of(address) for entry in entries if (address := resolve(url, entry))}
            for entries in (crawl.include, crawl.logins)
        )
        return list(dict.fromkeys([origin_of(url), *sorted(included & listed)]))

    def form_page(self, url: str) -> str | None:
        """The form's address, if it is this site's. No password is tried on a second site."""
        login = self.settings.login
        if not login.fields or login.url is None:
            return None
        if (page := resolve(origin_of(url) + "/", login.url)) is None:
            raise SettingsError("login.url is neither an HTTP address nor a path; correct it.")
        sites = {site_name(s.origin) for s in self.saved() if s.password_fields is not None}
        sites |= {self._form_site} if self._form_site else set()
        if normalise(login.url):
            sites.add(site_name(page))
        return page if not sites or site_name(url) in sites else None

    def give_form_to(self, url: str) -> None:
        self._form_site = site_name(url)

    def passwords(self) -> list[str]:
        """The values of the form's secret fields, which pages may repeat."""
        hidden = {field for saved in self.saved() for field in saved.password_fields or ()}
        return [
            os.environ.get(variable, "")
            for field, variable in self.settings.login.fields.items()
            if field in hidden or re.search("pass|pwd|secret", f"{field} {variable}".lower())
        ]

    def variables(self) -> set[str]:
        """The names of the environment variables that logins are read from."""
        names = set(self.settings.login.fields.values())
        for login in self.settings.crawl.logins.values():
            names |= {login.cookie_env or "", *login.header_env.values()}
        return names - {""}

    def save(self, login: SavedLogin) -> None:
        """Replace one site's login. The file is never readable by others, nor half written."""
        if self.file is None:
            self._unfiled = _with(self._unfiled, login)
            return
        draft = self.file.with_suffix(".json.new")
        with _alone_in(self.file.parent):
            text = _SAVED.dump_json(_with(self.saved(), login), indent=1)
            draft.unlink(missing_ok=True)
            try:
                with open(draft, "xb", opener=_for_the_owner) as opened:
                    opened.write(text)
                draft.replace(self.file)
            finally:
                draft.unlink(missing_ok=True)

    def saved(self) -> list[SavedLogin]:
        if self.file is None or not self.file.exists():
            return self._unfiled
        try:
            return _SAVED.validate_json(self.file.read_bytes())
        except OSError, ValidationError:
            raise LoginError(f"{self.file} cannot be read; delete it, and log in again.") from None


def is_login_page(url: str) -> bool:
    return _LOGIN_PATH.search(urlsplit(url).path) is not None


def _may_have_www(host: str) -> bool:
    return ":" not in host and not host[-1].isdigit()


def _with(logins: list[SavedLogin], new: SavedLogin) -> list[SavedLogin]:
    return [*(old for old in logins if site_name(old.origin) != site_name(new.origin)), new]


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Two commands may save two sites' logins at once."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _for_the_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _read_state(file: Path) -> State:
    try:
        return State.model_validate_json(file.read_text("utf-8-sig"))
    except OSError as error:
        raise SettingsError(
            f"login.state_file cannot be read ({error.strerror}); correct its path."
        ) from None
    except ValueError:
        raise SettingsError(f"{file} is not a Playwright storage state; export it again.") from None
