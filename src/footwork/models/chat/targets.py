"""Which model plays each role, where it runs, and which key may go there."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from footwork.core.errors import SettingsError
from footwork.core.settings.teacher import ModelChoice, Role, TeacherSettings

LOCAL = "local"
OPENAI_ORIGIN = "https://api.openai.com"
DEFAULT_KEY_VARIABLE = "FOOTWORK_API_KEY"
# Servers that listen everywhere print their address as 0.0.0.0, and people copy it.
_THIS_MACHINE = re.compile(r"(?:.+\.)?localhost|127\.[\d.]+|0\.0\.0\.0|::1?")


@dataclass(frozen=True)
class Server:
    """An endpoint, and the key that goes to it: none if `key` is empty."""

    base_url: str
    key_variable: str | None
    key: str = field(repr=False)

    @property
    def is_on_this_machine(self) -> bool:
        return bool(_THIS_MACHINE.fullmatch(urlsplit(self.base_url).hostname or ""))


@dataclass(frozen=True)
class Target:
    """A model on a server, or in this process if there is none."""

    model: str
    server: Server | None


def choose_targets(
    settings: TeacherSettings, model: str | None, base_url: str | None
) -> dict[Role, Target]:
    """`model` and `base_url` come from the command line, and replace those in `[teacher]`."""
    name = model or settings.model
    if not name:
        raise SettingsError("No teacher is named; pass --teacher MODEL or set teacher.model.")
    if (
        not base_url
        and settings.base_url not in (None, LOCAL)
        and settings.model not in (None, name)
    ):
        raise SettingsError(
            f"teacher.base_url is set for {settings.model}, so it is unclear where {name} should "
            f"run; add --base-url URL, or --base-url {LOCAL} for this machine."
        )
    address = base_url or settings.base_url or LOCAL
    # A key that was named beside one server does not follow the command line to another.
    moved = settings.base_url and origin(settings.base_url) != origin(address)
    variable = None if moved else settings.api_key_env
    targets = {}
    for role in get_args(Role):
        own: ModelChoice = getattr(settings, role)
        url = own.base_url or address
        shared = origin(url) == origin(address)
        server = _server(url, own.api_key_env or (variable if shared else None), shared)
        targets[role] = _target(own.model or name, server)
    return targets


def origin(url: str) -> str:
    """The scheme, host and port of a base URL. No error repeats it: it may hold a secret."""
    if url == LOCAL:
        return url
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise SettingsError(
            "The teacher's base URL is not an http(s) address; give one like "
            "http://localhost:8000/v1."
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise SettingsError(
            "The teacher's base URL holds a login, query or fragment; remove it, and put any key "
            f"in the environment variable {DEFAULT_KEY_VARIABLE}."
        )
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _server(url: str, variable: str | None, is_main: bool) -> Server | None:
    if url == LOCAL:
        return None
    is_openai = origin(url) == OPENAI_ORIGIN
    required = variable is not None or is_openai
    if variable is None and is_openai:
        variable = "OPENAI_API_KEY"
    elif variable is None and is_main:
        variable = DEFAULT_KEY_VARIABLE
    key = os.environ.get(variable, "").strip() if variable else ""
    if required and not key:
        raise SettingsError(f"{variable} is not set; set it to your key for {origin(url)}.")
    if not re.fullmatch("[!-~]*", key):
        raise SettingsError(f"{variable} holds spaces or odd characters; set it to the key alone.")
    return Server(url.rstrip("/").removesuffix("/chat/completions"), variable, key)


def _target(model: str, server: Server | None) -> Target:
    if server is None and "/" not in model and not Path(model).is_dir():
        raise SettingsError(
            f"{model} is neither a folder nor a Hugging Face id; for a hosted model, add its "
            f"server, as in --base-url {OPENAI_ORIGIN}/v1."
        )
    return Target(model, server)
