"""A coupled task whose answer is known: at each step, every cell of a ring mixes with its neighbour."""

from typing import Any

from harness.stage import Run, Stage

CELLS = 4
STEPS = 6


def ring(stage: Stage, gated_step: int = 3, width: int = CELLS) -> dict[str, Any]:
    """Holds still at one step until the stage's gate is open."""
    return {
        "seed": {"foreach": {"p": f"1..{width}"}, "outputs": ["0/$p"], "run": f"{stage.note}; echo $p > 0/$p"},
        "cell": {
            "foreach": {"t": f"1..{STEPS}", "p": f"1..{width}"},
            "inputs": ["$((t-1))/$p", f"$((t-1))/$((p%{width}+1))"],
            "outputs": ["$t/$p"],
            "run": f"if [ $t = {gated_step} ]; then {stage.gate()}; else {stage.note}; fi; "
            f"echo $(($(<$((t-1))/$p) * 3 + $(<$((t-1))/$((p%{width}+1))) + t)) > $t/$p",
        },
    }


def ring_results(width: int = CELLS) -> dict[str, str]:
    cells = list(range(1, width + 1))
    for step in range(1, STEPS + 1):
        cells = [cells[p] * 3 + cells[(p + 1) % width] + step for p in range(width)]
    return {f"{STEPS}/{p + 1}": f"{value}\n" for p, value in enumerate(cells)}


def halfway(stage: Stage, agents: int) -> list[Run]:
    """Waits until this many agents are held at the gate."""
    return stage.wait_for("cell[3,", agents)
