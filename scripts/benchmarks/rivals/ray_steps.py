"""The ring on Ray, with a head that has no cores, a node for each core, and every step submitted at once."""

import time
from pathlib import Path

from ..strip import State, advance, first_state, sources_of
from ..sweep import STRIPS, shortest_step
from .ray_cluster import started_ray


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


with started_ray(STRIPS, 1) as ray:
    # Left to itself, Ray runs the strips one after the other, and so stays near 50% at any length.
    advance_of = [ray.remote(resources={f"node{strip}": 1})(advance) for strip in range(STRIPS)]
    Path("result").write_text(repr(shortest_step(ring)))
