"""The settings in `footwork.toml`, one section per concern."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from footwork.core.errors import SettingsError
from footwork.core.records import Record
from footwork.core.settings.browser import BrowserSettings, FormLoginSettings, IsolationSettings
from footwork.core.settings.cluster import ClusterSettings
from footwork.core.settings.evaluation import EvalSettings, WebArenaSettings
from footwork.core.settings.open_web import OpenWebSettings
from footwork.core.settings.operate import OperateSettings
from footwork.core.settings.paths import LocalPath
from footwork.core.settings.research import AskSettings, TaskSettings, ToolSettings
from footwork.core.settings.synthesis import CurateSettings, SynthSettings
from footwork.core.settings.teacher import TeacherSettings
from footwork.core.settings.training import AgentSettings, DpoSettings, RlSettings, TrainSettings
from footwork.core.settings.web import CrawlSettings


class Settings(Record):
    """Everything that a workspace can set."""

    seed: int = 0
    parts: LocalPath | None = None  # A Python file with the user's own.
    crawl: CrawlSettings = CrawlSettings()
    browser: BrowserSettings = BrowserSettings()
    login: FormLoginSettings = FormLoginSettings()
    isolation: IsolationSettings = IsolationSettings()
    operate: OperateSettings = OperateSettings()
    tools: ToolSettings = ToolSettings()
    ask: AskSettings = AskSettings()
    open_web: OpenWebSettings = OpenWebSettings()
    tasks: TaskSettings = TaskSettings()
    agent: AgentSettings = AgentSettings()
    train: TrainSettings = TrainSettings()
    rl: RlSettings = RlSettings()
    dpo: DpoSettings = DpoSettings()
    teacher: TeacherSettings = TeacherSettings()
    synth: SynthSettings = SynthSettings()
    curate: CurateSettings = CurateSettings()
    eval: EvalSettings = EvalSettings()
    webarena: WebArenaSettings = WebArenaSettings()
    cluster: ClusterSettings = ClusterSettings()

    @property
    def of_the_work(self) -> dict[str, object]:
        """All but where it is done."""
        return self.model_dump(exclude={"cluster"})


def read_settings(path: Path) -> Settings:
    """Read a settings file, refusing unknown keys. No error repeats a value: it may be secret."""
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Settings.model_validate(written, context={"folder": path.absolute().parent})
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, OSError, RecursionError) as error:
        raise SettingsError(f"{path} cannot be read as UTF-8 TOML ({error}); mend it.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            raise SettingsError(f"{path}: unknown key {key}; remove or correct it.") from None
        raise SettingsError(f"{path}: {key} is wrong. {problem['msg']}.") from None
