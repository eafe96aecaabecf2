"""Each stage meets a full disk, and is then given room. It runs in a mount namespace."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from faulty import records
from scripted_teacher import configure
from small_sites import ORCHARD

from footwork.cli import main

COMMANDS = (["crawl", ORCHARD / "site"], ["tasks"], ["collect"], ["export", "trajectories"])


def test_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    def run(command, folder):
        monkeypatch.setattr(sys, "argv", ["footwork", *map(str, [*command, "-w", folder])])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code

    roomy, disk = tmp_path / "roomy", tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", disk], check=True)
    cramped, ballast = disk / "workspace", Path(disk / "ballast")
    for folder in (roomy, cramped):
        folder.mkdir()
        configure(folder, "[tasks]\ntrain = 100\n")
    for command in COMMANDS:
        assert not run(command, roomy)
        for room in (0, 40_000, 90_000):
            ballast.unlink(missing_ok=True)
            free = os.statvfs(disk)
            ballast.write_bytes(bytes(free.f_bavail * free.f_frsize - room))
            error = run(command, cramped)
            assert error and "disk is full" in error and "resumes" in error, (command, room)
        ballast.unlink()
        assert not run(command, cramped)
    assert records(cramped) == records(roomy)
