"""How time and memory grow with the site, and with the number of trajectories.

    python benchmarks/scale.py MANUAL [--pages 10000 100000] [--trajectories 10000 100000]

MANUAL is a folder of HTML files, of which `large_site.py` serves as many editions as it takes.
"""

import argparse
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from measuring import FOOTWORK, cost_of, large_site

from footwork.envs.research.site import Site
from footwork.pipeline.blocking import run_blocking
from footwork.pipeline.data import current_tasks, demonstrated
from footwork.pipeline.state import read_state, update_state
from footwork.store.workspace import open_workspace

KEYWORDS_ALONE = 'tools.reranker = ""\n'


def search_milliseconds(folder):
    """Each generated question is searched for once, as it stands."""
    with open_workspace(folder) as workspace:
        site, times = Site(workspace, workspace.settings.tools), []
        questions = [task.instruction for task in current_tasks(workspace, "test")]

        async def search():
            for question in questions:
                started = time.perf_counter()
                assert await site.find(question)
                times.append(1000 * (time.perf_counter() - started))

        run_blocking(search())
    return f"median {median(times):.1f} ms, 95th percentile {quantiles(times, n=20)[-1]:.0f} ms"


def time_site(manual, pages, folder):
    folder.mkdir()
    (folder / "footwork.toml").write_text(KEYWORDS_ALONE)
    with large_site(manual, pages) as url:
        crawl = cost_of(*FOOTWORK, "crawl", url, "--max-pages", pages, "-w", folder)
    print(f"{pages:,} pages\n  crawl: {crawl}", flush=True)
    print(f"  tasks: {(tasks := cost_of(*FOOTWORK, 'tasks', '-w', folder))}")
    print(f"  search: {search_milliseconds(folder)}")
    print(f"  database: {(folder / 'footwork.db').stat().st_size / 1e6:.0f} MB", flush=True)
    return crawl.seconds + tasks.seconds


def fill(folder, count):
    """Make the current data so many copies of the workspace's own."""
    with open_workspace(folder, "write") as workspace:
        shown = [result for result in demonstrated(workspace, "train", 2000) if result.passed]
        name = f"{read_state(workspace).tasks} {count}"

        def copies():
            return ((f"copy{n}", each) for n, each in enumerate(islice(cycle(shown), count)))

        tasks = (task.model_copy(update={"id": id}) for id, (task, _, _) in copies())
        workspace.tasks.add_batch(name, tasks)
        for id, (_, trajectory, verdict) in copies():
            copy = trajectory.model_copy(update={"id": id, "task_id": id})
            workspace.trajectories.add(name, copy, verdict)
        update_state(workspace, tasks=name, demonstrations=name)


def time_trajectories(manual, counts, folder):
    folder.mkdir()
    (folder / "footwork.toml").write_text(KEYWORDS_ALONE)
    for command in (["crawl", manual], ["tasks", "--count", 500], ["collect"]):
        cost_of(*FOOTWORK, *command, "-w", folder)
    for count in counts:
        fill(folder, count)
        print(f"{count:,} trajectories")
        for command in (["export", "trajectories"], ["curate"]):
            print(f"  {command[0]}: {cost_of(*FOOTWORK, *command, '-w', folder)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manual", type=Path)
    parser.add_argument("--pages", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--trajectories", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="A folder to leave the workspaces in.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = options.keep or Path(scratch)
        seconds = [time_site(options.manual, n, root / f"{n}-pages") for n in options.pages]
        if seconds[1:]:
            print(f"Crawl to tasks grew {seconds[-1] / seconds[0]:.1f}x")
        if options.trajectories:
            time_trajectories(options.manual, options.trajectories, root / "trajectories")
