"""Whether each task's own reference passes its check, and an empty answer fails it.

    python benchmarks/webarena_references.py FILE [--verifier COMMAND]

FILE is WebArena's or WebArena-Verified's. Only checks that need no site and no judge are tried.
"""

import argparse
import json
import tempfile
from pathlib import Path

from footwork.checks import verified
from footwork.checks.verdicts import check_outcome
from footwork.core.records import Outcome
from footwork.formats.benchmarks import VERIFIED, read_benchmark

NAMES = ("SHOPPING", "SHOPPING_ADMIN", "REDDIT", "GITLAB", "MAP", "WIKIPEDIA")
SITES = {f"__{name}__": f"http://{name.lower().replace('_', '-')}.test" for name in NAMES}
REQUEST = {"method": "GET", "url": "http://site.test/", "headers": []}
TRACE = {"log": {"entries": [{"request": REQUEST, "response": {"status": 200}}]}}


def by_rules(tasks):
    """For each task: whether its reference passes, and whether an empty answer does."""
    for task in tasks:
        check = task.check
        if not (check.url or check.pages or check.means):
            answer = check.exact or ", ".join(check.includes) or "N/A"
            yield (
                task.number,
                *(check_outcome(check, Outcome(answer=a)).passed for a in (answer, "")),
            )


def reference_of(check):
    """A list within the data holds alternatives."""
    expected = check.row["eval"][0]["expected"]
    data = expected.get("retrieved_data")
    return expected | {
        "retrieved_data": data and [d[0] if isinstance(d, list) else d for d in data]
    }


def by_package(tasks, command):
    checks = {task.number: task.check for task in tasks if len(task.check.row["eval"]) == 1}
    verdicts = []
    for answer_for in (lambda check: json.dumps(reference_of(check)), lambda _: ""):
        with tempfile.TemporaryDirectory() as scratch:
            for number, check in checks.items():
                (folder := Path(scratch) / number).mkdir()
                answer = verified.typed_answer(Outcome(answer=answer_for(check)), wrote=False)
                (folder / verified.ANSWER_FILE).write_text(json.dumps(answer))
                (folder / verified.TRACE_FILE).write_text(json.dumps(TRACE))
            verdicts.append(verified.score_folder(command, Path(scratch), checks))
    return [(number, *(each[number].passed for each in verdicts)) for number in checks]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--verifier", default="webarena-verified")
    options = parser.parse_args()
    name, tasks, _ = read_benchmark(options.file, SITES)
    subset = read_benchmark(options.file, SITES, one_per_template=True).tasks
    print(f"{name}: {len(tasks)} tasks, and {len(subset)} with one for each template")
    if name == VERIFIED:
        tried = by_package(tasks, verified.verifier_command(options.verifier))
    else:
        tried = list(by_rules(tasks))
    print(
        f"{len(tried)} tried. The reference fails in: {[n for n, right, _ in tried if not right]}"
    )
    print(f"An empty answer passes in: {[n for n, _, empty in tried if empty]}")
