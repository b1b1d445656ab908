"""The search for the shortest step that is 50% efficient. It runs in each contender's own Python."""

import os
from collections.abc import Callable

from .strip import State, advance, first_state, sources_of

STRIPS = len(os.sched_getaffinity(0))
POINT_SECONDS = 3
WARM_UP_SECONDS = 0.5
STEPS_MIN = 10
STEPS_MAX = 20_000
LENGTH_MAX = 4

# Given the number of steps and the seconds of each, it returns its wall time and every strip's last state.
Ring = Callable[[int, float], tuple[float, list[State]]]


def in_one_process(steps: int) -> list[State]:
    states = [first_state(strip) for strip in range(STRIPS)]
    for _ in range(steps):
        states = [advance(0, *(states[source] for source in sources_of(strip, STRIPS))) for strip in range(STRIPS)]
    return states


def pace_of(ring: Ring, steps: int, length: float) -> float:
    """The wall time for each step."""
    seconds, states = ring(steps, length)
    if [state.tobytes() for state in states] != [state.tobytes() for state in in_one_process(steps)]:
        raise RuntimeError(f"the state after {steps} steps is not that of one process")
    return seconds / steps


def warm_up(ring: Ring) -> float:
    """Returns the pace of empty steps."""
    steps = STEPS_MIN
    ring(steps, 0)  # The first run may have processes to start, and so says nothing of the pace.
    while (pace := pace_of(ring, steps, 0)) * steps < WARM_UP_SECONDS and steps < STEPS_MAX:
        steps = min(4 * steps, STEPS_MAX)
    return pace


def shortest_step(ring: Ring) -> float:
    """Doubles or halves the length until two lengths lie on either side of 50%."""

    def spare_at(length: float) -> float:
        """What a step computes for, less what is added to it. That is 0 at 50%, and close to linear in the length."""
        if length > LENGTH_MAX:
            raise RuntimeError(f"even steps of {length / 2:.1f} s are less than 50% efficient")
        steps = min(max(round(POINT_SECONDS / (length + empty)), STEPS_MIN), STEPS_MAX)
        return 2 * length - pace_of(ring, steps, length)

    length = empty = warm_up(ring)
    spare = spare_at(length)
    factor = 2 if spare < 0 else 0.5
    while ((next_spare := spare_at(factor * length)) < 0) == (spare < 0):
        length, spare = factor * length, next_spare
    return length + (factor - 1) * length * spare / (spare - next_spare)
