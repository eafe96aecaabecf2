"""What `ask` gives on a file of questions: answers, cited pages and time.

    python benchmarks/asking.py WORKSPACE QUESTIONS

The files in `benchmarks/questions` are model-labelled, and retrieval was developed on them.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from statistics import median

from footwork import Agent
from footwork.checks.verdicts import check_outcome
from footwork.core.records import Outcome
from footwork.formats.task_files import read_tasks

SHORT_WORDS = 12


def main(workspace: Path, file: Path) -> None:
    asked, right, by, cited, seconds = Counter(), Counter(), Counter(), 0, []
    with Agent(workspace) as agent:
        agent.ask("What is this site about?")  # Loads the models.
        for task in read_tasks(file):
            started = time.monotonic()
            reply = agent.ask(task.instruction)
            seconds.append(time.monotonic() - started)
            outcome = Outcome(answer=reply.answer, gave_up=reply.stop_reason == "gave_up")
            is_short = len((reply.answer or "").split()) <= SHORT_WORDS
            for group in (task.kind, *["answerable"] * bool(task.check.accepted)):
                asked[group] += 1
                right[group] += is_short and check_outcome(task.check, outcome).passed
            by[reply.by] += 1
            pages = tuple(each.url for each in task.evidence)
            cited += bool(task.check.accepted) and any(url.endswith(pages) for url in reply.sources)
    for group, count in asked.items():
        print(f"{group}: {right[group]}/{count}")
    print(f"A right page is cited for {cited}/{asked['answerable']}. Answered by {dict(by)}.")
    print(f"Median {median(seconds):.1f} s, slowest {max(seconds):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("questions", type=Path)
    options = parser.parse_args()
    main(options.workspace, options.questions)
