"""Each command parses its options, calls the function of the same name, and prints the result."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import footwork
from footwork.cli.output import review, show, with_consent
from footwork.core.defaults import DEFAULT_MINUTES, DEFAULT_WORKSPACE
from footwork.core.errors import SettingsError

app = typer.Typer(
    help="Point it at a website and get back a small model that answers on it or operates it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # They would print local variables, secrets among them.
    rich_markup_mode=None,
)


class SkillChoice(StrEnum):
    RESEARCH = "research"
    OPERATE = "operate"


_MINUTES = ", ".join(f"{minutes:g} to {skill}" for skill, minutes in DEFAULT_MINUTES.items())

Source = Annotated[str, typer.Argument(help="A URL, or a folder of pages.")]
Workspace = Annotated[Path, typer.Option("--workspace", "-w", help="The workspace folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Student = Annotated[
    str | None,
    typer.Option(help="The model to train: a Hugging Face name or a folder. [default: by device]"),
]
Model = Annotated[str | None, typer.Option(help="A model other than the one trained last.")]
ModelUrl = Annotated[
    str | None, typer.Option(help="An OpenAI-compatible endpoint that serves the model.")
]
Teacher = Annotated[
    str | None, typer.Option(help="A language model as teacher. [default: the built-in one]")
]
BaseUrl = Annotated[str | None, typer.Option(help="The teacher's OpenAI-compatible endpoint.")]
MaxCost = Annotated[
    float | None, typer.Option(help="The most US dollars that the workspace may spend in all.")
]
AllowWrites = Annotated[
    bool,
    typer.Option("--allow-writes", help="Also write, to copies of the site or between resets."),
]
Method = Annotated[
    str | None,
    typer.Option(
        help="A model teacher's method. Research: crawlqa, e2hqa or both. Operating: synthagent, "
        "or a baseline or ablation from docs/synthagent.md."
    ),
]
Seeds = Annotated[
    Path | None, typer.Option(help="Your simple questions, for the teacher to make harder.")
]


@app.command()
def learn(
    source: Source,
    workspace: Workspace = DEFAULT_WORKSPACE,
    skill: Annotated[SkillChoice, typer.Option(help="What to teach.")] = SkillChoice.RESEARCH,
    student: Student = None,
    tasks: Annotated[
        Path | None, typer.Option(help="Your own questions to test on: a table or JSON.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help=f"The time to size the run to. [default: {_MINUTES}]")
    ] = None,
    allow_writes: AllowWrites = False,
    teacher: Teacher = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    method: Method = None,
    seeds: Seeds = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Try the teacher on 20 questions, and stop.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Go on without asking.")] = False,
    as_json: Json = False,
) -> None:
    """Study a site, train a student on it, and report how well it does."""
    if preview:
        if skill == SkillChoice.OPERATE:
            raise SettingsError("--preview is for research; try a teacher with a small --max-cost.")
        trial = footwork.preview(
            source,
            workspace,
            teacher=teacher,
            base_url=base_url,
            max_cost=max_cost,
            method=method,
            seeds=seeds,
        )
        show(trial, trial.describe(), as_json=as_json)
        return
    command = partial(
        footwork.learn,
        source,
        workspace,
        skill=skill.value,
        student=student,
        tasks=tasks,
        minutes=minutes,
        allow_writes=allow_writes,
        teacher=teacher,
        base_url=base_url,
        max_cost=max_cost,
        method=method,
        seeds=seeds,
        on_preview=lambda trial: review(trial.describe(), ask=not yes and max_cost is None),
    )
    report = with_consent(lambda yes: command(yes=yes), yes)
    show(report, report.describe(), as_json=as_json)


@app.command()
def ask(
    question: str,
    workspace: Workspace = DEFAULT_WORKSPACE,
    model: Model = None,
    model_url: ModelUrl = None,
    teacher: Annotated[str | None, typer.Option(help="The reader of a summarising visit.")] = None,
    base_url: BaseUrl = None,
    as_json: Json = False,
) -> None:
    """Answer a question, with sources."""
    answer = footwork.ask(
        question, workspace, model=model, model_url=model_url, teacher=teacher, base_url=base_url
    )
    show(answer, answer.describe(), as_json=as_json)


@app.command()
def crawl(
    source: Source,
    workspace: Workspace = DEFAULT_WORKSPACE,
    max_pages: Annotated[int | None, typer.Option(help="Stop after this many pages.")] = None,
    as_json: Json = False,
) -> None:
    """Store and index a site, or what has changed on it."""
    summary = footwork.crawl(source, workspace, max_pages=max_pages)
    show(summary, summary.describe(), as_json=as_json)


@app.command()
def search(
    words: str,
    workspace: Workspace = DEFAULT_WORKSPACE,
    limit: Annotated[int, typer.Option(help="The most pages to list.")] = 10,
    year: Annotated[int | None, typer.Option(help="Only pages dated this year.")] = None,
    as_json: Json = False,
) -> None:
    """Search the stored pages."""
    hits = footwork.search(words, workspace, limit=limit, year=year)
    listing = "\n\n".join(f"{hit.title}\n{hit.url}\n{hit.snippet}" for hit in hits)
    show(hits, listing or "No results.", as_json=as_json)


@app.command()
def page(url: str, workspace: Workspace = DEFAULT_WORKSPACE, as_json: Json = False) -> None:
    """Print a stored page as Markdown."""
    stored = footwork.page(url, workspace)
    show(stored, stored.markdown, as_json=as_json)


@app.command()
def tasks(
    workspace: Workspace = DEFAULT_WORKSPACE,
    count: Annotated[
        int | None, typer.Option(help="The most for training; in operating, in all.")
    ] = None,
    method: Method = None,
    seeds: Seeds = None,
    teacher: Teacher = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Write questions on the stored pages."""
    summary = footwork.tasks(
        workspace,
        count=count,
        method=method,
        seeds=seeds,
        teacher=teacher,
        base_url=base_url,
        max_cost=max_cost,
    )
    show(summary, summary.describe(), as_json=as_json)


@app.command()
def collect(
    workspace: Workspace = DEFAULT_WORKSPACE,
    teacher: Teacher = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Demonstrate the tasks."""
    summary = footwork.collect(workspace, teacher=teacher, base_url=base_url, max_cost=max_cost)
    show(summary, summary.describe(), as_json=as_json)


@app.command()
def curate(
    workspace: Workspace = DEFAULT_WORKSPACE,
    teacher: Teacher = None,
    base_url: BaseUrl = None,
    max_cost: MaxCost = None,
    as_json: Json = False,
) -> None:
    """Filter the trajectories under the present settings, and show the funnel."""
    funnel = footwork.curate_trajectories(
        workspace, teacher=teacher, base_url=base_url, max_cost=max_cost
    )
    show(funnel, funnel.describe(), as_json=as_json)


@app.command()
def status(workspace: Workspace = DEFAULT_WORKSPACE, as_json: Json = False) -> None:
    """Say what the workspace holds."""
    held = footwork.status(workspace)
    show(held, "\n".join(f"{name}: {value}" for name, value in held), as_json=as_json)
