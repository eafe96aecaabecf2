"""A chat model as a policy."""

from dataclasses import replace

from footwork.core.errors import OutageError
from footwork.core.prompts import Prompts
from footwork.core.protocols import History
from footwork.core.records import Step, Turn
from footwork.core.settings.teacher import ThoughtStyle, ToolCallStyle
from footwork.core.turns import answer_turn, call_turn
from footwork.models.chat.errors import BadReplyError
from footwork.models.chat.parsing import tagged
from footwork.models.chat.protocol import ChatModel, Reply
from footwork.models.messages import Message, to_messages


class ChatPolicy:
    """Gives turns in Footwork's format, however the model calls tools.

    With short chains of thought the model sees its whole history, and the thought is the one it
    writes. With long ones it sees no earlier thought, and the thought is its reasoning.
    """

    def __init__(
        self,
        model: ChatModel,
        prompts: Prompts,
        *,
        stage: str,
        cot: ThoughtStyle = "short",
        tool_calls: ToolCallStyle = "tagged",
        prompt: str | None = None,
        attempt: int = 0,
        window: int | None = None,
    ) -> None:
        """`prompt` names a system prompt to use instead of the student's. It is given `tools`,
        `cot` and `tool_calls`. Each `attempt` is a sample of its own."""
        self.name = f"{model.name}, {cot} CoT, attempt {attempt}"
        self._model = model
        self._prompts = prompts
        self._stage = stage
        self._cot = cot
        self._tool_calls = tool_calls
        self._prompt = prompt
        self._attempt = attempt
        self._window = window

    async def act(self, history: History) -> Step:
        try:
            reply = await self._model.reply(
                self._messages(history),
                stage=self._stage,
                tools=history.tools if self._tool_calls == "native" else (),
                attempt=self._attempt,
            )
            turn = self._turn(reply)
        except BadReplyError as error:
            if error.fault == "overflow":
                raise
            if error.fault == "rejected":  # The model never saw the request.
                raise OutageError(str(error)) from None
            reply = error.reply
            turn = _malformed(self._thought(reply), reply)
        return Step(observation=history.observation, turn=turn, usage=reply.usage)

    def _messages(self, history: History) -> list[Message]:
        if self._cot == "long":
            history = replace(history, steps=[_without_thought(step) for step in history.steps])
        marks = self._prompt is None
        messages = to_messages(history, self._prompts, window=self._window, marks=marks)
        if self._prompt is not None:
            system = self._prompts.render(
                self._prompt, tools=history.tools, cot=self._cot, tool_calls=self._tool_calls
            )
            messages[0] = Message(role="system", content=system)
        return messages

    def _thought(self, reply: Reply, prose: str = "") -> str:
        """A server may move a written thought into its reasoning field, or hide the reasoning."""
        written = reply.thought or prose.replace("<think>", "").replace("</think>", "").strip()
        return (reply.reasoning or written) if self._cot == "long" else (written or reply.reasoning)

    def _turn(self, reply: Reply) -> Turn:
        """Of several calls, the first is taken: the model then sees only that one in its past."""
        text, answers = reply.text, list(tagged(reply.text, "answer"))
        thought = self._thought(reply, text.partition("<tool_call>")[0].partition("<answer>")[0])
        # Thinking may mention the tag. Only a whole block there is an invented observation.
        if "<tool_response>" in text:
            return _malformed(self._thought(reply), reply)
        for thinking in (thought, reply.thought):
            if any(tagged(thinking, "tool_response")):
                return _malformed(thinking, reply)
        if reply.calls and not answers:
            return call_turn(thought, reply.calls[0].name, **reply.calls[0].arguments)
        if not reply.calls and "<tool_call>" not in text:
            if len(answers) == 1:
                return answer_turn(thought, answers[0].strip())
            if self._tool_calls == "native" and "<answer>" not in text and "<think>" not in text:
                return answer_turn(self._thought(reply), text)  # How a native exchange ends.
        return _malformed(self._thought(reply), reply)


def _malformed(thought: str, reply: Reply) -> Turn:
    """What the model wrote, with its tags as they were, so that a filter can say what is wrong."""
    return Turn(text=f"<think>{thought}</think>\n{reply.text}" if thought else reply.text)


def _without_thought(step: Step) -> Step:
    action = step.turn.text.rpartition("</think>")[2].strip()
    return step.model_copy(update={"turn": Turn(text=action, call=step.turn.call)})
