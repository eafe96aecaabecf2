"""The commands that exchange data with other tools."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import footwork
from footwork.cli.commands import Json, Model, Workspace, app
from footwork.cli.output import show
from footwork.core.defaults import DEFAULT_WORKSPACE


class SplitChoice(StrEnum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


@app.command("import")
def import_file(
    file: Annotated[
        Path, typer.Argument(help="A WebDancer, OpenAI, LLaMA-Factory, TRL or verl file.")
    ],
    workspace: Workspace = DEFAULT_WORKSPACE,
    credit: Annotated[str, typer.Option(help="Its makers and licence, for data cards.")] = "",
    as_json: Json = False,
) -> None:
    """Store another tool's questions or trajectories."""
    summary = footwork.import_file(file, workspace, credit=credit)
    show(summary, summary.describe(), as_json=as_json)


@app.command()
def export(
    what: Annotated[
        str,
        typer.Argument(help="trajectories, tasks, rl-pool (tasks with no trajectory) or model."),
    ],
    workspace: Workspace = DEFAULT_WORKSPACE,
    format: Annotated[
        str | None,
        typer.Option(
            help="For trajectories: trl (default), openai, llama-factory or webdancer. "
            "For tasks: webdancer (default) or verl. For rl-pool: verl (default) or webdancer. "
            "For model: merged (default) or adapter."
        ),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option("--output", "-o", help="A file or a folder. [default: WORKSPACE/exports]"),
    ] = None,
    split: Annotated[SplitChoice, typer.Option(help="The split to write.")] = SplitChoice.TRAIN,
    model: Model = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that is not an earlier export.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write training data or the model for another tool, with its card."""
    if what == "model":
        done = footwork.export_model(workspace, model=model, format=format, output=output)
        show(done, done.describe(), as_json=as_json)
        return
    summary = footwork.export(
        what, workspace, format=format, output=output, split=split.value, force=force
    )
    show(summary, summary.describe(), as_json=as_json)
