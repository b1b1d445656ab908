"""Graphs of commands, in a form that every contender can be given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Step:
    name: str
    command: str  # For `sh -c`.
    inputs: list[str] = field(default_factory=list)
    writes: bool = True  # A file with the step's name.
    level: int = 0  # It reads only from lower ones.
    worker: str = ""  # The only one that may run it. Only TaskVine heeds this.

    @property
    def outputs(self) -> list[str]:
        return [self.name] if self.writes else []


def results_of(steps: list[Step]) -> list[str]:
    read = {name for step in steps for name in step.inputs}
    return [name for step in steps for name in step.outputs if name not in read]


def check_results(steps: list[Step], folder: Path) -> None:
    if lacking := [name for name in results_of(steps) if not (folder / name).stat().st_size]:
        raise RuntimeError(f"these results are empty: {', '.join(lacking)}")


def single() -> list[Step]:
    return [Step("only", "echo > only")]


def bag(size: int) -> list[Step]:
    return [Step(f"nothing{i}", "/bin/true", writes=False) for i in range(size)]


def chain(length: int) -> list[Step]:
    hops = [Step(f"hop{i}", f"cat hop{i - 1} > hop{i}", [f"hop{i - 1}"], level=i) for i in range(1, length)]
    return [Step("hop0", "head -c 1024 /dev/urandom > hop0"), *hops]


def ring(width: int, length: int, command: Callable[[str, list[str]], str], reach: int = 1) -> list[Step]:
    """Each cell reads itself, and `reach` neighbours on either side, from the level before."""
    steps = []
    for level in range(length):
        for x in range(width):
            name = f"s{level}_{x}"
            inputs = sorted({f"s{level - 1}_{(x + shift) % width}" for shift in range(-reach, reach + 1) if level > 0})
            steps.append(Step(name, command(name, inputs), inputs, level=level))
    return steps


def sleep_and_copy(seconds: float, size: int) -> Callable[[str, list[str]], str]:
    return lambda name, inputs: f"sleep {seconds}; cat {' '.join(inputs) or '/dev/urandom'} | head -c {size} > {name}"
