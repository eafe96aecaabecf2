"""Running tests with a network, mounts and processes of their own. Only loopback is there."""

import os
import subprocess
import sys

import pytest

UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
UNSHARE += ["--map-root-user"] * bool(os.geteuid())
_LOOPBACK_UP = """
import fcntl, socket, struct, subprocess, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
sys.exit(subprocess.call([sys.executable, "-m", "pytest", "-q", "--tb=short", *sys.argv[1:]]))
"""


def run_tests_in_a_namespace(file, folder):
    if sys.platform != "linux" or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("No namespace can be made here.")
    command = [*UNSHARE, sys.executable, "-c", _LOOPBACK_UP, file, "--basetemp", folder / "inner"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]
