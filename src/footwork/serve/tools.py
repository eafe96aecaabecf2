"""The agent as an MCP tool: `ask` for research, or `do` for operating."""

from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from starlette.applications import Starlette

from footwork.core.errors import FootworkError
from footwork.pipeline.assistant import Assistant


def mcp_server(assistant: Assistant) -> MCPServer:
    async def reply(text: str) -> dict[str, Any]:
        try:
            return (await assistant.reply(text)).model_dump()
        except FootworkError as error:
            raise ToolError(str(error)) from None

    async def ask(question: str) -> dict[str, Any]:
        """Answer a question from the website, with sources. With none found, it is null."""
        return await reply(question)

    async def do(task: str) -> dict[str, Any]:
        """Do one task in the web app. The result lists the steps, and any write sent or blocked."""
        return await reply(task)

    server = MCPServer("footwork", log_level="WARNING")
    hints = ToolAnnotations(read_only_hint=not assistant.writes, open_world_hint=False)
    server.add_tool(ask if assistant.skill == "research" else do, annotations=hints)
    return server


def mcp_app(assistant: Assistant) -> Starlette:
    """To stand behind a `Door`, which checks Host and Origin in place of the SDK."""
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    return mcp_server(assistant).streamable_http_app(
        stateless_http=True, transport_security=unchecked
    )
