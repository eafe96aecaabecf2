"""The turn format of both skills: `<think>`, then `<tool_call>` or `<answer>`."""

import json
import math
import re

from pydantic import JsonValue, ValidationError

from footwork.core.records import ToolCall, Turn

NOT_FOUND = "not found"
CANNOT_BE_DONE = "cannot be done"
DONE = "done"
GIVING_UP = frozenset({NOT_FOUND, CANNOT_BE_DONE})
MAX_ARGUMENT_NESTING = 32
TURN_ENDINGS = ("</tool_call>", "</answer>")

_TAG_NAMES = "think|tool_call|tool_response|answer"
_TEXT = rf"(?:(?!</?(?:{_TAG_NAMES})>).)*"
_TURN = re.compile(
    rf"<think>(?P<thought>{_TEXT})</think>\s*"
    rf"(?:<tool_call>(?P<call>{_TEXT})</tool_call>|<answer>(?P<answer>{_TEXT})</answer>)",
    re.DOTALL,
)
_TAG_START = re.compile(rf"<(?=/?(?:{_TAG_NAMES}|image)>|\|)", re.IGNORECASE)


def inert(text: str) -> str:
    """Text in which nothing reads as a turn's tag, an image slot or a `<|chat|>` token."""
    return _TAG_START.sub("&lt;", text)


def parse_turn(text: str) -> Turn:
    """Read what a policy wrote. Anything but exactly one well-formed turn is malformed."""
    match = _TURN.fullmatch(text.strip())
    if match is None:
        return Turn(text=text)
    thought = match["thought"].strip()
    if match["call"] is None:
        return Turn(text=text, thought=thought, answer=match["answer"].strip() or None)
    try:
        call = ToolCall.model_validate_json(match["call"])
    except ValidationError:
        return Turn(text=text, thought=thought)
    return Turn(text=text, thought=thought, call=call if _can_be_stored(call.arguments) else None)


def _can_be_stored(value: JsonValue, room: int = MAX_ARGUMENT_NESTING) -> bool:
    """JSON has no NaN or infinity, and a record that nests too deeply cannot be read back."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return room > 0 and all(_can_be_stored(item, room - 1) for item in items)
    return not isinstance(value, float) or math.isfinite(value)


def can_open_turn(text: str) -> bool:
    """Whether a well-formed turn could start with this text."""
    return "<think>".startswith(text.lstrip()[: len("<think>")])


def call_turn(thought: str, name: str, /, **arguments: JsonValue) -> Turn:
    """A turn that calls a tool."""
    call = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    call = _TAG_START.sub(r"\\u003c", call)  # The same string to a JSON reader.
    return parse_turn(f"<think>{inert(thought)}</think>\n<tool_call>{call}</tool_call>")


def answer_turn(thought: str, answer: str) -> Turn:
    """A turn that ends the episode."""
    return parse_turn(f"<think>{inert(thought)}</think>\n<answer>{inert(answer)}</answer>")


def gives_up(answer: str) -> bool:
    """Whether an answer says that there is none."""
    return answer.casefold().strip(" .") in GIVING_UP
