"""The JSON of `/chat/completions`, in both directions."""

import json
import unicodedata
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Annotated, Any

import openai
from pydantic import BaseModel, Field, JsonValue
from pydantic_core import from_json

from footwork.core.records import ToolCall
from footwork.models.chat.cache import Request
from footwork.models.chat.ledger import Completion
from footwork.models.chat.parsing import read_reply
from footwork.models.chat.protocol import Fault
from footwork.models.messages import ImagePart, Message, TextPart

_TEMPLATE_TOKENS = 1000  # For what a chat template adds, such as its own words about tools.
_IMAGE_TOKENS = 50_000  # Above the most that gpt-4o-mini, the costliest known, counts for one.

_Count = Annotated[int, Field(ge=0, lt=2**31)]


def request_body(model: str, request: Request, unsupported: Collection[object]) -> dict[str, Any]:
    """`unsupported` holds the parameters, and the schemas, that this model is known to reject."""
    # The old name goes first: a server that lacks the new one ignores it, and sets no limit.
    limit = "max_completion_tokens" if "max_tokens" in unsupported else "max_tokens"
    body: dict[str, Any] = {"model": model, "messages": _messages(request)}
    body[limit] = request.max_tokens
    if "temperature" not in unsupported:
        body["temperature"] = request.temperature
    if request.tools:
        body["tools"] = [{"type": "function", "function": t.model_dump()} for t in request.tools]
    schema = request.schema
    if schema and schema not in unsupported and "response_format" not in unsupported:
        body["response_format"] = _response_format(schema)
    return body


def most_tokens(body: Mapping[str, Any], request: Request) -> tuple[int, int]:
    """Upper bounds on the input and output tokens. No token is shorter than a byte."""
    text = json.dumps(body, ensure_ascii=False)
    images = 0
    for url in set(request.images.values()):
        images += text.count(f'"{url}"')
        text = text.replace(f'"{url}"', "")
    forms = (text, unicodedata.normalize("NFKC", text))  # Some tokenizers normalise first.
    size = max(len(form.encode(errors="replace")) for form in forms)
    return size + _TEMPLATE_TOKENS + images * _IMAGE_TOKENS, request.max_tokens


@lru_cache(maxsize=64)
def _response_format(schema: type[BaseModel]) -> dict[str, object]:
    strict = openai.pydantic_function_tool(schema)["function"]["parameters"]
    described = {"name": "reply", "strict": True, "schema": strict}
    return {"type": "json_schema", "json_schema": described}


def _messages(request: Request) -> list[dict[str, Any]]:
    """With native tools, each tagged call and its response become a native pair."""
    sent: list[dict[str, Any]] = []
    for message in request.messages:
        content = message["content"]
        if sent and "tool_calls" in sent[-1]:
            sent += _tool_response(message, sent[-1]["tool_calls"][0]["id"], request)
        elif not isinstance(content, str):
            sent.append({**message, "content": [_part(part, request) for part in content]})
        elif request.tools and message["role"] == "assistant":
            sent.append(_tool_call(content, f"call{len(sent):05}"))  # Mistral wants nine letters.
        else:
            sent.append({**message})
    return sent


def _tool_call(turn: str, call_id: str) -> dict[str, Any]:
    calls = read_reply(turn).calls
    if not calls:
        return {"role": "assistant", "content": turn}
    function = {
        "name": calls[0].name,
        "arguments": json.dumps(calls[0].arguments, ensure_ascii=False),
    }
    return {
        "role": "assistant",
        "content": turn.partition("<tool_call>")[0].strip(),
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }


def _tool_response(message: Message, call_id: str, request: Request) -> list[dict[str, Any]]:
    content = message["content"]
    parts = [TextPart(type="text", text=content)] if isinstance(content, str) else content
    text = "\n\n".join(part["text"] for part in parts if part["type"] == "text")
    text = text.removeprefix("<tool_response>\n").removesuffix("\n</tool_response>")
    sent: list[dict[str, Any]] = [{"role": "tool", "tool_call_id": call_id, "content": text}]
    if images := [_part(part, request) for part in parts if part["type"] == "image"]:
        sent.append({"role": "user", "content": images})  # A tool's message can hold none.
    return sent


def _part(part: TextPart | ImagePart, request: Request) -> Mapping[str, object]:
    if part["type"] == "text":
        return part
    return {"type": "image_url", "image_url": {"url": request.images[part["image"]]}}


class _Function(BaseModel):
    name: str
    arguments: str | dict[str, JsonValue] | None = None


class _NativeCall(BaseModel):
    function: _Function


class _ContentPart(BaseModel):
    text: str = ""
    thinking: list[_ContentPart] | str = ""  # Mistral's reasoning.


class _Message(BaseModel):
    content: str | list[_ContentPart] | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    refusal: str | None = None
    tool_calls: list[_NativeCall] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    total_tokens: _Count | None = None


class Response(BaseModel):
    """The parts of a response that are used. Whatever else a server adds is ignored."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None

    def tokens(self) -> tuple[int, int] | None:
        """Input and output tokens. Some servers count reasoning in the total only."""
        usage = self.usage
        if usage is None or not usage.prompt_tokens or usage.completion_tokens is None:
            return None
        beyond_prompt = (usage.total_tokens or 0) - usage.prompt_tokens
        return usage.prompt_tokens, max(usage.completion_tokens, beyond_prompt)

    def completion(self) -> Completion:
        message, ending = self.choices[0].message, self.choices[0].finish_reason
        content = message.content or message.refusal or ""
        parts = [] if isinstance(content, str) else content
        content, thinking = _joined(content), "".join(_joined(part.thinking) for part in parts)
        calls = [_read_call(call.function) for call in message.tool_calls or ()]
        reasoning = message.reasoning or message.reasoning_content or thinking
        reply = read_reply(content, reasoning, [call for call in calls if call])
        fault: Fault | None = None
        if message.refusal or ending == "content_filter":
            fault = "refused"
        elif ending == "length":
            fault = "cut_off"
        elif not all(calls) or not (reply.text or reply.calls):
            fault = "malformed"
        return Completion(reply=reply, fault=fault)


def _joined(content: str | list[_ContentPart]) -> str:
    return content if isinstance(content, str) else "".join(part.text for part in content)


def _read_call(function: _Function) -> ToolCall | None:
    given = function.arguments or {}
    try:
        arguments = from_json(given, allow_inf_nan=False) if isinstance(given, str) else given
        return ToolCall(name=function.name, arguments=arguments)
    except ValueError:
        return None
