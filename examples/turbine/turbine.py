"""A gas turbine on one shaft, as five components that each know one state. Its load drops at 2 s, and returns at 6 s.

usage: turbine.py worker | record HUNDRED | plot | whole STEPS
"""

import json
import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

STEP_SECONDS = 0.02
INLET_KELVIN = 288.0


class Engine(NamedTuple):
    """Each field is the state of the component that it is named after."""

    compressor: float  # The pressure ratio.
    combustor: float  # The gas that enters the turbine, in kelvin.
    turbine: float  # The exhaust, in kelvin.
    shaft: float  # Its speed, over that of the design.
    governor: float  # The fuel flow, likewise.


def compressed_kelvin(pressure: float) -> float:
    return float(INLET_KELVIN * (1 + (pressure**0.286 - 1) / 0.85))


def expanded_kelvin(pressure: float, kelvin: float) -> float:
    return float(kelvin * (1 - 0.88 * (1 - pressure**-0.25)))


DESIGN = Engine(compressor=10, combustor=1400, turbine=expanded_kelvin(10, 1400), shaft=1, governor=1)


def gas_flow(now: Engine) -> float:
    """The turbine's nozzle is choked."""
    return float(now.compressor / DESIGN.compressor * (DESIGN.combustor / now.combustor) ** 0.5)


def spare_power(now: Engine) -> float:
    return gas_flow(now) * (1.15 * (now.combustor - now.turbine) - (compressed_kelvin(now.compressor) - INLET_KELVIN))


def rates(now: Engine, seconds: float) -> Engine:
    air_flow = now.shaft * (1.6 - 0.6 * now.compressor / (1 + (DESIGN.compressor - 1) * now.shaft**2))
    heat = now.governor * (DESIGN.combustor - compressed_kelvin(DESIGN.compressor))
    load = (0.6 if 2 < seconds <= 6 else 1) * now.shaft**2
    return Engine(
        compressor=(air_flow - gas_flow(now)) / 0.005,
        combustor=(heat - gas_flow(now) * (now.combustor - compressed_kelvin(now.compressor))) / 0.1,
        turbine=(expanded_kelvin(now.compressor, now.combustor) - now.turbine) / 0.05,
        shaft=(spare_power(now) / spare_power(DESIGN) - load) / (4 * now.shaft),
        governor=(1 + 8 * (1 - now.shaft) - now.governor) / 0.3,
    )


def root_near(guess: float, residual: Callable[[float], float]) -> float:
    """By Newton's method."""
    for _ in range(50):
        nudge = 1e-7 * guess
        change = residual(guess) * nudge / (residual(guess + nudge) - residual(guess))
        guess -= change
        if abs(change) <= 1e-12 * abs(guess):
            return guess
    raise ArithmeticError("a step does not converge")


def advance(component: str, step: int, before: Engine) -> float:
    """Backward Euler in the component's own state, with the others as they were."""
    index = Engine._fields.index(component)

    def residual(state: float) -> float:
        rate = rates(before._replace(**{component: state}), step * STEP_SECONDS)[index]
        return state - before[index] - STEP_SECONDS * rate

    return root_near(before[index], residual)


def file_of(component: str, step: int) -> Path:
    return Path(f"state/{step // 100}/{step}/{component}")


def read(step: int) -> Engine:
    return Engine(*(float(file_of(component, step).read_text()) for component in Engine._fields))


def work() -> None:
    with socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"])) as artel:
        for request in map(json.loads, artel.makefile("rb")):
            os.chdir(request["folder"])
            step, component = int(request["env"].get("t", 0)), request["env"]["c"]
            state = advance(component, step, read(step - 1)) if step > 0 else getattr(DESIGN, component)
            file_of(component, step).write_text(repr(state))
            artel.sendall(b'{"exit_code": 0}\n')


def as_table(history: list[Engine]) -> str:
    rows = ([f"{step * STEP_SECONDS:.2f}", *(repr(float(state)) for state in now)] for step, now in enumerate(history))
    return "".join(",".join(row) + "\n" for row in (["seconds", *Engine._fields], *rows))


def as_plot(history: list[Engine]) -> str:
    """One panel for each component, over the time."""
    labels = ["pressure ratio", "turbine inlet, K", "exhaust, K", "shaft speed", "fuel flow"]
    parts = ['<rect width="720" height="640" fill="white"/>']
    for panel, (label, states) in enumerate(zip(labels, zip(*history, strict=True), strict=True)):
        low, high, bottom = min(states), max(states), 120 * panel + 110
        points = (
            f"{80 + 620 * step / len(states):.1f},{bottom - 80 * (state - low) / (high - low or 1):.1f}"
            for step, state in enumerate(states)
        )
        parts += [
            f'<text x="80" y="{bottom - 90}" font-weight="bold">{label}</text>',
            f'<text x="10" y="{bottom - 76}">{high:.4g}</text><text x="10" y="{bottom + 4}">{low:.4g}</text>',
            f'<polyline fill="none" stroke="steelblue" stroke-width="2" points="{" ".join(points)}"/>',
        ]
    end = (len(history) - 1) * STEP_SECONDS
    parts.append(f'<text x="80" y="625">0 s</text><text x="700" y="625" text-anchor="end">{end:g} s</text>')
    start = '<svg xmlns="http://www.w3.org/2000/svg" width="720" height="640" font-family="sans-serif" font-size="13">'
    return "\n".join([start, *parts, "</svg>\n"])


def main() -> None:
    match sys.argv[1:]:
        case ["worker"]:
            work()
        case ["record", hundred]:
            print(json.dumps([read(step) for step in sorted(map(int, os.listdir(f"state/{hundred}")))]))
        case ["plot"]:
            records = (Path("history", name).read_text() for name in sorted(os.listdir("history"), key=int))
            history = [Engine(*now) for record in records for now in json.loads(record)]
            Path("turbine.csv").write_text(as_table(history))
            Path("turbine.svg").write_text(as_plot(history))
        case ["whole", steps]:
            history = [DESIGN]
            for step in range(1, int(steps) + 1):
                history.append(Engine(*(advance(component, step, history[-1]) for component in Engine._fields)))
            print(as_table(history), end="")
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
