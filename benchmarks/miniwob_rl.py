"""What RL adds in the browser, after fine-tuning on a few scripted MiniWoB++ episodes.

    python benchmarks/miniwob_rl.py [--steps 14] [--learning-rate R] [--seed 1] [--shuffled]

Lessons, RL tasks, dev tasks and test tasks each have seeds of their own.
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from miniwob_solvers import SOLVERS, ScriptedPolicy
from rl import shuffle_rewards

from footwork import Browser
from footwork.core.concurrency import despite_outages
from footwork.core.errors import OutageError
from footwork.core.loop import run_episode
from footwork.core.prompts import Prompts
from footwork.core.settings.training import AgentSettings, RlSettings, TrainSettings
from footwork.envs.browser.miniwob import MiniWob, MiniWobEnvironment
from footwork.envs.browser.tools import TOOLS
from footwork.models.loading import CPU_STUDENT
from footwork.models.policy import LocalPolicy
from footwork.rollout.groups import World, passes_check
from footwork.train.job import Job
from footwork.train.rl import train_rl
from footwork.train.sft import train_sft

TYPES = ("click-button", "click-link", "enter-text", "choose-list")
SEEDS = {"lessons": range(4), "train": range(100, 200), "dev": range(200, 206)}
SEEDS["test"] = range(300, 320)
AGENT = AgentSettings(max_steps=4, max_turn_tokens=64)
AT_ONCE = 8


@asynccontextmanager
async def world():
    async with Browser() as browser, MiniWob(browser) as pages:
        yield World(partial(MiniWobEnvironment, pages), AT_ONCE)


async def draw_tasks():
    async with Browser() as browser, MiniWob(browser) as pages:
        return {
            split: [task for type in TYPES for task in await pages.tasks(type, seeds)]
            for split, seeds in SEEDS.items()
        }


async def play(tasks, policy_for):
    room = asyncio.Semaphore(AT_ONCE)
    async with world() as opened:

        async def attempt(task):
            policy, environment = policy_for(task), opened.new_environment()
            run = await run_episode(task, policy, environment, max_steps=AGENT.max_steps)
            if run.stop_reason == "outage":
                raise OutageError("The browser keeps failing; is the machine busy?")
            return run

        async def episode(task):
            async with room:
                return await despite_outages(partial(attempt, task))

        return await asyncio.gather(*map(episode, tasks))


async def passed(job, tasks):
    policy = LocalPolicy.load(job.output, AGENT, job.prompts, name="student")
    played = zip(tasks, await play(tasks, lambda _: policy), strict=True)
    return sum([await passes_check(*pair) for pair in played])


def main(options, folder):
    tasks = asyncio.run(draw_tasks())
    lessons = asyncio.run(play(tasks["lessons"], lambda task: ScriptedPolicy(SOLVERS[task.kind])))
    start = Job(
        student=CPU_STUDENT,
        output=folder / "sft",
        settings=TrainSettings(pass_tokens=768),
        agent=AGENT,
        prompts=Prompts(folder),
        seed=options.seed,
    )
    print(train_sft(start, lessons, TOOLS).describe())
    before = asyncio.run(passed(start, tasks["test"]))
    print(f"Before: {before}/{len(tasks['test'])}", flush=True)
    job = replace(start, student=str(start.output), output=folder / "rl")
    settings = RlSettings(steps=options.steps, groups=2, learning_rate=options.learning_rate)
    began = time.process_time()
    summary = train_rl(job, settings, tasks["train"], tasks["dev"], world)
    print(f"RL took {(time.process_time() - began) / 60:.0f} core-minutes.")
    after = asyncio.run(passed(job, tasks["test"])) if summary.saved else before
    print(f"{summary.describe()}\nAfter: {after}/{len(tasks['test'])}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=14)
    parser.add_argument("--learning-rate", type=float, help="RL's.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--shuffled", action="store_true", help="Deal a group's rewards at random.")
    arguments = parser.parse_args()
    if arguments.shuffled:
        shuffle_rewards()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments, Path(scratch))
