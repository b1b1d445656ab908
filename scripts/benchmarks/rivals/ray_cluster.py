"""Ray on loopback, with a head that has no cores."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Ray reads these as it is imported. The second keeps it from looking for an address other than loopback.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Without this file, Ray asks the clouds' metadata services where it is, even with its reports off.
os.environ["HOME"] = os.getcwd()
(Path.home() / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")

import ray  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402


def add_node(cluster: Cluster, name: str, cores: int) -> None:
    cluster.add_node(
        node_ip_address="127.0.0.1",
        num_cpus=cores,
        resources={name: 1, "TPU": 0},  # Looking for a TPU can ask a metadata service too.
        object_store_memory=2 << 30,
        include_dashboard=False,
        no_monitor=True,
        # The usual paths can be too long for a socket.
        raylet_socket_name=os.path.abspath(f"{name}.raylet"),
        plasma_store_socket_name=os.path.abspath(f"{name}.plasma"),
    )


@contextlib.contextmanager
def started_ray(nodes: int, cores_each: int) -> Iterator[Any]:
    """Gives the module. Each node has a resource of its name, from `node0` on."""
    cluster = Cluster()
    add_node(cluster, "head", 0)
    for number in range(nodes):
        add_node(cluster, f"node{number}", cores_each)
    ray.init(address=cluster.address, _node_ip_address="127.0.0.1")
    yield ray
    ray.shutdown()
    cluster.shutdown()
