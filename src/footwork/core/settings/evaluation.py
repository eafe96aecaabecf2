"""Settings of evaluation, and of WebArena's sites."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from footwork.core.records import Record
from footwork.core.settings.paths import LocalPath
from footwork.core.settings.teacher import ModelChoice

_Address = Annotated[
    str, Field(pattern=r"^https?://[^\s/]+\S*$"), AfterValidator(lambda url: url.rstrip("/"))
]


class JudgeChoice(ModelChoice):
    model: str


class EvalSettings(Record):
    """`[eval]`"""

    judges: tuple[JudgeChoice, ...] = ()  # Unless --judge names others.
    audit: NonNegativeInt = 100  # The most checked episodes that judges are tested on.
    temperature: float = Field(0.6, gt=0, allow_inf_nan=False)  # With several attempts.
    benchmark_steps: PositiveInt = 30
    screenshots: bool = False  # Whether an endpoint that is no student is shown them.


class WebArenaSettings(Record):
    """`[webarena]`"""

    sites: dict[str, _Address] = Field(default_factory=dict)  # By placeholder: GITLAB, MAP.
    auth: LocalPath = Field(Path(".auth"), validate_default=True)  # Its storage-state files.
    keep_writes: bool = False  # As the published runs do, in place of `[isolation]`.
    verifier: str = "webarena-verified"  # The command of that package.

    @property
    def placeholders(self) -> dict[str, str]:
        return {f"__{name.strip('_').upper()}__": url for name, url in self.sites.items()}
