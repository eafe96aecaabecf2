"""Facts that sentences state in one of a few common forms."""

import re
from collections.abc import Iterator, Sequence

from footwork.core.sentences import sentences
from footwork.envs.research.collections import plain
from footwork.teachers.builtin.facts.model import Fact
from footwork.teachers.builtin.facts.values import attribute_of, is_value, key_value_fact

_MAX_SENTENCE = 400
_COUNT = r"(?:-?[$€£]?\d(?:[\d,.]*\d)?|zero|one|two|three|four|five|six|seven|eight|nine|ten)"
_UNIT = r"(?: ?%| ?°[CF]?| ?(?!(?:and|or|on|in|if|for|which|by|to|but)\b)[A-Za-z][\w/]*)?"
_LITERAL = rf"`[^`]{{1,30}}`|{_COUNT}{_UNIT}|on|off|true|false"
# A value counts only where its clause ends with it: "5 on Linux" and "5, or 6 if" are not facts.
_CLAUSE_END = r"(?: \((?:(?P<gloss>`[^`]+`)|[^()]*)\))?(?=\.?$|\)|;|, (?:which|meaning|so|and) )"
_VALUE = rf"(?P<value>{_LITERAL}){_CLAUSE_END}"
_PROPER = r"[A-Z][\w'’-]+(?: [A-Z][\w'’-]+){0,3}"
_ANY_VALUE = rf"(?P<value>{_LITERAL}|{_PROPER})(?=\.?$|;|,? and (?:its|an?|the|it) )"
_ITSELF = r"(?:It|This|(?:This|The) \w+)"
_ATTRIBUTE = r"(?P<attribute>[a-z]+(?: [a-z]+){0,2}?)"
_ATTRIBUTE_OF = re.compile(rf"The {_ATTRIBUTE} of ")
_DEFAULTS = (
    re.compile(rf"(?:^T|[;,] t)he default(?: value| setting)? is {_VALUE}"),
    re.compile(rf"^(?:{_ITSELF} defaults|Defaults) to {_VALUE}"),
    re.compile(rf"(?:^|\()[Dd]efault(?: value)?(?::| is)? {_VALUE}"),
    re.compile(rf"^{_ITSELF} is (?P<value>{_LITERAL}) by default(?P<gloss>)\.$"),
    re.compile(rf"^By default,? (?:it|this \w+) is (?:set to )?{_VALUE}"),
)
_LIMIT = re.compile(
    rf"^The (?P<limit>minimum|maximum)(?: allowed)?(?: value| setting)? is {_VALUE}"
)
_RELEASE = r"\d{1,4}(?:\.\d{1,4})+|\d{2,4}"
_ADDED = re.compile(rf"(?:New|Added|Introduced) in version (?P<value>{_RELEASE})\.?$")
# A note that goes on in any other way may be about one argument or one use of the term.
_DEPRECATED = re.compile(
    rf"Deprecated since version (?P<value>{_RELEASE})(?:, [a-z ]+ version (?:{_RELEASE}))?"
    r"(?:\.?$|: (?:Use|Deprecated|Superseded|(?:Calls to this|This) (?!argument|parameter)\w+) )"
)
_HISTORY = re.compile(rf"^[A-Z][a-z]+ (?:in|since) version ({_RELEASE})")
_EVENT = r"(?P<verb>\w{3,}ed|built|born|written|made|found|bred|grown)"
_QUANTITY = re.compile(
    rf"The (?P<attribute>(?:default|maximum|minimum|largest|smallest|standard|recommended|best)"
    rf"(?: [\w`'-]+){{1,7}}?) is {_VALUE}"
)
_VAGUE = re.compile(
    r"\b(?:this|that|these|such|it|them|value|setting|behaviou?r|case|default$)\b", re.IGNORECASE
)


def defined_facts(paragraphs: Sequence[str]) -> Iterator[Fact]:
    """What a definition says of its term: default, limits, versions and `Key: value` lines."""
    for paragraph in paragraphs:
        if fact := key_value_fact(paragraph):
            yield fact
            continue
        for sentence in _sentences(paragraph):
            if match := next(filter(None, (form.search(sentence) for form in _DEFAULTS)), None):
                yield _stated("default", match, "default")
            elif match := _LIMIT.match(sentence):
                yield _stated(f"{match['limit']} value", match)
            elif match := _DEPRECATED.match(sentence):
                yield _stated("deprecated", match, "version")
            elif (match := _ADDED.match(sentence)) and _opens_history(match["value"], paragraphs):
                yield _stated("added", match, "version")


def named_facts(name: str, paragraph: str) -> Iterator[Fact]:
    """What a paragraph says of a page's subject. "It" is that subject until another is named."""
    itself = rf"(?:The )?`?{re.escape(name)}`?"
    who = f"(?:{itself}|It)"
    event = rf"{who} was (?:first )?{_EVENT} (?:[^,.;\d]{{0,40}} )?in (?P<value>[12]\d\d\d)\b"
    in_focus = False
    for sentence in _sentences(paragraph):
        opens = sentence.removeprefix("The ").removeprefix("`").startswith(name)
        in_focus = opens or sentence.startswith(name) or (in_focus and sentence.startswith("It"))
        # A form that holds the name is slow to compile, so it waits for a sentence that may fit.
        forms = {
            rf"^The {_ATTRIBUTE} of {itself} is {_ANY_VALUE}": name in sentence
            and _ATTRIBUTE_OF.match(sentence),
            rf"^{who} has an? {_ATTRIBUTE} of {_ANY_VALUE}": in_focus and " has a" in sentence,
            rf"\b[Ii]ts {_ATTRIBUTE} is {_ANY_VALUE}": in_focus,
        }
        for form in filter(forms.get, forms):
            for match in re.finditer(form, sentence):
                if attribute_of(match["attribute"]) and is_value(plain(match["value"])):
                    yield _stated(match["attribute"], match)
        if in_focus and " was " in sentence and (dated := re.match(event, sentence)):
            yield _stated(dated["verb"], dated, "year")


def section_facts(paragraph: str) -> Iterator[Fact]:
    """Quantities that running prose states, such as "The maximum line length is 80"."""
    for sentence in _sentences(paragraph):
        if (match := _QUANTITY.match(sentence)) and not _VAGUE.search(match["attribute"]):
            yield _stated(plain(match["attribute"]), match, "section")


def _opens_history(version: str, paragraphs: Sequence[str]) -> bool:
    """A term that changed before a version was not added in it; only some part of it was."""
    noted = [match[1] for match in map(_HISTORY.match, paragraphs) if match]
    return version == min([version, *noted], key=lambda text: [*map(int, text.split("."))])


def _sentences(paragraph: str) -> list[str]:
    return [sentence for sentence in sentences(paragraph) if len(sentence) <= _MAX_SENTENCE]


def _stated(attribute: str, match: re.Match[str], family: str = "attribute") -> Fact:
    gloss = match.groupdict().get("gloss")
    aliases = (plain(gloss),) if gloss else ()
    return Fact(attribute, plain(match["value"]), plain(match.string), aliases, family)
