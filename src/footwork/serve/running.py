"""Running the servers, until Ctrl-C."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from footwork.pipeline.assistant import open_assistant
from footwork.serve.chat import chat_app
from footwork.serve.door import Door


async def run_server(
    protocol: Literal["chat", "mcp", "mcp on stdio"],
    workspace: Path,
    *,
    host: str,
    port: int,
    model: str | None = None,
    model_url: str | None = None,
    allow_writes: bool = False,
    on_ready: Callable[[str], None] = lambda _: None,
) -> None:
    from footwork.serve.tools import mcp_app, mcp_server

    opening = open_assistant(workspace, model=model, model_url=model_url, allow_writes=allow_writes)
    if protocol == "mcp on stdio":
        async with opening as assistant:
            return await mcp_server(assistant).run_stdio_async()
    door = Door.open(host, port)  # First, since the model is slow to load.
    with door.listener:
        async with opening as assistant:
            app, path = (chat_app, "/v1") if protocol == "chat" else (mcp_app, "/mcp")
            return await door.serve(app(assistant), lambda url: on_ready(url + path))
