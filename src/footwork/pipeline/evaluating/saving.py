"""A comparison as files: a table, a plot and JSON."""

from footwork.evaluate.comparison import Comparison
from footwork.evaluate.plots import scaling_plot, scores_plot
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
