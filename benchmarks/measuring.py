"""Running a command, and taking its time and memory."""

import resource
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

FOOTWORK = [sys.executable, "-m", "footwork"]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # The peak of all its processes together.

    def __str__(self):
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.megabytes:.0f} MB"


def cost_of(*command, may_fail=False):
    def children_cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started, cpu, peak = time.perf_counter(), children_cpu(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log)
        while True:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in tree))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(min(0.5, 0.02 + (time.perf_counter() - started) / 20))
                break
        log.seek(0)
        assert may_fail or not status, log.read()[-2000:]
    return Cost(time.perf_counter() - started, children_cpu() - cpu, peak / 1e6)


def free_port():
    with socket.socket() as trial:
        trial.bind(("127.0.0.1", 0))
        return trial.getsockname()[1]


@contextmanager
def server(*command, port):
    """Gives its address, once it has answered a request."""
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        while True:
            assert process.poll() is None, command
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(b"HEAD / HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
                if client.recv(1):
                    break
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}/"
    finally:
        process.terminate()
        process.wait()


def large_site(manual, pages):
    port, script = free_port(), Path(__file__).with_name("large_site.py")
    return server(sys.executable, script, manual, pages, port, port=port)
