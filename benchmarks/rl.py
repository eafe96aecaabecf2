"""What RL adds after a short fine-tuning, on held-out tasks, with true or with shuffled rewards.

    python benchmarks/rl.py WORKSPACE [--lessons 40] [--minutes 45] [--seeds 1 2 3] [--shuffled]

The workspace has been through `footwork collect`. It gains the fine-tuned start, and nothing else.
"""

import argparse
import random
import shutil
import tempfile
from pathlib import Path
from statistics import fmean

from footwork.pipeline.data import demonstrated
from footwork.pipeline.evaluating.examiner import Examiner
from footwork.pipeline.evaluating.exams import held_out_exam
from footwork.pipeline.reinforcing import reinforce
from footwork.pipeline.student import find_student
from footwork.pipeline.training import choose_student, prepare_course, train_student
from footwork.store.workspace import open_workspace
from footwork.train import dapo


def held_out_success(workspace):
    student = find_student(workspace)
    examiner = Examiner(workspace, student, [held_out_exam(workspace)])
    return examiner.results(student.model, {})[0].success


def fine_tune(folder, count):
    with open_workspace(folder, "write") as workspace:
        lessons = [result for result in demonstrated(workspace, "train") if result.passed]
        course = prepare_course(workspace, choose_student(workspace, None), lessons[:count])
        train_student(workspace, course, [], None)
        return held_out_success(workspace)


def shuffle_rewards():
    true, chance = dapo.advantages, random.Random(0)
    dapo.advantages = lambda rewards: true(chance.sample(rewards, len(rewards)))


def gain(folder, before, seed, minutes):
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(folder, Path(scratch) / "workspace")
        with open_workspace(copy, "write") as workspace:
            workspace.settings = workspace.settings.model_copy(update={"seed": seed})
            summary = reinforce(workspace, find_student(workspace), 60 * minutes, None)
            after = held_out_success(workspace) if summary.saved else before
    print(f"Seed {seed}: {before:.1%} to {after:.1%}. {summary.describe()}", flush=True)
    return after - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--lessons", type=int, default=40)
    parser.add_argument("--minutes", type=float, default=45)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--shuffled", action="store_true", help="Deal a group's rewards at random.")
    options = parser.parse_args()
    if options.shuffled:
        shuffle_rewards()
    start = fine_tune(options.workspace, options.lessons)
    gains = [gain(options.workspace, start, seed, options.minutes) for seed in options.seeds]
    print(f"Mean gain: {100 * fmean(gains):+.1f} points")
