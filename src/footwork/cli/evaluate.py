"""The commands that measure."""

from enum import StrEnum
from typing import Annotated

import typer

import footwork
from footwork.cli.commands import (
    AllowWrites,
    BaseUrl,
    Json,
    MaxCost,
    ModelUrl,
    Student,
    Teacher,
    Workspace,
    app,
)
from footwork.cli.output import show
from footwork.core.defaults import DEFAULT_WORKSPACE


class StyleChoice(StrEnum):
    STUDENT = "student"
    GENERAL = "general"
    WEBARENA = "webarena"


_FILE = "Your own tasks, or a benchmark's file, which may be hf://datasets/OWNER/NAME/FILE."

Judges = Annotated[
    list[str] | None, typer.Option("--judge", help="A model as judge. It may be repeated.")
]
Limit = Annotated[int | None, typer.Option(help="Test on so many tasks, drawn at random.")]


@app.command("eval")
def evaluate(
    file: Annotated[str | None, typer.Argument(help=f"{_FILE} [default: the held-out]")] = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
    model: Annotated[
        str | None, typer.Option(help="A model or an adapter. [default: the one trained last]")
    ] = None,
    model_url: ModelUrl = None,
    style: Annotated[
        StyleChoice | None,
        typer.Option(help="Its prompt: a student's, one that explains the tools, or WebArena's."),
    ] = None,
    attempts: Annotated[int, typer.Option(help="For Pass@k and Cons@k.")] = 1,
    limit: Limit = None,
    one_per_template: Annotated[
        bool, typer.Option("--one-per-template", help="The papers' subset of WebArena.")
    ] = False,
    allow_writes: AllowWrites = False,
    controls: Annotated[bool, typer.Option(help="Also test the controls, on your site.")] = True,
    name: Annotated[str | None, typer.Option(help="What to store the evaluation as.")] = None,
    judges: Judges = None,
    teacher: Teacher = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Test a model on a benchmark, or beside the controls on your site."""
    result = footwork.eval(
        file,
        workspace,
        model=model,
        model_url=model_url,
        style=style.value if style else None,
        attempts=attempts,
        limit=limit,
        one_per_template=one_per_template,
        allow_writes=allow_writes,
        controls=controls,
        name=name,
        judges=judges or (),
        teacher=teacher,
        base_url=base_url,
        max_cost=max_cost,
    )
    show(result, result.describe(), as_json=as_json)


@app.command()
def rescore(
    name: Annotated[str, typer.Argument(help="A stored evaluation.")],
    file: Annotated[str | None, typer.Argument(help="Its file, with corrected answers.")] = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
    judges: Judges = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Mark a stored evaluation again, without running it."""
    result = footwork.rescore(
        name, workspace, file=file, judges=judges or (), base_url=base_url, max_cost=max_cost
    )
    show(result, result.describe(), as_json=as_json)


@app.command()
def compare(
    names: Annotated[
        list[str] | None, typer.Argument(help="Stored evaluations, or models to test.")
    ] = None,
    workspace: Workspace = DEFAULT_WORKSPACE,
    experiment: Annotated[
        str | None, typer.Option(help="methods, ablations, scaling, cot or stages.")
    ] = None,
    tasks: Annotated[str | None, typer.Option(help=f"{_FILE} [default: the held-out]")] = None,
    limit: Limit = None,
    lessons: Annotated[int | None, typer.Option(help="The most trajectories in an arm.")] = None,
    minutes: Annotated[float | None, typer.Option(help="The most for each training run.")] = None,
    student: Student = None,
    teacher: Teacher = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Say whether a difference is real, or run one of the papers' experiments."""
    comparison = footwork.compare(
        names or (),
        workspace,
        experiment=experiment,
        tasks=tasks,
        limit=limit,
        lessons=lessons,
        minutes=minutes,
        student=student,
        teacher=teacher,
        base_url=base_url,
        max_cost=max_cost,
    )
    show(comparison, comparison.describe(), as_json=as_json)
