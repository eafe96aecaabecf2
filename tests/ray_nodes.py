"""Real Ray nodes. Start them only in a network namespace, since Ray's defaults call out."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

PORT = 6390
os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))  # For the nodes and their driver.


class RayNode:
    """With no `head` to join, it is one. `prefix` is a command to run it under."""

    def __init__(self, head=None, *, host="127.0.0.1", cpus=1, prefix=()):
        self.address = f"{host}:{PORT}"
        options = [f"--node-ip-address={host}", f"--num-cpus={cpus}", "--num-gpus=0"]
        options += ["--object-store-memory=200000000", "--disable-usage-stats", "--block"]
        if head:
            options.append(f"--address={head.address}")
        else:
            self._folder = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)
            options += ["--head", f"--port={PORT}", "--include-dashboard=false"]
            options.append(f"--temp-dir={self._folder.name}")
        self._process = subprocess.Popen(
            [*prefix, Path(sys.executable).with_name("ray"), "start", *options],
            env=os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        said = ""
        for line in self._process.stdout:
            said += line
            if "will now block" in line:
                return
        raise RuntimeError(said)

    def processes(self):
        root = psutil.Process(self._process.pid)
        return [root, *root.children(recursive=True)]

    def kill(self):
        """All of it at once, as when a machine loses power."""
        if self._process.poll() is None:
            for process in self.processes():
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGKILL)
            self._process.wait()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
