"""One step of one strip of a ring, the same for every contender. Artel runs this file.

usage: strip.py worker | STEP STRIP
"""

import os
import sys
import time
from typing import Any

import numpy

CELLS = 128
# Large enough for numpy to release the interpreter's lock, which a Dask worker needs for its messages.
SCRATCH = numpy.ones(1024)

State = Any


def first_state(strip: int) -> State:
    return numpy.arange(strip * CELLS, (strip + 1) * CELLS, dtype=numpy.uint64)


def sources_of(strip: int, strips: int) -> list[int]:
    return [(strip - 1) % strips, strip, (strip + 1) % strips]


def advance(seconds: float, left: State, own: State, right: State) -> State:
    # CPU time, or else a runtime's own work on this core would pass for the step's.
    end = time.thread_time() + seconds
    # Exact in every numpy, and one to one, so that a wrong state never fades.
    state = 2 * left + 3 * own + 4 * right + 1
    while time.thread_time() < end:
        numpy.sqrt(SCRATCH, out=SCRATCH)
    return state


def advance_files(step: int, strip: int) -> None:
    sources = sources_of(strip, int(os.environ["STRIPS"]))
    before = []
    for source in sources:
        with open(f"u{step - 1}_{source}", "rb") as file:
            before.append(numpy.frombuffer(file.read(), numpy.uint64))
    with open(f"u{step}_{strip}", "wb") as file:
        file.write(advance(float(os.environ["STEP_SECONDS"]), *before).tobytes())


def work() -> None:
    # Here, so that a step in a new interpreter does not pay for them.
    import json
    import socket

    with socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"])) as artel:
        for request in map(json.loads, artel.makefile("rb")):
            os.chdir(request["folder"])
            advance_files(int(request["env"]["t"]), int(request["env"]["p"]))
            artel.sendall(b'{"exit_code": 0}\n')


if __name__ == "__main__":
    if sys.argv[1] == "worker":
        work()
    else:
        advance_files(int(sys.argv[1]), int(sys.argv[2]))
