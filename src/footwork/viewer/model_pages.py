"""The pages on training and evaluations."""

from starlette.requests import Request
from starlette.responses import Response

from footwork.evaluate.comparison import compare_results
from footwork.pipeline.browsing.listing import listing
from footwork.pipeline.browsing.training_runs import training_runs
from footwork.pipeline.evaluating import stored
from footwork.rollout.episodes import Result
from footwork.store.workspace import Workspace
from footwork.viewer.rendering import catalogue_of, found, page

type _Answers = dict[str, dict[str, Result]]  # By task, and then by evaluation: the first attempt.


async def training(request: Request) -> Response:
    return page(request, "training.html", runs=training_runs(catalogue_of(request).workspace))


async def evaluations(request: Request) -> Response:
    rows = listing(
        stored.every(catalogue_of(request).workspace),
        request.query_params,
        lambda each: each.name.casefold(),
        {"exam": lambda each: each.exam.name, "model": lambda each: each.label},
    )
    return page(request, "evaluations.html", listing=rows)


async def evaluation(request: Request) -> Response:
    workspace = catalogue_of(request).workspace
    chosen = _chosen(workspace, request)
    results = {each.name: each.results(workspace) for each in chosen}
    rows = listing(
        _by_task(results).values(),
        request.query_params,
        lambda row: _first(row).task.instruction.casefold(),
        {"outcome": _outcome, "kind": lambda row: _first(row).task.kind},
    )
    return page(
        request,
        "evaluation.html",
        evaluation=chosen[0],
        names=list(results),
        others=[e.name for e in stored.every(workspace) if e.exam.name == chosen[0].exam.name],
        comparison=compare_results("", results) if len(results) > 1 else None,
        listing=rows,
    )


async def side_by_side(request: Request) -> Response:
    workspace = catalogue_of(request).workspace
    chosen, id = _chosen(workspace, request), request.path_params["task"]
    answers = _by_task({each.name: each.results(workspace) for each in chosen})
    row = found(answers.get(id), "task")
    return page(
        request, "side_by_side.html", name=chosen[0].name, task=_first(row).task, results=row
    )


def _chosen(workspace: Workspace, request: Request) -> list[stored.Evaluation]:
    names = filter(None, (request.path_params["name"], request.query_params.get("beside")))
    return [found(stored.find(workspace, name), "evaluation") for name in dict.fromkeys(names)]


def _by_task(results: dict[str, list[Result]]) -> _Answers:
    answers: _Answers = {}
    for name, each in results.items():
        for result in each:
            answers.setdefault(result.task.id, {}).setdefault(name, result)
    return {id: row for id, row in answers.items() if len(row) == len(results)}


def _first(row: dict[str, Result]) -> Result:
    return next(iter(row.values()))


def _outcome(row: dict[str, Result]) -> str:
    passes = {result.passed for result in row.values()}
    return "they differ" if len(passes) > 1 else "passed" if True in passes else "failed"
