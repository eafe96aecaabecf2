"""Runs `on_two_nodes.py` in a network namespace that has only loopback."""

import subprocess
import sys
from pathlib import Path

import pytest
from ray_nodes import UNSHARE
from scripted_teacher import configure, make_workspace

import footwork
from footwork.core.errors import SettingsError

LOOPBACK_UP = """
import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
os.execv(sys.executable, [sys.executable, "-m", "pytest", "-q", *sys.argv[1:]])
"""


def test_two_real_nodes(tmp_path):
    if sys.platform != "linux" or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("No network namespace can be made here.")
    inner = [Path(__file__).with_name("on_two_nodes.py"), "--basetemp", tmp_path / "inner"]
    command = [*UNSHARE, sys.executable, "-c", LOOPBACK_UP, *inner]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]


@pytest.mark.parametrize("address", ["local", "", "ray://head:10001", "head"])
def test_an_address_that_could_start_a_cluster_is_refused(tmp_path, address):
    workspace = make_workspace(tmp_path)
    configure(workspace, f'[cluster]\naddress = "{address}"')
    with pytest.raises(SettingsError, match=r"cluster\.address is wrong"):
        footwork.status(workspace)
