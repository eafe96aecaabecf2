"""Put a question into words that belong to its split."""

import random
import tomllib
from functools import cache
from pathlib import Path

from footwork.core.records import Split

_CASUAL_SHARE = 0.15
_LONG_SUBJECT = 12  # Words.


@cache
def _wordings() -> dict[str, dict[Split, list[str]]]:
    return tomllib.loads(Path(__file__).with_name("wordings.toml").read_text("utf-8"))


def all_wordings(split: Split) -> str:
    return " ".join(each for family in _wordings().values() for each in family[split])


def choose_wording(family: str, split: Split, subject: str, rng: random.Random) -> str:
    """A `str.format` template. Some are typed the way people type into a search box."""
    templates = _wordings()[family][split]
    if len(subject.split()) > _LONG_SUBJECT:  # A verb that came after it would be lost.
        templates = [t for t in templates if "{subject} " not in t] or templates
    template = rng.choice(templates)
    if rng.random() < _CASUAL_SHARE:
        return template.lower().rstrip("?.")
    return template
