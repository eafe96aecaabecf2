"""Trajectories as the rows of chat datasets: TRL's, LLaMA-Factory's and OpenAI's."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from footwork.core.prompts import Prompts
from footwork.core.protocols import History
from footwork.core.records import Observation, Task, Tool, Trajectory, Turn
from footwork.core.turns import answer_turn, call_turn, inert
from footwork.models.messages import Message, image_of, text_of, to_messages

Row = dict[str, Any]

_OTHER_SLOT = re.compile("<(?=video>|audio>)")  # LLaMA-Factory would look for such a file.
_SHAREGPT_ROLES = {"user": "human", "assistant": "gpt"}


@dataclass(frozen=True)
class Briefing:
    """What an agent is told before its task."""

    tools: Sequence[Tool]
    prompts: Prompts

    def opening(self, task: Task) -> list[Message]:
        history = History(task.skill, task.instruction, self.tools, (), Observation())
        return to_messages(history, self.prompts)

    def messages(self, trajectory: Trajectory, window: int | None = None) -> list[Message]:
        """The very messages that Footwork's own student is trained on."""
        *earlier, last = (
            step.model_copy(update={"turn": _safe(step.turn)}) for step in trajectory.steps
        )
        history = History(
            trajectory.skill, trajectory.instruction, self.tools, earlier, last.observation
        )
        final = Message(role="assistant", content=last.turn.text)
        return [*to_messages(history, self.prompts, window=window), final]


def _safe(turn: Turn) -> Turn:
    """Another trainer's tokenizer would read a quoted chat token or image slot as a real one."""
    if "<|" not in turn.text and "<image>" not in turn.text:
        return turn
    if turn.call:
        return call_turn(turn.thought, turn.call.name, **turn.call.arguments)
    return answer_turn(turn.thought, turn.answer or "")


def trl_row(trajectory: Trajectory, briefing: Briefing) -> Row:
    """Tool results are user messages, so `assistant_only_loss` masks them."""
    return {"messages": briefing.messages(trajectory)}


def llama_factory_row(trajectory: Trajectory, briefing: Briefing) -> Row:
    return sharegpt_row(briefing.messages(trajectory))


def sharegpt_row(messages: Sequence[Message]) -> Row:
    system, *rest = map(_with_slot, messages)
    turns = [{"from": _SHAREGPT_ROLES[m["role"]], "value": m["content"]} for m in rest]
    return {"conversations": turns, "system": system["content"]}


def llama_factory_entry(file_name: str, *, images: bool = False) -> Row:
    """The file's entry in `dataset_info.json`."""
    columns = {"messages": "conversations", "system": "system"}
    if images:
        columns["images"] = "images"
    return {"file_name": file_name, "formatting": "sharegpt", "columns": columns}


def openai_row(trajectory: Trajectory, briefing: Briefing) -> Row:
    messages: list[Row] = [
        {"role": "system", "content": briefing.prompts.render("research_agent_native")},
        {"role": "user", "content": inert(trajectory.instruction)},
    ]
    for number, step in enumerate(trajectory.steps):
        if number:
            result = inert(step.observation.text)
            messages.append({"role": "tool", "tool_call_id": _id(number - 1), "content": result})
        message: Row = {"role": "assistant", "content": _safe(step.turn).text}
        if call := step.turn.call:
            arguments = json.dumps(call.arguments, ensure_ascii=False)
            function = {"name": call.name, "arguments": arguments}
            message["content"] = f"<think>{inert(step.turn.thought)}</think>"
            message["tool_calls"] = [{"id": _id(number), "type": "function", "function": function}]
        messages.append(message)
    tools = [{"type": "function", "function": tool.model_dump()} for tool in briefing.tools]
    return {"messages": messages, "tools": tools, "parallel_tool_calls": False}


def _id(number: int) -> str:
    return f"call_{number + 1}"


def _with_slot(message: Message) -> Message:
    """A message in which the only slot for a file is that of its own image."""
    prose, tag, call = text_of(message).partition("<tool_call>")
    text = _OTHER_SLOT.sub("&lt;", prose) + tag + _OTHER_SLOT.sub(r"\\u003c", call)
    return Message(role=message["role"], content=text + "<image>" * bool(image_of(message)))
