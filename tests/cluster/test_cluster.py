"""Runs `on_two_nodes.py` in a network namespace that has only loopback."""

from pathlib import Path

import pytest
from namespaces import run_tests_in_a_namespace
from scripted_teacher import configure, make_workspace

import footwork
from footwork.core.errors import SettingsError


def test_two_real_nodes(tmp_path):
    run_tests_in_a_namespace(Path(__file__).with_name("on_two_nodes.py"), tmp_path)


@pytest.mark.parametrize("address", ["local", "", "ray://head:10001", "head"])
def test_an_address_that_could_start_a_cluster_is_refused(tmp_path, address):
    workspace = make_workspace(tmp_path)
    configure(workspace, f'[cluster]\naddress = "{address}"')
    with pytest.raises(SettingsError, match=r"cluster\.address is wrong"):
        footwork.status(workspace)
