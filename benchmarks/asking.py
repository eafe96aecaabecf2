"""What `ask` gives on a file of questions: answers, cited pages, time, and what the student adds.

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
from footwork.core.records import Outcome, Trajectory, Verdict
from footwork.evaluate.scores import paired_difference
from footwork.evaluate.tables import points
from footwork.formats.task_files import read_tasks
from footwork.rollout.episodes import Result

SHORT_WORDS = 12


def marked(task, reply):
    """A passage that happens to hold the answer is wrong."""
    outcome = Outcome(answer=reply.answer, gave_up=reply.stop_reason == "gave_up")
    is_short = len((reply.answer or "").split()) <= SHORT_WORDS
    episode = Trajectory(
        id=task.id,
        task_id=task.id,
        policy=reply.by,
        instruction=task.instruction,
        steps=(),
        outcome=outcome,
        stop_reason=reply.stop_reason,
    )
    passed = is_short and check_outcome(task.check, outcome).passed
    return Result(task, episode, Verdict(passed=passed))


def main(workspace, tasks):
    both, alone, cited, seconds = [], [], 0, []
    with Agent(workspace) as agent:
        agent.ask("What is this site about?")  # Loads the models.
        for task in tasks:
            started = time.monotonic()
            reply = agent.ask(task.instruction)
            seconds.append(time.monotonic() - started)
            both.append(marked(task, reply))
            pages = tuple(each.url for each in task.evidence)
            cited += bool(task.check.accepted) and any(url.endswith(pages) for url in reply.sources)
        agent._worker = None  # Retrieval alone, on the questions that the student took from it.
        for each in both:
            is_same = each.trajectory.policy == "retrieval"
            alone.append(each if is_same else marked(each.task, agent.ask(each.task.instruction)))
    for name, results in (("ask", both), ("retrieval alone", alone)):
        kinds = Counter(each.task.kind for each in results)
        right = Counter(each.task.kind for each in results if each.passed)
        print(f"{name}:", ", ".join(f"{kind} {right[kind]}/{n}" for kind, n in kinds.items()))
    by_model = sum(each.trajectory.policy == "model" for each in both)
    print(f"The student gave {by_model} answers: {points(paired_difference(both, alone))}")
    print(f"A right page is cited for {cited}/{sum(bool(t.check.accepted) for t in tasks)}")
    print(f"Median {median(seconds):.1f} s, slowest {max(seconds):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("questions", type=Path)
    options = parser.parse_args()
    main(options.workspace, read_tasks(options.questions))
