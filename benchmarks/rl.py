"""What RL adds after a short fine-tuning, on held-out tasks, with true or with shuffled rewards.

    python benchmarks/rl.py WORKSPACE [--lessons 24] [--tests 150] [--seeds 1 2 3] [--shuffled]

The workspace has been through `footwork tasks`. Its `[tools]` and `[agent]` set the size of the
tasks: only those are used that the built-in teacher solves within them. Its `[rl]` sets the run.
"""

import argparse
import random
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from footwork.evaluate.exams import Exam
from footwork.pipeline.data import current_tasks, demonstrate, demonstrated
from footwork.pipeline.evaluating.examiner import Examiner
from footwork.pipeline.reinforcing import research_world
from footwork.pipeline.student import find_student, folder_files
from footwork.pipeline.training import choose_student, prepare_course, train_student
from footwork.store.workspace import open_workspace
from footwork.train import dapo
from footwork.train.job import Job
from footwork.train.rl import train_rl


def solved(workspace, split):
    demonstrate(workspace, current_tasks(workspace, split))
    return [result for result in demonstrated(workspace, split) if result.passed]


def success(workspace, student, model, tests):
    exam = Exam(name="held-out pages", synthetic=True, tasks=tuple(tests))
    return Examiner(workspace, student, [exam]).results(model, {})[0].success


def shuffle_rewards():
    true, chance = dapo.advantages, random.Random(0)
    dapo.advantages = lambda rewards: true(chance.sample(rewards, len(rewards)))


def main(workspace, options, scratch):
    settings = workspace.settings
    train, dev, test = (solved(workspace, split) for split in ("train", "dev", "test"))
    tasks, dev, tests = (
        [result.task for result in results]
        for results in (train[options.lessons :], dev, test[: options.tests])
    )
    course = prepare_course(workspace, choose_student(workspace, None), train[: options.lessons])
    train_student(workspace, course, [], None)
    student = find_student(workspace)
    before = success(workspace, student, student.model, tests)
    print(f"Start: {before:.1%} of {len(tests)}", flush=True)
    start = Job(
        student=student.model,
        output=scratch,
        settings=settings.train,
        agent=student.manifest.agent,
        prompts=student.prompts,
        seed=0,
        extra_files=folder_files(student),
    )
    world, gains = partial(research_world, workspace, student, None), []
    for seed in options.seeds:
        job, began = replace(start, seed=seed, output=scratch / str(seed)), time.process_time()
        summary = train_rl(job, settings.rl, tasks, dev, world)
        minutes = (time.process_time() - began) / 60
        after = success(workspace, student, str(job.output), tests) if summary.saved else before
        gains.append(after - before)
        print(
            f"Seed {seed}: {after:.1%}, {minutes:.0f} core-minutes.", summary.describe(), flush=True
        )
    if gains:
        print(f"Mean gain: {100 * fmean(gains):+.1f} points")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--lessons", type=int, default=24)
    parser.add_argument("--tests", type=int, default=150)
    parser.add_argument("--seeds", type=int, nargs="*", default=[1, 2, 3])
    parser.add_argument("--shuffled", action="store_true", help="Deal a group's rewards at random.")
    arguments = parser.parse_args()
    if arguments.shuffled:
        shuffle_rewards()
    with (
        open_workspace(arguments.workspace, "write") as opened,
        tempfile.TemporaryDirectory() as folder,
    ):
        main(opened, arguments, Path(folder))
