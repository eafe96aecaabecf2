"""What the default models can read: English well, and no script but the Latin one."""

import re
from collections.abc import Iterable
from itertools import islice

from footwork.core.records import Page

_LETTER = re.compile(r"[^\W\d_]")
_LATIN = re.compile(r"[A-Za-z\u00c0-\u024f\u1e00-\u1eff]")
_ENGLISH = re.compile(r"\b(?:the|and|of|to|is|with|that|this|by|for)\b", re.IGNORECASE)
_ADDRESS = re.compile(r"\]\(\S*\)")
_MOST_FOREIGN = 0.15  # Of the letters. Commands and names are Latin in any language.
_LETTERS_TO_AN_ENGLISH_WORD = 150  # English prose has one of those words in about 30.
_PAGES, _CHARACTERS = 200, 20_000


def is_latin(text: str) -> bool:
    return len(_LATIN.findall(text)) >= (1 - _MOST_FOREIGN) * len(_LETTER.findall(text))


def is_english(pages: Iterable[Page]) -> bool:
    text = _ADDRESS.sub("", " ".join(p.markdown[:_CHARACTERS] for p in islice(pages, _PAGES)))
    common = len(_ENGLISH.findall(text)) * _LETTERS_TO_AN_ENGLISH_WORD
    return is_latin(text) and common >= len(_LETTER.findall(text))
