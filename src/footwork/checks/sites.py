"""Whether an episode in the browser left the site, and the page, as its task asked."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from footwork.core.records import LAST_PAGE, Outcome, SiteCheck

WRONG_PAGE, WRONG_STATE = "wrong page", "wrong state"


def site_fault(check: SiteCheck, outcome: Outcome) -> str | None:
    """The first part of the check, answers aside, that the outcome does not meet."""
    if outcome.gave_up or outcome.answer is None:
        return "gave up" if outcome.gave_up else "did not finish"
    if check.path is not None and not is_at(outcome.url or "", check.path):
        return f"ended at {outcome.url}, not at {check.path}"
    for key, wanted in check.state.items():
        if outcome.state.get(key) != wanted:
            return f"{key} is {outcome.state.get(key)}, not {wanted}"
    pages = [(LAST_PAGE, check.shows, ()), *((p.path, p.shows, p.lacks) for p in check.probes)]
    for name, shown, lacking in pages:
        text = outcome.state.get(name)
        if not isinstance(text, str):
            if shown or lacking:
                return f"{name} was not read"
            continue
        for phrase in (*shown, *lacking):
            if mentions(text, phrase) != (phrase in shown):
                return f"{name} {'lacks' if phrase in shown else 'still shows'} {phrase!r}"
    return None


def is_at(url: str, wanted: str) -> bool:
    """The same path, and at least the wanted parameters: `/issues/1` is not `/issues/12`."""
    here, there = urlsplit(url), urlsplit(wanted)

    def parameters(query: str) -> set[tuple[str, str]]:
        return {(name, value.casefold().strip()) for name, value in parse_qsl(query)}

    return (
        unquote(here.path).rstrip("/") == unquote(there.path).rstrip("/")
        and parameters(there.query) <= parameters(here.query)
        and there.fragment in ("", here.fragment)
    )


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase is there as whole words, whatever the case and the spacing."""
    words = r"\s+".join(map(re.escape, phrase.split()))
    edge = "[A-Za-z0-9]"  # Other scripts may have no spaces between words.
    before, after = (bool(re.match(edge, end)) for end in (phrase.strip()[:1], phrase.strip()[-1:]))
    pattern = f"(?<!{edge})" * before + words + f"(?!{edge})" * after
    return re.search(pattern, text, re.IGNORECASE) is not None
