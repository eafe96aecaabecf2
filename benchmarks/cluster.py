"""Collection on one Ray node and on two, each with a slow endpoint of its own on `localhost`.

    python benchmarks/cluster.py [--tasks 400]

The nodes are two network namespaces with a link between them, and no route to anywhere else. An
endpoint takes 1 s a reply and allows 8 at once, which Footwork is not told. It needs iproute2.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from itertools import cycle
from pathlib import Path

from measuring import FOOTWORK, cost_of

from footwork.core.records import AnswerCheck, Task
from footwork.pipeline.state import update_state
from footwork.store.workspace import open_workspace

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from namespaces import UNSHARE
from ray_nodes import RayNode, wait_until
from scripted_endpoint import ScriptedEndpoint
from scripted_teacher import NAMES, PumpTeacher, make_workspace, months

HOSTS = "10.99.0.1", "10.99.0.2"


def endpoint():
    return ScriptedEndpoint(PumpTeacher(), delay=1, allowance=8, port=8000)


def second_machine():
    """The command prefix that runs a program on it."""
    holder = subprocess.Popen(["unshare", "--net", "sleep", "infinity"])
    own = Path("/proc/self/ns/net").readlink()
    wait_until(lambda: Path(f"/proc/{holder.pid}/ns/net").readlink() != own)
    there = ["nsenter", f"--target={holder.pid}", "--net"]
    link = f"ip link add wire type veth peer name wire netns {holder.pid}"
    subprocess.run(link.split(), check=True)
    for prefix, host in zip(([], there), HOSTS, strict=True):
        for step in (f"address add {host}/24 dev wire", "link set wire up", "link set lo up"):
            subprocess.run([*prefix, "ip", *step.split()], check=True)
    return there


def workspace_with(count, folder):
    workspace = make_workspace(folder, f'[cluster]\naddress = "{HOSTS[0]}:6390"\n')
    tasks = (
        Task(
            id=str(number),
            split="train",
            instruction=f"Order {number}: what warranty comes with the {name} pump?",
            check=AnswerCheck(accepted=(months(name),)),
        )
        for number, name in zip(range(count), cycle(NAMES))
    )
    with open_workspace(workspace, "write") as opened:
        opened.tasks.add_batch("orders", tasks)
        update_state(opened, tasks="orders")
    return workspace


def main(count, folder):
    there, fresh = second_machine(), workspace_with(count, folder)

    def collect(name):
        copy = shutil.copytree(fresh, folder / name)
        cost = cost_of(*FOOTWORK, "collect", "--teacher", "pump", "--base-url", own.url, "-w", copy)
        with open_workspace(copy) as opened:
            assert opened.trajectories.count_all("") == count
        print(f"{name}: {cost}", flush=True)
        return cost.seconds

    with endpoint() as own:
        head = RayNode(host=HOSTS[0])
        alone = collect("One node")
        subprocess.Popen([*there, sys.executable, __file__, "--role", "endpoint"])
        RayNode(head, host=HOSTS[1], prefix=there)
        print(f"{alone / collect('Two nodes'):.2f}x", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=400)
    parser.add_argument("--role", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.role == "endpoint":
        with endpoint():
            threading.Event().wait()
    elif options.role == "driver":
        with tempfile.TemporaryDirectory() as scratch:
            main(options.tasks, Path(scratch))
    else:
        os.execvp(UNSHARE[0], [*UNSHARE, sys.executable, *sys.argv, "--role", "driver"])
