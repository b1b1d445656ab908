"""The ring on Ray, with a head that has no cores, a node for each core, and every step submitted at once."""

import os
import time
from pathlib import Path

from ..strip import State, advance, first_state, sources_of
from ..sweep import STRIPS, shortest_step

# Ray reads these as it is imported. The second keeps it from looking for an address other than loopback.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# Without this file, Ray asks the clouds' metadata services where it is, even with its reports off.
os.environ["HOME"] = os.getcwd()
(Path.home() / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")

import ray  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402


def ring(steps: int, seconds: float) -> tuple[float, list[State]]:
    start = time.perf_counter()
    states = [first_state(strip) for strip in range(STRIPS)]
    for _ in range(steps):
        states = [
            advance_of[strip].remote(seconds, *(states[source] for source in sources_of(strip, STRIPS)))
            for strip in range(STRIPS)
        ]
    states = ray.get(states)
    return time.perf_counter() - start, states


def add_node(name: str, cores: int) -> None:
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


cluster = Cluster()
add_node("head", 0)
for number in range(STRIPS):
    add_node(f"node{number}", 1)
ray.init(address=cluster.address, _node_ip_address="127.0.0.1")
# Left to itself, Ray runs the strips one after the other, and so stays near 50% at any length.
advance_of = [ray.remote(resources={f"node{strip}": 1})(advance) for strip in range(STRIPS)]
Path("result").write_text(repr(shortest_step(ring)))
ray.shutdown()
cluster.shutdown()
