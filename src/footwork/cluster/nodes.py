"""Joining the user's cluster. Footwork never starts one."""

import logging
import os
import socket
from importlib.util import find_spec
from typing import Any, NamedTuple

from footwork.cluster.host import Host
from footwork.core.errors import SettingsError

_CONNECT_SECONDS = 5
_MOST_CALLS = 10_000  # At once, in a worker. Callers keep to limits of their own.


class Node(NamedTuple):
    id: str
    name: str
    cpus: int

    def workers(self, cpus_each: int | None) -> int:
        """How many it has room for, and at least one."""
        return max(1, self.cpus // (cpus_each or self.cpus))


class Cluster:
    """A program that has called `ray.init` itself keeps that connection."""

    def __init__(self, address: str) -> None:
        if not find_spec("ray"):
            raise SettingsError(
                "cluster.address needs Ray; install Footwork with its `ray` extra, on a Python "
                "that Ray supports: pip install '.[ray]'"
            )
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        import ray

        if not ray.is_initialized():
            try:
                if address != "auto":  # Ray would keep trying for minutes.
                    host, _, port = address.rpartition(":")
                    socket.create_connection(
                        (host.strip("[]"), int(port)), _CONNECT_SECONDS
                    ).close()
                ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
            except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
                cause = str(error).strip().partition("\n")[0].rstrip(".")
                raise SettingsError(
                    f"Cannot join the Ray cluster at {address} ({cause}); run this on one of its "
                    "nodes, with its token, or unset cluster.address."
                ) from None
        if not self.nodes():
            raise SettingsError("No node of the Ray cluster has a CPU; start one with --num-cpus.")

    def nodes(self) -> list[Node]:
        """Those that are alive. A head that was started with no CPUs is left alone."""
        import ray

        return [
            Node(node["NodeID"], node["NodeManagerHostname"], int(node["Resources"]["CPU"]))
            for node in ray.nodes()
            if node["Alive"] and node["Resources"].get("CPU", 0) >= 1
        ]

    def start_host(self, node: Node) -> Any:
        """It ends with this process. It reserves no CPU, as several kinds share one node."""
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        actor: Any = ray.remote(Host)
        return actor.options(
            num_cpus=0,
            max_concurrency=_MOST_CALLS,
            scheduling_strategy=NodeAffinitySchedulingStrategy(node.id, soft=False),
        ).remote()
