"""The commands that only the `operate` skill has."""

from typing import Annotated

import typer

import footwork
from footwork.cli.commands import (
    AllowWrites,
    BaseUrl,
    Json,
    MaxCost,
    Method,
    Model,
    ModelUrl,
    Teacher,
    Workspace,
    app,
)
from footwork.cli.output import agrees, show, tell, with_consent
from footwork.core.defaults import DEFAULT_WORKSPACE


@app.command()
def explore(
    url: str,
    workspace: Workspace = DEFAULT_WORKSPACE,
    allow_writes: AllowWrites = False,
    yes: Annotated[bool, typer.Option("--yes", help="Follow links while logged in.")] = False,
    method: Method = None,
    teacher: Teacher = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Map what an app can do."""
    coverage = with_consent(
        lambda yes: footwork.explore(
            url,
            workspace,
            allow_writes=allow_writes,
            yes=yes,
            method=method,
            teacher=teacher,
            base_url=base_url,
            max_cost=max_cost,
        ),
        yes,
    )
    show(coverage, coverage.describe(), as_json=as_json)


@app.command()
def do(
    task: str,
    workspace: Workspace = DEFAULT_WORKSPACE,
    model: Model = None,
    model_url: ModelUrl = None,
    start: Annotated[str | None, typer.Option(help="[default: where exploring began]")] = None,
    allow_writes: Annotated[
        bool, typer.Option("--allow-writes", help="Change the real site without asking.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Use a visible browser.")] = False,
    as_json: Json = False,
) -> None:
    """Do a task on the site."""
    done = footwork.do(
        task,
        workspace,
        model=model,
        model_url=model_url,
        start=start,
        allow_writes=allow_writes,
        watch=watch,
        on_step=tell,
        confirm=lambda request: agrees(f"Send {request}?"),
    )
    show(done, done.describe(), as_json=as_json)
    if done.answer is None or done.blocked:
        raise typer.Exit(1)
