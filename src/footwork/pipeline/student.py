"""A trained student's folder: an ordinary Hugging Face model, with a record of its tools."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from footwork.core.errors import ModelError, WorkspaceError
from footwork.core.prompts import Prompts
from footwork.core.records import Record, Skill, Tool
from footwork.core.settings import Settings
from footwork.core.settings.browser import ViewSettings
from footwork.core.settings.research import ToolSettings
from footwork.core.settings.training import AgentSettings
from footwork.envs.browser.tools import TOOLS as BROWSER_TOOLS
from footwork.envs.research.own_parts import tools_for
from footwork.pipeline.state import read_state
from footwork.store.workspace import Workspace

MANIFEST_FILE = "footwork.json"
MODEL_FORMAT = 1


class _Versioned(BaseModel):
    format: int


class Manifest(Record):
    """How a model was trained to be used."""

    format: Literal[1] = 1
    skill: Skill = "research"
    base: str
    tools: ToolSettings
    agent: AgentSettings
    view: ViewSettings = ViewSettings()

    def settings_for(self, settings: Settings) -> Settings:
        """A workspace's settings, with the browser's window as the model knows it."""
        browser = settings.browser.model_copy(update=dict(self.view))
        return settings.model_copy(update={"browser": browser})


class Student(Record):
    """A model, with the tools and prompts that it is to be run with."""

    model: str
    manifest: Manifest
    prompt_folder: Path

    @property
    def prompts(self) -> Prompts:
        return Prompts(self.prompt_folder)

    @property
    def tools(self) -> Sequence[Tool]:
        return BROWSER_TOOLS if self.manifest.skill == "operate" else tools_for(self.manifest.tools)

    @property
    def system_prompt(self) -> str:
        """The name of its template."""
        return f"{self.manifest.skill}_agent"


def untrained(workspace: Workspace, model: str, skill: Skill | None = None) -> Student:
    """A model that Footwork has not trained runs with the workspace's settings."""
    settings, skill = workspace.settings, skill or read_state(workspace).skill
    agent = settings.agent
    if skill == "operate":
        agent = agent.model_copy(update={"max_steps": settings.operate.max_steps})
    manifest = Manifest(
        skill=skill, base=model, tools=settings.tools, agent=agent, view=settings.browser.view
    )
    return Student(model=model, manifest=manifest, prompt_folder=workspace.folder / "prompts")


def folder_files(student: Student) -> dict[str, str]:
    """What Footwork adds to the folder of a model trained from this one."""
    return {
        MANIFEST_FILE: student.manifest.model_dump_json(indent=2),
        f"prompts/{student.system_prompt}.j2": student.prompts.source(student.system_prompt),
    }


def is_student(model: str | None) -> bool:
    """Whether it is one that Footwork trained, as the workspace's own is."""
    return model is None or (Path(model).expanduser() / MANIFEST_FILE).is_file()


def find_student(
    workspace: Workspace, model: str | None = None, skill: Skill | None = None
) -> Student:
    """The model that was named, or else the one that the workspace trained last."""
    if model is None:
        trained = read_state(workspace).student
        if trained is None or not (workspace.folder / trained).is_dir():
            raise WorkspaceError(
                f"{workspace.folder} has no trained model; run `footwork learn URL`, or name one "
                "with --model."
            )
        model = str(workspace.folder / trained)
    path = Path(model).expanduser() / MANIFEST_FILE
    if not path.is_file():
        return untrained(workspace, model, skill)
    try:
        text = path.read_bytes()
        if _Versioned.model_validate_json(text).format > MODEL_FORMAT:
            raise ModelError(f"{model} was saved by a newer release; upgrade Footwork.")
        manifest = Manifest.model_validate_json(text)
    except ValidationError:
        raise ModelError(f"{path} is damaged; restore it, or train again.") from None
    if skill and manifest.skill != skill:
        raise ModelError(
            f"{model} was trained for the {manifest.skill} skill; run `footwork learn URL --skill "
            f"{skill}`, or name another with --model."
        )
    return Student(model=str(path.parent), manifest=manifest, prompt_folder=path.parent / "prompts")
