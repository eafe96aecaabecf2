"""How long the viewer's pages take to open in Chromium, on a large workspace.

    python benchmarks/viewer.py WORKSPACE [--trajectories 100000]

A scratch copy of the workspace is filled with copies of its own tasks and trajectories.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from footwork.pipeline.data import demonstrated
from footwork.pipeline.state import read_state
from footwork.store.workspace import open_workspace
from footwork.web.browser.chromium import on_path

PATHS = (
    "/",
    "/site",
    "/tasks",
    "/tasks?q=what+the&split=train&page=9",
    "/tasks/copy7",
    "/trajectories",
    "/trajectories?q=type&result=kept",
    "/trajectories/copy7",
    "/trajectories/copy7?view=tokens",
    "/training",
    "/evaluations",
)
LOADED = "performance.getEntriesByType('navigation')[0].loadEventStart"


def enlarged(source, folder, count):
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("models"))
    (folder / "models").symlink_to((source / "models").resolve())
    with open_workspace(folder, "write") as workspace:
        state = read_state(workspace)
        copies = enumerate(islice(cycle(demonstrated(workspace, "train")), count))
        for number, (task, trajectory, verdict) in copies:
            id = f"copy{number}"
            workspace.tasks.add_batch(state.tasks, [task.model_copy(update={"id": id})])
            copy = trajectory.model_copy(update={"id": id, "task_id": id})
            workspace.trajectories.add(state.demonstrations, copy, verdict)
    return folder


def time_pages(url):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=on_path()).new_page()
        for path in PATHS:
            times = []
            for _ in range(5):
                assert page.goto(url + path).ok, path
                times.append(page.evaluate(LOADED))
            print(f"{path}: median {median(times):.0f} ms, first {times[0]:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--trajectories", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        large = enlarged(options.workspace, Path(scratch) / "large", options.trajectories)
        command = [sys.executable, "-m", "footwork", "view", "-w", large, "--port", "0"]
        started = time.monotonic()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as viewer:
            try:
                address = viewer.stderr.readline().split()[2]
                print(f"Ready in {time.monotonic() - started:.1f} s")
                time_pages(address)
            finally:
                viewer.terminate()
