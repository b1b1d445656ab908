"""The ring on mpi4py, with a rank for each strip."""

import time
from pathlib import Path

from mpi4py import MPI

from ..strip import State, advance, first_state, sources_of
from ..sweep import shortest_step

world = MPI.COMM_WORLD


def ring(steps: int, seconds: float) -> tuple[float, list[State]]:
    on_left, _, on_right = sources_of(world.rank, world.size)
    own = first_state(world.rank)
    left, right = own.copy(), own.copy()
    world.Barrier()
    start = time.perf_counter()
    for _ in range(steps):
        world.Sendrecv(own, on_right, recvbuf=left, source=on_left)
        world.Sendrecv(own, on_left, recvbuf=right, source=on_right)
        own = advance(seconds, left, own, right)
    states = world.allgather(own)
    # One time for all ranks, so that they choose the same next length.
    return world.bcast(time.perf_counter() - start), states


length = shortest_step(ring)
if world.rank == 0:
    Path("result").write_text(repr(length))
