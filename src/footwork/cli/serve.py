"""The commands that serve, and `doctor`."""

from typing import Annotated

import typer

import footwork
from footwork.cli.commands import BaseUrl, Json, Model, ModelUrl, Teacher, Workspace, app
from footwork.cli.output import show, tell
from footwork.core.defaults import DEFAULT_WORKSPACE

_LOOPBACK = "127.0.0.1"

Host = Annotated[str, typer.Option(help="Any but loopback needs a token in FOOTWORK_TOKEN.")]
Port = Annotated[int, typer.Option(help="0 takes a free one.")]
Writes = Annotated[
    bool, typer.Option("--allow-writes", help="Let every caller change the real site.")
]


def _ready(url: str) -> None:
    tell(f"Listening at {url} (Ctrl-C stops it)")


@app.command()
def view(
    workspace: Workspace = DEFAULT_WORKSPACE, host: Host = _LOOPBACK, port: Port = 7470
) -> None:
    """Look through the workspace in a browser, and review its tasks."""
    import asyncio

    from footwork.viewer.app import run_viewer

    asyncio.run(run_viewer(workspace, host=host, port=port, on_ready=_ready))


@app.command()
def serve(
    workspace: Workspace = DEFAULT_WORKSPACE,
    host: Host = _LOOPBACK,
    port: Port = 7471,
    model: Model = None,
    model_url: ModelUrl = None,
    allow_writes: Writes = False,
) -> None:
    """Serve the agent as an OpenAI-compatible chat endpoint."""
    import asyncio

    from footwork.serve.running import run_server

    asyncio.run(
        run_server(
            "chat",
            workspace,
            host=host,
            port=port,
            model=model,
            model_url=model_url,
            allow_writes=allow_writes,
            on_ready=_ready,
        )
    )


@app.command()
def mcp(
    workspace: Workspace = DEFAULT_WORKSPACE,
    host: Host = _LOOPBACK,
    port: Port = 7472,
    stdio: Annotated[bool, typer.Option("--stdio", help="In place of HTTP.")] = False,
    model: Model = None,
    model_url: ModelUrl = None,
    allow_writes: Writes = False,
) -> None:
    """Serve the agent as an MCP tool."""
    import asyncio

    from footwork.serve.running import run_server

    asyncio.run(
        run_server(
            "mcp on stdio" if stdio else "mcp",
            workspace,
            host=host,
            port=port,
            model=model,
            model_url=model_url,
            allow_writes=allow_writes,
            on_ready=_ready,
        )
    )


@app.command()
def doctor(
    url: Annotated[str | None, typer.Argument(help="A site. [default: the one explored]")] = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
    teacher: Teacher = None,
    base_url: BaseUrl = None,
    as_json: Json = False,
) -> None:
    """Check the browser, GPU, memory, endpoint and login."""
    diagnosis = footwork.doctor(url, workspace, teacher=teacher, base_url=base_url)
    show(diagnosis, diagnosis.describe(), as_json=as_json)
    if not diagnosis.ok:
        raise typer.Exit(1)
