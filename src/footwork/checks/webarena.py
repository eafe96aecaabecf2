"""WebArena's evaluators as they are published, and as they would be without their known faults."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qs, urlparse

from footwork.checks.answers import same_answer
from footwork.checks.sites import WRONG_PAGE, WRONG_STATE, mentions
from footwork.core.records import ACTIONS_TAKEN, LOCATED, ArenaCheck, Outcome, PageTest, Verdict

NOT_APPLICABLE = "n/a"
_OR = " |OR| "
_WRONG_ANSWER = "wrong answer"


class _Finding(NamedTuple):
    official: bool
    strict: bool
    cause: str
    wanted: str


def arena_verdict(check: ArenaCheck, outcome: Outcome, *, judged_right: bool = False) -> Verdict:
    """A judge may find the answer right where its words differ: see `is_for_a_judge`."""
    findings = [
        *_on_the_answer(check, outcome, judged_right),
        *([_on_the_address(check.url, outcome.url or "")] if check.url else []),
        *_on_the_pages(check.pages, outcome),
    ]
    fault = next((finding for finding in findings if not finding.official), None)
    return Verdict(
        passed=fault is None,
        reason=f"expected {fault.wanted}" if fault else "every evaluator passes",
        cause=fault.cause if fault else "",
        strict=all(finding.strict for finding in findings),
    )


def is_for_a_judge(check: ArenaCheck, outcome: Outcome) -> bool:
    """Whether a judge's yes would change a verdict."""
    with_yes = arena_verdict(check, outcome, judged_right=True)
    without = arena_verdict(check, outcome)
    differs = (with_yes.passed, with_yes.strict) != (without.passed, without.strict)
    return differs and bool(outcome.answer)


def _on_the_answer(check: ArenaCheck, outcome: Outcome, judged_right: bool) -> Iterator[_Finding]:
    from nltk.tokenize import word_tokenize

    answer = _cleaned(NOT_APPLICABLE if outcome.gave_up else outcome.answer or "")
    text = _cleaned(answer)  # Twice, as published.
    if check.exact is not None:
        equal = text == _cleaned(check.exact)
        alike = equal or bool(text and same_answer(outcome.answer or "", check.exact))
        yield _Finding(equal, alike, _WRONG_ANSWER, repr(check.exact))
    for phrase in check.includes:
        wanted = _cleaned(phrase)
        by_token = len(check.includes) == 1 and len(wanted) == 1
        found = wanted in (word_tokenize(text, preserve_line=True) if by_token else text)
        yield _Finding(found, _says_any(text, phrase), _WRONG_ANSWER, repr(phrase))
    for meaning in check.means:
        found = judged_right or text == _cleaned(meaning)
        yield _Finding(found, found, _WRONG_ANSWER, repr(meaning))
    if check.infeasible is not None:
        found = judged_right or text == NOT_APPLICABLE
        has_looked = bool(outcome.state.get(ACTIONS_TAKEN))
        yield _Finding(found, found and has_looked, "answered the unanswerable", "N/A")


def _on_the_address(reference: str, final: str) -> _Finding:
    """As published, a path may be any part of the final one, and all queries are pooled."""
    path, query = _parts(final)
    choices = [_parts(url) for url in reference.split(_OR)]
    pooled: dict[str, set[str]] = {}
    for _, wanted in choices:
        for name, values in wanted.items():
            pooled.setdefault(name, set()).update(values)

    def has(wanted: dict[str, set[str]]) -> bool:
        return all(values & query.get(name, set()) for name, values in wanted.items())

    official = any(wanted in path for wanted, _ in choices) and has(pooled)
    strict = any(
        f"{path}/".startswith(f"{wanted.rstrip('/')}/") and has(parameters)
        for wanted, parameters in choices
    )
    return _Finding(official, strict, WRONG_PAGE, reference)


def _on_the_pages(tests: tuple[PageTest, ...], outcome: Outcome) -> Iterator[_Finding]:
    located = outcome.state.get(LOCATED)
    if tests and not (isinstance(located, list) and len(located) == len(tests)):
        yield _Finding(False, False, WRONG_STATE, "pages that were not read")
        return
    for test, found in zip(tests, located if isinstance(located, list) else (), strict=False):
        text = _cleaned(str(found))
        if test.exact is not None:
            equal = text == _cleaned(test.exact)
            spaced_alike = text.split() == _cleaned(test.exact).split()
            yield _Finding(equal, spaced_alike, WRONG_STATE, f"{test.exact!r} at {test.url}")
        for phrase in test.includes:
            anywhere = any(_cleaned(choice) in text for choice in phrase.split(_OR))
            wanted = f"{phrase!r} at {test.url}"
            yield _Finding(anywhere, _says_any(text, phrase), WRONG_STATE, wanted)


def _says_any(text: str, phrase: str) -> bool:
    return any(mentions(text, _cleaned(choice)) for choice in phrase.split(_OR))


def _cleaned(text: str) -> str:
    text = text.strip()
    quoted = text.startswith(("'", '"')) and text.endswith(text[0])
    return (text[1:-1] if quoted else text).lower()


def _parts(url: str) -> tuple[str, dict[str, set[str]]]:
    parts = urlparse(url.rstrip("/"))
    return parts.netloc + parts.path, {k: set(v) for k, v in parse_qs(parts.query).items()}
