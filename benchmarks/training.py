"""Training speed and memory beside TRL's, on a workspace's trajectories and tools.

    python benchmarks/training.py sft WORKSPACE [--model M] [--method full|lora] [--count 16]
    python benchmarks/training.py rl WORKSPACE [--model M] [--method full|lora] [--groups 2]

Each trainer runs in a process of its own, trains the same weights and saves no checkpoint. The
first epoch or step is not timed. In `rl`, a research student is rewarded for every other episode,
so that all groups are mixed and both trainers learn from all that they sample.
"""

import argparse
import math
import multiprocessing
import random
import resource
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import torch

from footwork.core.settings.training import RlSettings, TrainSettings
from footwork.envs.browser import tools as browser_tools
from footwork.envs.research import tools as research_tools
from footwork.envs.research.environment import ResearchEnvironment
from footwork.envs.research.site import Site
from footwork.models.loading import CPU_STUDENT
from footwork.pipeline.data import current_tasks, demonstrated
from footwork.pipeline.student import find_student
from footwork.pipeline.training import prepare_course
from footwork.rollout.groups import World
from footwork.store.workspace import open_workspace
from footwork.train import loop
from footwork.train.job import Job, Training
from footwork.train.learner import Learner
from footwork.train.rl import train_rl
from footwork.train.sft import train_sft

TOOLS = {"research": research_tools.TOOLS, "operate": browser_tools.TOOLS}
BATCH, GROUP_SIZE, RL_STEPS = 4, 8, 3
SMALL_RATE = 1e-7  # The policy stays as it is.


def stamp(times):
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    times.append(time.monotonic())


def job_for(student, options, **settings):
    return Job(
        student=student.model,
        output=Path(options.scratch) / "model",
        settings=TrainSettings(method=options.method, **settings),
        agent=student.manifest.agent,
        prompts=student.prompts,
        seed=0,
    )


def timing_updates():
    loop._CHECKPOINT_SECONDS = math.inf
    times, update = [], Learner.update
    Learner.update = lambda *arguments: (update(*arguments), stamp(times))
    return times


def sft(workspace, options, peer):
    """Trajectories a second, over the second epoch."""
    course = prepare_course(
        workspace, options.model or CPU_STUDENT, demonstrated(workspace, "train")
    )
    lessons = random.Random(0).sample(course.lessons, options.count)
    job = job_for(course.student, options, batch_size=BATCH)
    tools = TOOLS[course.student.manifest.skill]
    if peer:
        import training_peers

        render = Training(job).render
        sequences = [sequence for lesson in lessons for sequence in render(lesson, tools)]
        times = training_peers.sft(job, sequences, peer, stamp)
    else:
        times = timing_updates()
        train_sft(job, lessons, tools)
    return len(lessons) / (times[-1] - times[len(times) // 2 - 1])


def rl(workspace, options, peer):
    """Episodes a second, sampled and learnt from."""
    student = find_student(workspace, options.model, "research")
    site, job = Site(workspace, student.manifest.tools), job_for(student, options)
    tasks, played, calls = current_tasks(workspace, "train"), Counter(), []
    settings = RlSettings(
        steps=RL_STEPS,
        groups=options.groups,
        group_size=GROUP_SIZE,
        updates=1,
        learning_rate=SMALL_RATE,
    )
    # The tasks that Footwork draws for each step.
    drawn = [random.Random(f"0 {n}").sample(tasks, len(tasks)) for n in range(RL_STEPS)]

    class Counting(ResearchEnvironment):
        async def execute(self, call):
            calls.append(call)
            return await super().execute(call)

    async def passes(task, _):
        played[task.id] += 1
        return played[task.id] % 2 == 0

    @asynccontextmanager
    async def world():
        yield World(partial(Counting, site), 128 if torch.cuda.is_available() else 32, passes)

    if peer:
        import training_peers

        chosen = [task for step in drawn for task in step[: options.groups]]
        times = training_peers.grpo(job, settings, chosen, partial(Counting, site), peer, stamp)
    else:
        times = timing_updates()
        train_rl(job, settings, tasks, [], world)
    episodes = options.groups * GROUP_SIZE
    print(f"  {len(calls) / episodes / RL_STEPS:.2f} tool calls an episode")
    return episodes * (RL_STEPS - 1) / (times[-1] - times[0])


def measure(options, peer):
    with open_workspace(options.workspace) as workspace, tempfile.TemporaryDirectory() as scratch:
        options.scratch = scratch
        speed = {"sft": sft, "rl": rl}[options.what](workspace, options, peer)
    if torch.cuda.is_available():
        return speed, torch.cuda.max_memory_allocated()
    return speed, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["sft", "rl"])
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--method", choices=["full", "lora"], default="full")
    parser.add_argument("--count", type=int, default=16)
    parser.add_argument("--groups", type=int, default=2)
    parser.add_argument(
        "--peers",
        nargs="*",
        default=["mixed-1", "bfloat16-1", "bfloat16-4"],
        help="TRL's precision (float32, mixed or bfloat16), and the sequences in a pass.",
    )
    options = parser.parse_args()
    ours = None
    for peer in (None, *options.peers):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            speed, peak = process.submit(measure, options, peer).result()
        ours = ours or speed
        name = f"TRL {peer}" if peer else "Footwork"
        print(f"{name}: {speed:.3f}/s, {peak / 2**30:.1f} GiB, {ours / speed:.2f}x", flush=True)
