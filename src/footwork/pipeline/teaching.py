"""The model teacher that the user named, and the tools that may depend on it."""

import os
from collections.abc import AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import get_args

from footwork.core.errors import SettingsError
from footwork.core.records import digest
from footwork.core.settings.research import ToolSettings
from footwork.core.settings.teacher import ModelChoice, Role, TeacherSettings, Temperatures
from footwork.envs.research.site import Site, needs_reader, open_site
from footwork.models.chat import Ledger, Teacher, open_teacher, read_spending
from footwork.models.chat.ledger import check_cap
from footwork.models.chat.targets import LOCAL, choose_targets
from footwork.models.images import read_image
from footwork.store.workspace import Workspace

MODEL_KEY_VARIABLE = "FOOTWORK_MODEL_KEY"


@dataclass(frozen=True)
class Teaching:
    """Holding one contacts nothing: each stage opens the teacher for itself."""

    workspace: Workspace
    model: str
    base_url: str | None
    max_cost: float | None
    own_settings: TeacherSettings | None = None  # In place of the workspace's.

    @property
    def settings(self) -> TeacherSettings:
        return self.own_settings or self.workspace.settings.teacher

    def identity(self, *roles: Role) -> str:
        """Stands for all that shapes the replies of these roles."""
        settings = self.settings
        targets = choose_targets(settings, self.model, self.base_url)
        return digest(
            settings.max_output_tokens,
            *(
                (to.model, to.server and to.server.base_url, getattr(settings.temperatures, role))
                for role, to in targets.items()
                if role in roles
            ),
        )

    def open(
        self, share: float = 1.0, stages: Collection[str] = (), ledger: Ledger | None = None
    ) -> AbstractAsyncContextManager[Teacher]:
        """`stages` may together take `share` of what all other stages have left of the cap."""
        cap, workspace = self.max_cost, self.workspace
        if cap is not None and share < 1:
            lines = read_spending(workspace.database).stages
            others = sum(line.cost_usd or 0 for line in lines if line.stage not in stages)
            cap = min(cap, others + share * (cap - others))
        return open_teacher(
            self.settings,
            workspace.database,
            model=self.model,
            base_url=self.base_url,
            max_cost=cap,
            read_blob=partial(read_image, workspace.blobs),
            ledger=ledger,
            cluster=workspace.cluster,
        )

    def cut_short(self, what: str) -> str:
        return (
            f"{what} stopped at its share of the ${self.max_cost:g} cap; run the same command "
            "with a higher --max-cost to go on from here."
        )


def named_teacher(
    workspace: Workspace, model: str | None, base_url: str | None, max_cost: float | None
) -> Teaching | None:
    """The teacher on the command line or in the settings, checked; None for the built-in one."""
    name = model or workspace.settings.teacher.model
    if not name:
        if base_url or max_cost is not None:
            raise SettingsError("--base-url and --max-cost need a teacher; add --teacher MODEL.")
        return None
    check_cap(max_cost)
    choose_targets(workspace.settings.teacher, name, base_url)
    return Teaching(workspace, name, base_url, max_cost)


def one_model(
    workspace: Workspace, choice: ModelChoice, max_cost: float | None, **changes: object
) -> Teaching:
    """A model in every role, whatever `[teacher]` names. It gets no key but its own."""
    assert choice.model
    roles = dict.fromkeys(get_args(Role), choice)
    settings = workspace.settings.teacher.model_copy(update=dict(ModelChoice()) | roles | changes)
    choose_targets(settings, choice.model, None)
    return Teaching(workspace, choice.model, None, max_cost, settings)


def served(
    workspace: Workspace,
    model: str,
    url: str | None,
    temperature: float,
    max_cost: float | None = None,
) -> Teaching:
    """A model that is to act as the agent: at an endpoint, or else in this process."""
    key = MODEL_KEY_VARIABLE if url and os.environ.get(MODEL_KEY_VARIABLE) else None
    choice = ModelChoice(model=model, base_url=url or LOCAL, api_key_env=key)
    return one_model(workspace, choice, max_cost, temperatures=Temperatures(solver=temperature))


def require_teacher(teaching: Teaching | None, what: str) -> Teaching:
    if teaching is None:
        raise SettingsError(f"{what} needs a model as teacher; add --teacher MODEL.")
    return teaching


@asynccontextmanager
async def working_site(
    workspace: Workspace, tools: ToolSettings, teaching: Teaching | None
) -> AsyncIterator[Site]:
    """The site as a student uses it. The teacher is opened only if `visit` needs its reader."""
    reads = needs_reader(workspace, tools)
    async with (
        teaching.open() if teaching and reads else nullcontext() as teacher,
        open_site(workspace, tools, teacher.reader if teacher else None) as site,
    ):
        yield site
