"""Published sets of questions. A row's columns are known by their letters and digits alone."""

import ast
import base64
import hashlib
from contextlib import suppress
from itertools import cycle
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from footwork.core.records import AnswerCheck, Evidence, Task, digest

_Text = Annotated[str, Field(pattern=r"\S")]


def _written_out(value: object) -> object:
    """A table holds a nested value as Python prints it."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.literal_eval(value) if isinstance(value, str) else value
    return value


class _Pair(BaseModel):
    question: _Text = Field(validation_alias=AliasChoices("question", "problem"))
    answer: _Text = Field(validation_alias=AliasChoices("answer", "finalanswer"))

    def _task(self, **labels: Any) -> Task:
        check = AnswerCheck(accepted=(self.answer.strip(),))
        return Task(
            id=digest(self.question, check), instruction=self.question, check=check, **labels
        )


class SimpleQaRow(_Pair):
    metadata: Annotated[dict[str, Any], BeforeValidator(_written_out)]

    def task(self) -> Task:
        return self._task(kind=str(self.metadata.get("topic", "")))


class BrowseCompRow(_Pair):
    """Also BrowseComp-zh's. The question and the answer are encrypted with the canary."""

    canary: _Text
    problemtopic: str = ""

    @model_validator(mode="after")
    def _decrypted(self) -> Self:
        key = hashlib.sha256(self.canary.encode()).digest()
        try:
            self.question, self.answer = (
                bytes(a ^ b for a, b in zip(base64.b64decode(text), cycle(key))).decode()
                for text in (self.question, self.answer)
            )
        except ValueError:
            raise ValueError("its canary does not decrypt it; use the file as published") from None
        return self

    def task(self) -> Task:
        return self._task(kind=self.problemtopic, private=True)


class GaiaRow(_Pair):
    taskid: _Text
    level: _Text
    filename: str = ""

    @model_validator(mode="after")
    def _has_its_answer(self) -> Self:
        if self.answer == "?":
            raise ValueError("GAIA withholds the test split's answers; use the validation split")
        return self

    def task(self) -> Task | None:
        """None for one with an attachment."""
        labels = {"number": self.taskid, "difficulty": f"level {self.level}", "private": True}
        return None if self.filename else self._task(**labels)


class _WalkerInfo(BaseModel):
    kind: str = Field("", validation_alias=AliasChoices("hop", "type"))
    difficultylevel: str = ""
    sourcewebsite: list[str] = []


class WebWalkerRow(_Pair):
    rooturl: _Text
    info: _WalkerInfo = _WalkerInfo()

    def task(self) -> Task:
        site = urlsplit(self.rooturl).netloc
        return self._task(
            kind=self.info.kind,
            difficulty=self.info.difficultylevel.casefold(),
            site=site,
            cluster=next(iter(self.info.sourcewebsite), ""),
            evidence=tuple(Evidence(url=url) for url in self.info.sourcewebsite),
        )
