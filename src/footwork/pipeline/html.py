"""HTML from templates. All that is filled in is escaped; plots escape their own text."""

import re
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path

import jinja2
from markupsafe import Markup

from footwork.evaluate import plots
from footwork.evaluate.tables import other_scores, points

TEMPLATES = Path(__file__).parent / "templates"


@cache
def environment(*folders: Path) -> jinja2.Environment:
    """Templates in `folders` can use those of the report."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "percent": lambda share: "no score" if share is None else f"{share:.0%}",
        "commas": "{:,}".format,
        "points": points,
        "sentence": _sentence,
    }
    templates.globals |= {
        "scores_plot": _trusted(plots.scores_plot),
        "curve_plot": _trusted(plots.curve_plot),
        "other_scores": other_scores,
    }
    return templates


def render(template: str, /, **variables: object) -> str:
    return environment().get_template(template).render(variables)


def _sentence(line: str) -> Markup:
    """A line that was written for a terminal, without its bullet and sparkline."""
    escaped = Markup.escape(line.removeprefix("- ").rstrip(" ▁▂▃▄▅▆▇█"))
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escaped)))


def _trusted[**P](plot: Callable[P, str]) -> Callable[P, Markup]:
    @wraps(plot)
    def trusted(*arguments: P.args, **options: P.kwargs) -> Markup:
        return Markup(plot(*arguments, **options))

    return trusted
