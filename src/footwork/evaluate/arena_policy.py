"""A model that was trained on WebArena's observations and actions, as a policy."""

import re
from collections.abc import Sequence
from typing import Any

from footwork.core.briefs import feedback_of, page_with_ids
from footwork.core.errors import OutageError
from footwork.core.prompts import Prompts
from footwork.core.protocols import History
from footwork.core.records import Element, Observation, Step, Turn, Usage
from footwork.core.turns import CANNOT_BE_DONE, DONE, answer_turn, call_turn, inert
from footwork.models.chat import BadReplyError, ChatModel
from footwork.models.messages import Message
from footwork.web.browser.view import describe

PROMPT = "webarena_agent"
_PATIENCE = 3  # Replies in a row that cannot be read, or that repeat an action.
_FENCED = re.compile(r"```(.*?)```", re.DOTALL)
_ID = r" ?\[(?P<id>\d{1,9})\]"
# A pattern, the tool that it means, and the arguments that it does not spell out.
_GRAMMAR: tuple[tuple[str, str, dict[str, Any]], ...] = (
    (rf"click{_ID}", "click", {}),
    (rf"hover{_ID}", "hover", {}),
    (rf"type{_ID} ?\[(?P<text>.*)\] ?\[0\]", "type", {"enter": False}),
    (rf"type{_ID} ?\[(?P<text>.*)\] ?\[1\]", "type", {"enter": True}),
    (rf"type{_ID} ?\[(?P<text>.*)\]", "type", {"enter": True}),
    (rf"select{_ID} ?\[(?P<option>.+)\]", "select", {}),
    (r"press ?\[(?P<keys>.+)\]", "press", {}),
    (r"scroll ?\[?(?:direction=)?(?P<direction>up|down)\]?", "scroll", {}),
    (r"goto ?\[(?P<url>.+)\]", "goto", {}),
    ("go_back", "go_back", {}),
    ("go_forward", "go_forward", {}),
    ("new_tab", "tab", {"action": "new"}),
    (r"tab_focus ?\[(?P<index>\d{1,9})\]", "tab", {}),
    ("close_tab", "tab", {"action": "close"}),
)
_STOP = re.compile(r"stop(?: ?\[(.*)\])?", re.DOTALL)


class ArenaPolicy:
    name = "model"

    def __init__(self, model: ChatModel, prompts: Prompts, *, stage: str, attempt: int) -> None:
        self._model = model
        self._system = Message(role="system", content=prompts.render(PROMPT))
        self._stage = stage
        self._attempt = attempt

    async def act(self, history: History) -> Step:
        messages = [self._system, Message(role="user", content=inert(situation(history)))]
        usage, turn = Usage(), Turn(text="")
        for retry in range(_PATIENCE):
            try:
                attempt = _PATIENCE * self._attempt + retry
                reply = await self._model.reply(messages, stage=self._stage, attempt=attempt)
            except BadReplyError as error:
                if error.fault == "overflow":
                    raise
                if error.fault == "rejected":
                    raise OutageError(str(error)) from None
                reply = error.reply
            usage, turn = usage + reply.usage, read_action(reply.text)
            if turn.call or turn.answer:
                break
        if (
            turn.call
            and [s.turn.call for s in history.steps[-_PATIENCE:]] == [turn.call] * _PATIENCE
        ):
            turn = Turn(text="The same action was taken three times in a row.")
        return Step(observation=history.observation, turn=turn, usage=usage)


def read_action(reply: str) -> Turn:
    """The first action between triple backticks. Malformed if there is none."""
    if not (fenced := _FENCED.search(reply)):
        return Turn(text=reply)
    thought, action = reply[: fenced.start()].strip(), fenced[1].strip()
    if stop := _STOP.fullmatch(action):
        answer = (stop[1] or "").strip() or DONE
        return answer_turn(thought, CANNOT_BE_DONE if answer.casefold() == "n/a" else answer)
    for pattern, tool, implied in _GRAMMAR:
        if found := re.fullmatch(pattern, action, re.DOTALL):
            given = {k: int(v) if k in ("id", "index") else v for k, v in found.groupdict().items()}
            return call_turn(thought, tool, **given, **implied)
    return Turn(text=reply)


def situation(history: History) -> str:
    seen = history.observation
    parts = {
        "OBSERVATION": f"\n{_tree(seen)}",
        "URL": f" {seen.url}",
        "OBJECTIVE": f" {history.instruction}",
        "PREVIOUS ACTION": f" {_last_action(history.steps, seen)}",
    }
    return "\n".join(f"{name}:{text}" for name, text in parts.items())


def _tree(seen: Observation) -> str:
    heading, *lines = page_with_ids(seen.text).splitlines() or [""]
    title = heading.removeprefix("Page: ").rpartition(" (")[0]
    tabs = lines.pop(0) if lines and lines[0].startswith("Tabs: ") else f"Tab 0 (current): {title}"
    controls = {describe(element): element for element in seen.elements}
    between = re.compile(f"({'|'.join(map(re.escape, controls)) or '(?!)'})")
    pieces = (piece.strip(" |") for line in lines for piece in between.split(line))
    nodes = (_node(controls[p]) if p in controls else f"StaticText {p!r}" for p in pieces if p)
    return "\n\t".join([f"{tabs}\n\nRootWebArea {title!r}", *nodes])


def _node(element: Element) -> str:
    facts = [f"{state}: True" for state in element.states]
    facts += [f"value: {element.value!r}"] * bool(element.value)
    facts += [f"options: {', '.join(element.options)}"] * bool(element.options)
    return " ".join([f"[{element.id}] {element.role} {element.name!r}", *facts])


def _last_action(steps: Sequence[Step], seen: Observation) -> str:
    if not steps or (call := steps[-1].turn.call) is None:
        return "None"
    words = [call.name, *(f"[{value}]" for key, value in call.arguments.items() if key != "enter")]
    if target := steps[-1].target:
        words.append(f"where [{call.arguments['id']}] is {target.role} {target.name!r}")
    return f"{' '.join(words)}. {feedback_of(seen.text)}".strip()
