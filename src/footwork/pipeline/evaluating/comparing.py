"""Comparing stored evaluations, and saving that as a table, a plot and JSON."""

from collections.abc import Sequence

from footwork.evaluate.comparison import Comparison, compare_results
from footwork.evaluate.plots import scaling_plot, scores_plot
from footwork.pipeline.evaluating import stored
from footwork.store.workspace import Workspace


def save_comparison(workspace: Workspace, name: str, comparison: Comparison) -> Comparison:
    if name == "scaling":
        sizes = sorted(comparison.lessons.items(), key=lambda arm: arm[1])
        plot = scaling_plot([(n, comparison.scores[arm]) for arm, n in sizes], comparison.title)
    else:
        plot = scores_plot(comparison.scores, comparison.title)
    folder = workspace.folder / "comparisons"
    folder.mkdir(exist_ok=True)
    contents = {
        folder / f"{name}.md": f"{comparison.describe()}\n\n![Success]({name}.svg)\n",
        folder / f"{name}.svg": plot,
        folder / f"{name}.json": comparison.model_dump_json(indent=2),
    }
    for file, text in contents.items():
        file.write_text(text, encoding="utf-8")
    return comparison.model_copy(update={"files": tuple(map(str, contents))})


def compared(workspace: Workspace, evaluations: Sequence[stored.Evaluation]) -> Comparison:
    names = [each.name for each in evaluations]
    names = [f"{name} ({n + 1})" if names.count(name) > 1 else name for n, name in enumerate(names)]
    named = dict(zip(names, evaluations, strict=True))
    results = {name: each.results(workspace) for name, each in named.items()}
    shared = [j for j in evaluations[0].by_judge if all(j in each.by_judge for each in evaluations)]
    by_judge = {
        judge: {
            name: [
                r._replace(verdict=named[name].by_judge[judge].get(r.trajectory.id, r.verdict))
                for r in each
            ]
            for name, each in results.items()
        }
        for judge in shared
    }
    comparison = compare_results(
        evaluations[0].exam.name, results, by_judge if shared[1:] else None
    )
    if len({frozenset(each.by_judge) for each in evaluations}) > 1:
        note = "**These had different judges.** Give them the same with `footwork rescore`."
        return comparison.model_copy(update={"notes": (*comparison.notes, note)})
    return comparison
