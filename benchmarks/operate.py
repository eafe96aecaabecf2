"""The built-in teacher on an example app, which must be running and is reset.

    source examples/shop/.state/login.env
    python benchmarks/operate.py data shop FOLDER       # explore, tasks and collect, timed
    python benchmarks/operate.py exploring shop FOLDER  # then, against a random walk

`data` leaves FOLDER ready for `footwork train sft` and `footwork eval`.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from example_apps import APPS, workspace_for

import footwork
from footwork.pipeline.at_work import describe_step
from footwork.pipeline.data import SPLITS, demonstrated
from footwork.pipeline.operate.data import current_map
from footwork.store.workspace import open_workspace

COMPARED_ACTIONS = 200


def data(app: str, folder: Path) -> None:
    workspace_for(app, folder)
    for stage in (
        lambda: footwork.explore(APPS[app], folder, allow_writes=True),
        lambda: footwork.tasks(folder),
        lambda: footwork.collect(folder),
    ):
        started = time.monotonic()
        print(stage().describe(), f"({time.monotonic() - started:.0f} s)", flush=True)
    with open_workspace(folder) as workspace:
        kept = [r for split in SPLITS for r in demonstrated(workspace, split) if r.passed]
    distinct = {tuple(map(describe_step, r.trajectory.steps)): r.task.kind for r in kept}
    long = sum(len(steps) > 3 for steps in distinct)  # The last step is the answer.
    kinds = dict(Counter(distinct.values()))
    print(f"{len(distinct)} distinct, {long} of three or more actions: {kinds}")


def exploring(app: str, folder: Path) -> None:
    """Read-only. The categorised map's first actions are those of a default run."""
    workspace_for(
        app, folder / "random", f'[operate]\nexploration = "random"\nactions = {COMPARED_ACTIONS}\n'
    )
    footwork.explore(APPS[app], folder / "random", yes=True)
    for name, place in (("categorised", folder), ("random", folder / "random")):
        with open_workspace(place) as workspace:
            site_map = current_map(workspace)
        edges = site_map.edges[:COMPARED_ACTIONS]
        # Only the categorised run has tried its writes, and a refusal must not count against it.
        edges = [
            e.model_copy(update={"effect": "writes"}) if e.effect == "refused" else e for e in edges
        ]
        functions = {site_map.function_of(edge) for edge in edges} - {None}
        print(f"{name}: {len(functions)} functions in {len(edges)} actions")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["data", "exploring"])
    parser.add_argument("app", choices=APPS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    {"data": data, "exploring": exploring}[arguments.what](arguments.app, arguments.folder)
