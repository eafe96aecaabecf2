"""`footwork doctor`: whether this machine and a workspace are ready, and what to do if not."""

import shutil
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from footwork.core.defaults import DEFAULT_WORKSPACE
from footwork.core.errors import FootworkError, WorkspaceError
from footwork.core.records import Record
from footwork.core.settings import Settings
from footwork.models.chat import BadReplyError
from footwork.models.hub import require_libraries
from footwork.models.loading import best_device, compute_dtype, default_student
from footwork.models.messages import Message
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.operate.data import current_map
from footwork.pipeline.teaching import named_teacher
from footwork.store.workspace import SETTINGS_FILE, Workspace, open_workspace
from footwork.web.browser import Browser

type State = Literal["ok", "note", "fault"]
type _Found = tuple[State, str]

_GIB = 2**30
_MEMORY, _DISK = 7 * _GIB, 5 * _GIB  # What a default `learn` takes, with some to spare.
_PATIENCE = {"retries": 0, "timeout": 60.0}


class Finding(Record):
    part: str
    state: State
    text: str


class Diagnosis(Record):
    ok: bool
    findings: list[Finding]

    def describe(self) -> str:
        return "\n".join(f"{each.state:<6}{each.part:<10}{each.text}" for each in self.findings)


def doctor(
    url: str | None = None,
    workspace: str | Path = DEFAULT_WORKSPACE,
    *,
    teacher: str | None = None,
    base_url: str | None = None,
) -> Diagnosis:
    """A teacher that is named gets one short request. The site is `url`, or the one explored."""
    findings, opened = [], None

    def examine(part: str, check: Callable[[], _Found]) -> None:
        try:
            state, text = check()
        except FootworkError as error:
            state, text = "fault", str(error)
        findings.append(Finding(part=part, state=state, text=text))

    with ExitStack() as stack:

        def open_it() -> _Found:
            nonlocal opened
            if not (Path(workspace).expanduser() / SETTINGS_FILE).exists():
                return "note", f"{workspace} is not one yet; `footwork learn` makes it."
            opened = stack.enter_context(open_workspace(workspace))
            return "ok", f"{opened.folder} opens."

        examine("workspace", open_it)
        examine(
            "browser", lambda: run_blocking(_browser(opened.settings if opened else Settings()))
        )
        examine("GPU", _device)
        examine("memory", _memory)
        examine("disk", lambda: _disk(opened.folder if opened else Path()))
        examine("endpoint", lambda: run_blocking(_endpoint(opened, teacher, base_url)))
        examine("login", lambda: run_blocking(_login(opened, url)))
    return Diagnosis(ok=all(each.state != "fault" for each in findings), findings=findings)


async def _browser(settings: Settings) -> _Found:
    async with Browser(settings=settings):
        return "ok", "Chromium starts."


def _device() -> _Found:

    require_libraries()
    import torch

    device = best_device()
    kind = str(compute_dtype(device)).removeprefix("torch.")
    plan = f"{default_student()} trains in {kind}"
    if device.type == "cuda":
        gpu = torch.cuda.get_device_properties(device)
        return "ok", f"{gpu.name}, {gpu.total_memory / _GIB:.0f} GiB; {plan}."
    if shutil.which("nvidia-smi"):
        remedy = "update the driver" if torch.version.cuda else "install its CUDA build"
        return "note", f"PyTorch finds no GPU, though NVIDIA's tools are here; {remedy}."
    return "note", f"None is needed; {plan} on the CPU."


def _memory() -> _Found:

    require_libraries()
    import psutil

    free = psutil.virtual_memory().available
    if free < _MEMORY:
        return "note", f'{free / _GIB:.1f} GiB free; close something, or set train.method = "lora".'
    return "ok", f"{free / _GIB:.0f} GiB free."


def _disk(folder: Path) -> _Found:
    free = shutil.disk_usage(folder).free
    if free < _DISK:
        return "fault", f"{free / _GIB:.1f} GiB free; models and checkpoints need {_DISK // _GIB}."
    return "ok", f"{free / _GIB:.0f} GiB free."


async def _endpoint(workspace: Workspace | None, model: str | None, base_url: str | None) -> _Found:
    with ExitStack() as stack:
        if workspace is None:
            scratch = stack.enter_context(TemporaryDirectory())
            workspace = stack.enter_context(open_workspace(scratch, "create"))
        if (teaching := named_teacher(workspace, model, base_url, None)) is None:
            return "ok", "No teacher is named, so none is contacted."
        impatient = replace(teaching, own_settings=teaching.settings.model_copy(update=_PATIENCE))
        async with impatient.open() as teacher:
            roles = teacher.writer, teacher.solver, teacher.reader, teacher.judge
            models = {role.name: role for role in roles}
            for each in models.values():
                with suppress(BadReplyError):  # It answered.
                    hello = [Message(role="user", content="Say OK.")]
                    await each.reply(hello, stage="doctor", attempt=time.time_ns(), max_tokens=16)
    return "ok", f"{', '.join(models)} answered."


async def _login(workspace: Workspace | None, url: str | None) -> _Found:
    if workspace and not url:
        with suppress(WorkspaceError):
            url = current_map(workspace).start
    if not url:
        return "note", "No site is known; give its URL to check it and its login."
    async with Browser(workspace=workspace.folder if workspace else None) as browser:
        async with browser.open(url) as session:
            asks = any("password" in element.states for element in session.view.elements)
        if browser.has_login(url):
            return "ok", f"{url} opens with the login."
    if asks:
        return "fault", f"{url} asks for a password; run `footwork login {url}`."
    return "ok", f"{url} opens, with no login."
