"""The task files of WebArena and of WebArena-Verified."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, JsonValue, model_validator

from footwork.core.records import ArenaCheck, PageTest, Record, Task, VerifiedCheck, digest
from footwork.envs.browser.arena_calls import check_locator, check_page_address

PLACEHOLDER = re.compile(r"__[A-Z]+(?:_[A-Z]+)*__")
_Text = Annotated[str, Field(pattern=r"\S")]
_Phrases = Annotated[tuple[str, ...], Field(min_length=1)]


class _Contents(Record):
    exact_match: str | None = None
    must_include: _Phrases | tuple[()] = ()

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not self.model_fields_set or all(value == () for _, value in self if value is not None):
            raise ValueError("give exact_match or must_include")
        return self


class _Answers(_Contents):
    fuzzy_match: _Phrases | tuple[()] | Literal["N/A"] = ()


class _Target(BaseModel):
    url: Annotated[str, AfterValidator(check_page_address)]
    locator: Annotated[str, AfterValidator(check_locator)]
    prep_actions: tuple[str, ...] = ()
    required_contents: _Contents

    def test(self) -> PageTest:
        contents = self.required_contents
        return PageTest(
            url=self.url,
            locator=self.locator,
            preparation=self.prep_actions,
            exact=contents.exact_match,
            includes=contents.must_include if contents.exact_match is None else (),
        )


class _Evaluators(BaseModel):
    eval_types: list[Literal["string_match", "url_match", "program_html"]] = Field(min_length=1)
    reference_answers: _Answers | None = None
    reference_url: str = ""
    url_note: Literal["GOLD in PRED"] = "GOLD in PRED"
    program_html: list[_Target] = []
    string_note: str = ""

    @model_validator(mode="before")
    @classmethod
    def _without_the_unused(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(named := given.get("eval_types"), list):
            return given
        unused = {part for kind, part in _PARTS.items() if kind not in named}
        return {key: value for key, value in given.items() if key not in unused}

    @model_validator(mode="after")
    def _has_the_used(self) -> Self:
        for kind in self.eval_types:
            if not getattr(self, _PARTS[kind]):
                raise ValueError(f"{kind} needs {_PARTS[kind]}")
        return self

    def check(self) -> ArenaCheck:
        answers = self.reference_answers or _Answers.model_construct()
        means = answers.fuzzy_match
        return ArenaCheck(
            exact=answers.exact_match,
            includes=answers.must_include,
            means=() if isinstance(means, str) else means,
            infeasible=self.string_note if isinstance(means, str) else None,
            url=self.reference_url or None,
            pages=tuple(target.test() for target in self.program_html),
        )


_PARTS = {
    "string_match": "reference_answers",
    "url_match": "reference_url",
    "program_html": "program_html",
}


class _Row(BaseModel):
    task_id: int = Field(ge=0)
    intent: _Text
    sites: list[str] = Field(min_length=1)
    intent_template: str = ""
    intent_template_id: str = ""

    def _task(self, starts: list[str], check: ArenaCheck | VerifiedCheck, **more: Any) -> Task:
        return Task(
            id=digest(self.task_id, self.intent, starts, check),
            skill="operate",
            instruction=self.intent,
            start=starts[0],
            tabs=tuple(starts[1:]),
            check=check,
            number=str(self.task_id),
            site=" + ".join(sorted(self.sites)),
            cluster=self.intent_template_id,
            **more,
        )

    @property
    def template(self) -> str | None:
        """What the papers' subset has one task of. It has none that takes several sites."""
        return (self.intent_template or self.intent) if len(self.sites) == 1 else None


class ArenaRow(_Row):
    start_url: _Text
    storage_state: str = ""
    eval: _Evaluators

    def task(self) -> Task:
        return self._task(
            [url.strip() for url in self.start_url.split("|AND|")],
            self.eval.check(),
            kind=" + ".join(self.eval.eval_types),
            writes="program_html" in self.eval.eval_types,
            login=PurePosixPath(self.storage_state).name or None,
        )


class _Expected(BaseModel):
    task_type: str = ""


class _Evaluator(BaseModel):
    evaluator: Literal["AgentResponseEvaluator", "NetworkEventEvaluator"]
    expected: _Expected


class VerifiedRow(_Row):
    start_urls: list[_Text] = Field(min_length=1)
    eval: list[_Evaluator] = Field(min_length=1)
    revision: int

    def task(self, written: dict[str, JsonValue], sites: Mapping[str, str]) -> Task:
        """`written` is the row with its placeholders, and with its numbers as numbers."""
        own = {name: url for name, url in sites.items() if name.strip("_").lower() in self.sites}
        kind = self.eval[0].expected.task_type.lower()
        with_accounts = sorted(set(self.sites) - {"map", "wikipedia"})
        return self._task(
            self.start_urls,
            VerifiedCheck(row=written, sites=own),
            kind=kind,
            writes=kind == "mutate",
            login=f"{'.'.join(with_accounts)}_state.json" if with_accounts else None,
        )


def with_sites(value: Any, sites: Mapping[str, str]) -> Any:
    """A row with the placeholders that have an address replaced, wherever they stand."""
    if isinstance(value, dict):
        return {key: with_sites(item, sites) for key, item in value.items()}
    if isinstance(value, list):
        return [with_sites(item, sites) for item in value]
    if isinstance(value, str):
        return PLACEHOLDER.sub(lambda found: sites.get(found[0], found[0]), value)
    return value
