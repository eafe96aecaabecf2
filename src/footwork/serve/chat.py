"""The agent as a model of OpenAI's chat API. It replies to the last user message alone."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any
from uuid import uuid4

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from footwork.core.errors import FootworkError, SettingsError
from footwork.pipeline.agent import Answer
from footwork.pipeline.assistant import Assistant, BusyError, Reply
from footwork.serve.door import error_body, refuse


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    role: str
    content: str | list[_Part] | None = None


class _Ask(BaseModel):
    messages: list[_Message] = Field(min_length=1)
    stream: bool | None = False
    n: int | None = Field(1, ge=1, le=1)

    @property
    def text(self) -> str:
        content = next((m.content for m in reversed(self.messages) if m.role == "user"), "") or ""
        return content if isinstance(content, str) else "\n".join(part.text for part in content)


def chat_app(assistant: Assistant) -> Starlette:
    async def models(_: Request) -> Response:
        model = {"id": assistant.name, "object": "model", "created": 0, "owned_by": "footwork"}
        return JSONResponse({"object": "list", "data": [model]})

    async def complete(request: Request) -> Response:
        try:
            ask = _Ask.model_validate_json(await request.body())
        except ValidationError as error:
            problem = error.errors()[0]
            return refuse(400, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}")
        head = {
            "id": f"chatcmpl-{uuid4().hex}",
            "created": int(time.time()),
            "model": assistant.name,
        }
        try:
            if ask.stream:
                events = _events(assistant, ask.text, head)
                first = await anext(events)  # A refusal still gets its own status.
                return StreamingResponse(_after(first, events), media_type="text/event-stream")
            reply = await assistant.reply(ask.text)
        except FootworkError as error:
            return refuse(_status(error), str(error))
        choice = {"index": 0, "message": _message(reply), "finish_reason": "stop"}
        body = {"object": "chat.completion", "choices": [choice], "footwork": reply.model_dump()}
        return JSONResponse(head | body)

    return Starlette(
        routes=[
            Route("/v1/models", models),
            Route("/v1/chat/completions", complete, methods=["POST"]),
        ]
    )


async def _events(assistant: Assistant, text: str, head: dict[str, Any]) -> AsyncIterator[str]:
    """Each step as reasoning, when it is taken, and then the reply."""

    def chunk(delta: dict[str, Any], finish: str | None = None, **more: object) -> str:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return _event(head | {"object": "chat.completion.chunk", "choices": choices} | more)

    steps: asyncio.Queue[str | None] = asyncio.Queue()
    work = asyncio.create_task(assistant.reply(text, steps.put_nowait))
    work.add_done_callback(lambda _: steps.put_nowait(None))
    try:
        while (step := await steps.get()) is not None:
            yield chunk({"reasoning_content": f"{step}\n"})
        reply = await work
    finally:
        work.cancel()
    yield chunk(_message(reply))
    yield chunk({}, "stop", footwork=reply.model_dump())
    yield "data: [DONE]\n\n"


async def _after(first: str, events: AsyncIterator[str]) -> AsyncIterator[str]:
    yield first
    try:
        async for event in events:
            yield event
    except FootworkError as error:
        yield _event(error_body(_status(error), str(error)))


def _message(reply: Reply) -> dict[str, Any]:
    """An answer's sources are citations of all of it."""
    if not (isinstance(reply, Answer) and reply.answer):
        return {"role": "assistant", "content": reply.describe()}
    span = {"start_index": 0, "end_index": len(reply.answer)}
    citations = [{"url": url, "title": url} | span for url in reply.sources]
    annotations = [{"type": "url_citation", "url_citation": each} for each in citations]
    return {"role": "assistant", "content": reply.answer, "annotations": annotations}


def _event(data: object) -> str:
    return f"data: {json.dumps(data)}\n\n"


def _status(error: FootworkError) -> int:
    return 429 if isinstance(error, BusyError) else 400 if isinstance(error, SettingsError) else 502
