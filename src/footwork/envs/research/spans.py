"""Finding an answer in the text that it came from, so that it can be quoted."""

import re

from footwork.core.sentences import sentences
from footwork.envs.research.ranking import stems

_EDGE = "[A-Za-z0-9_]"  # Other scripts may have no spaces between words.
# A reader's tokenizer drops the symbols that it lacks, and adds and loses spaces.
_UNSEEN = r"[\s\\{}<>^~`]"
_FEW_WORDS = 2
_RAISED = {"2": "[2²]", "3": "[3³]"}
_COLUMN = re.compile(r"^[^:;]{1,40}: (?=\S)")
_OPENING = re.compile(
    r"^(?:(?:the )?default(?:s to| is| value is| value of)?|raises|returns) (?=\S)", re.IGNORECASE
)
_ARGUMENTS = re.compile(r"(?<=\w)(?:\(.*| \([^()]*)$")  # It copies a whole signature for a name.


def find(answer: str, text: str) -> re.Match[str] | None:
    """As whole words, in its own case if it stands so anywhere."""
    letters = [_RAISED.get(each) or re.escape(each) for each in answer if not each.isspace()]
    if not letters:
        return None
    before = f"(?<!{_EDGE})(?<![0-9][.,](?=[0-9]))" * bool(re.match(_EDGE, answer[0]))
    after = f"(?!{_EDGE})(?!(?<=[0-9])[.,][0-9])" * bool(re.match(_EDGE, answer[-1]))
    pattern = before + f"{_UNSEEN}{{0,3}}".join(letters) + after
    return re.search(pattern, text) or re.search(pattern, text, re.IGNORECASE)


def sentence_with(answer: str, text: str, question: str) -> str:
    """Of those that hold the answer, the one nearest to the question. Empty if none does."""
    holding = [each for each in sentences(text.replace(" … ", "\n")) if find(answer, each)]
    wanted = stems(question)
    return max(holding, key=lambda each: len(wanted & stems(each)), default="")


def support(answer: str, text: str, question: str) -> str:
    """As `sentence_with`, but an answer of several words may be pieced together from the text, and
    a yes or a no rests on the sentence that has most of the question's words."""
    if answer.casefold().rstrip(".") in ("yes", "no"):
        wanted = stems(question)
        is_held = 2 * len(wanted & stems(text)) > len(wanted)
    elif quote := sentence_with(answer, text, question):
        return quote
    else:
        wanted = stems(answer)
        is_held = len(answer.split()) > _FEW_WORDS and bool(wanted) and wanted <= stems(text)
    return max(sentences(text), key=lambda each: len(wanted & stems(each))) if is_held else ""


def shortened(answer: str) -> list[str]:
    """A reader's reply without what it copied around the answer; and then less and less of that."""
    bare = _OPENING.sub("", _COLUMN.sub("", answer.partition("; ")[0])).removesuffix(".")
    words = _ARGUMENTS.sub("", bare).split() or answer.split()
    return [" ".join(words[:count]) for count in range(len(words), (len(words) - 1) // 2, -1)]
