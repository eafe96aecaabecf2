"""One part of each kind, for the orchard site. `python examples/parts/parts.py` runs them all."""

import re
import tempfile
from pathlib import Path

import footwork

HERE = Path(__file__).parent
SITE = (HERE.parent / "orchard" / "site").resolve()
DEFAULT = re.compile(r"^`(\w+)` \(\w+\)\n: .*?(The default is (\d.*?)\.)$", re.MULTILINE)


@footwork.check
def within_a_tenth(answer, accepted):
    given, right = (re.search(r"-?\d+(\.\d+)?", text) for text in (answer, accepted[0]))
    return bool(given) and abs(float(given[0]) - float(right[0])) <= abs(float(right[0])) / 10


@footwork.search_backend
def grep(query):
    """The pages that hold the query's longest word. Yours might call Elasticsearch."""
    word = max(re.findall(r"\w+", query), key=len, default="")
    for file in sorted(SITE.rglob("*.html")):
        if word in file.read_text(encoding="utf-8"):
            yield footwork.Hit(url=file.as_uri(), title=file.stem, snippet=word)


@footwork.tool
def to_fahrenheit(celsius: float):
    """Convert a temperature."""
    return celsius * 9 / 5 + 32


@footwork.task_method
def defaults(pages):
    for page in pages:
        for name, quote, value in DEFAULT.findall(page.markdown):
            question = f"What is the default of {name}?"
            yield footwork.Question(question=question, answer=value, url=page.url, quote=quote)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as workspace:
        settings = '[tools]\nreranker = ""\nsearch = "grep"\nextra = ["to_fahrenheit"]\n'
        Path(workspace, "footwork.toml").write_text(settings)
        footwork.crawl(SITE, workspace)
        print(footwork.search("frost_threshold", workspace)[0].url)
        print(footwork.tasks(workspace, method="defaults").describe())
        print(footwork.collect(workspace).describe())
        print(within_a_tenth("about 380 days", ["400 days"]), to_fahrenheit(1.5))
