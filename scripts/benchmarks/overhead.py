"""What Artel and its rivals add to very short commands."""

from collections.abc import Callable

from . import workloads
from .contenders import Artel, Rival, floor
from .figures import Figure, Sample
from .workloads import Step

BAG_SIZE = 2000
CHAIN_LENGTH = 300
RING_WIDTH = 8
RING_LENGTH = 25
RING_STEP_SECONDS = 0.05
RING_FILE_BYTES = 64 * 1024


def race(steps: list[Step], workers: int, rivals: list[Rival]) -> dict[str, float]:
    """Everybody's seconds. Artel runs right after the floor, so that those two meet the same machine."""
    bare = floor(steps, workers)
    return {"floor": bare} | {each.name: each.run(steps, workers).seconds for each in (Artel(), *rivals)}


def figures_of(section: str, seconds: dict[str, float], unit: str, convert: Callable[[float], float]) -> Sample:
    return {Figure(f"{section}: {name}", unit): convert(time) for name, time in seconds.items()}


def lead_of(section: str, seconds: dict[str, float], at_least: float | None = None) -> Sample:
    others = [time for name, time in seconds.items() if name not in ("floor", "Artel")]
    figure = Figure(f"{section}: best rival's time / Artel's", at_least=at_least)
    return {figure: min(others) / seconds["Artel"]} if others else {}


def bag(rivals: list[Rival]) -> Sample:
    seconds = race(workloads.bag(BAG_SIZE), 2, rivals)
    return (
        figures_of("bag", seconds, "/s", lambda time: BAG_SIZE / time)
        | {Figure("bag: Artel / floor", at_least=0.7): seconds["floor"] / seconds["Artel"]}
        | lead_of("bag", seconds, at_least=3)
    )


def chain(rivals: list[Rival]) -> Sample:
    seconds = race(workloads.chain(CHAIN_LENGTH), 2, rivals)
    return (
        figures_of("chain", seconds, "ms/hop", lambda time: 1000 * time / CHAIN_LENGTH)
        | {Figure("chain: Artel / floor", at_most=1.3): seconds["Artel"] / seconds["floor"]}
        | lead_of("chain", seconds)
    )


def ring(rivals: list[Rival]) -> Sample:
    steps = workloads.ring(RING_WIDTH, RING_LENGTH, workloads.sleep_and_copy(RING_STEP_SECONDS, RING_FILE_BYTES))
    seconds = race(steps, RING_WIDTH, rivals)
    return (
        figures_of("ring", seconds, "efficiency", lambda time: RING_LENGTH * RING_STEP_SECONDS / time)
        | {Figure("ring: Artel / floor", at_least=0.9): seconds["floor"] / seconds["Artel"]}
        | lead_of("ring", seconds)
    )


def single(rivals: list[Rival]) -> Sample:
    seconds = {each.name: each.run_cold(workloads.single()) for each in (Artel(), *rivals)}
    return figures_of("single", seconds, "s", float) | lead_of("single", seconds, at_least=1)
