"""Every stage and command, through the CLI and the Python API, on a small and a large site.

    python benchmarks/everything.py MANUAL [--student MODEL] [--peer-python P] [--gym-python P]

The small site is `examples/orchard`, and the large one the folder MANUAL. The CLI starts a process
for each command; the API calls share one, as in a notebook. The student is a tiny random one unless
another is named, so that Footwork's own work shows. The peers' benchmarks follow.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, redirect_stderr
from pathlib import Path

from measuring import FOOTWORK, cost_of, free_port, server

import footwork
from footwork.core.records import Verdict
from footwork.evaluate.tables import table
from footwork.pipeline.data import demonstrated
from footwork.pipeline.state import read_state
from footwork.store.workspace import open_workspace

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
import login_site  # noqa: E402
from small_sites import ORCHARD, SMALL_READER  # noqa: E402
from tiny_student import make_tiny_student  # noqa: E402

SIZES = {"small": 12, "large": 60}  # Training questions, and actions to explore.
FUNCTIONS = {"curate": "curate_trajectories", "import": "import_file"}
SETTINGS = """
tasks = {{ train = {size}, dev = 2, test = 6 }}
operate = {{ actions = {size}, tasks = 12, drills = 0 }}
train = {{ epochs = 1 }}
rl = {{ steps = 1, groups = 1, dev_tasks = 2 }}
ask = {{ reader = "{reader}" }}
"""


def by_cli(command, arguments, options, folder):
    flags = [part for key, value in options.items() for part in (f"--{key}", value)]
    words = [
        word for each in arguments for word in (each if type(each) is list else [each]) if word
    ]
    line = [*FOOTWORK, *command.split(), *words, *flags, "-w", folder]
    return cost_of(*line, may_fail=command == "do").seconds  # A random student gives no answer.


def by_api(command, arguments, options, folder):
    started = time.perf_counter()
    with redirect_stderr(io.StringIO()):
        getattr(footwork, FUNCTIONS.get(command, command.replace(" ", "_")))(
            *arguments, folder, **options
        )
    return time.perf_counter() - started


def add_failures(folder):
    """DPO needs pairs, and the built-in teacher leaves few. Each failure has its answer cut off."""
    with open_workspace(folder, "write") as workspace:
        run = read_state(workspace).demonstrations
        for _, kept, _ in demonstrated(workspace, "train"):
            failure = kept.model_copy(update={"id": f"{kept.id} cut", "steps": kept.steps[:-1]})
            workspace.trajectories.add(run, failure, Verdict(passed=False, reason="cut off"))


def time_all(interface, site, student, folder):
    """Yields each step's name and seconds."""
    research, app = folder / "research", folder / "app"

    def step(command, *arguments, name=None, at=research, **options):
        return name or command, interface(command, arguments, options, at)

    url = f"{site}index.html"
    yield step("doctor", None)
    yield step("crawl", url)
    yield step("crawl", url, name="crawl again")
    yield step("search", "the default size")
    yield step("page", url)
    for command in ("tasks", "collect", "curate", "status"):
        yield step(command)
    yield step("export", "trajectories", output=str(folder / "data.jsonl"))
    yield step("import", folder / "data.jsonl", at=folder / "imported")
    yield step("train sft", student=student)
    yield "eval", interface("eval", [None], {"name": "first"}, research)
    yield "eval again", interface("eval", [None], {"name": "again"}, research)
    yield step("rescore", "again")
    yield step("compare", ["first", "again"])
    yield step("ask", "What is the default size?")
    yield step("export model")
    add_failures(research)
    yield step("train dpo")
    yield step("train rl")
    for command in ("view", "serve", "mcp") if interface is by_cli else ():
        port, started = free_port(), time.perf_counter()
        with server(*FOOTWORK, command, "--port", port, "-w", research, port=port):
            yield f"{command}, to its first reply", time.perf_counter() - started
    yield step("learn", url, student=student, minutes=0.1, at=folder / "learnt")
    with login_site.club_in_a_thread() as club:
        os.environ.update(CLUB_USER=login_site.USER, CLUB_PASSWORD=login_site.PASSWORD)
        (members := folder / "members").mkdir()
        (members / "footwork.toml").write_text(login_site.SETTINGS)
        yield step("login", club.url, at=members)
    yield step("explore", url, at=app)
    yield step("tasks", name="tasks (operate)", at=app)
    yield step("collect", name="collect (operate)", at=app)
    yield step("train sft", name="train sft (operate)", student=student, at=app)
    yield step("do", "Open the first page that is listed.", at=app)


def serve_folder(folder):
    port = free_port()
    command = sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, port
    return server(*command, port=port)


def peers(options, sites, workspace):
    def benchmark(script, *arguments):
        print(f"\n{script} {arguments[0]}", flush=True)
        subprocess.run([sys.executable, HERE / script, *map(str, arguments)], check=True)

    if options.peer_python:
        benchmark("crawl.py", sites["large"], "--peer-python", options.peer_python)
    if options.gym_python:
        pages = "--app", sites["small"], "--large", sites["large"]
        benchmark("browser.py", "--gym-python", options.gym_python, *pages)
    for what in ("sft", "rl") if options.student else ():
        benchmark("training.py", what, workspace)


def main(options, scratch):
    student, times = options.student or str(make_tiny_student(scratch / "student")), {}
    with ExitStack() as stack:
        folders = {"small": ORCHARD / "site", "large": options.manual}
        sites = {size: stack.enter_context(serve_folder(folders[size])) for size in options.sizes}
        for size, site in sites.items():
            for name, interface in {"CLI": by_cli, "API": by_api}.items():
                folder = scratch / f"{size}-{name}"
                for part in ("research", "learnt", "app"):
                    (folder / part).mkdir(parents=True)
                    settings = SETTINGS.format(size=SIZES[size], reader=SMALL_READER)
                    (folder / part / "footwork.toml").write_text(settings)
                for step, seconds in time_all(interface, site, student, folder):
                    print(f"{size}, {name}, {step}: {seconds:.2f} s", file=sys.stderr, flush=True)
                    times.setdefault(step, {})[f"{size}, {name}"] = f"{seconds:.2f}"
        columns = list(times["doctor"])
        rows = [
            [step, *(each.get(column, "") for column in columns)] for step, each in times.items()
        ]
        print(table(["seconds", *columns], rows), flush=True)
        peers(options, sites, folder / "research")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manual", type=Path)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--student", help="It is also trained beside TRL.")
    parser.add_argument("--peer-python", help="Has scrapy and trafilatura.")
    parser.add_argument("--gym-python", help="Has browsergym-core.")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
