"""A loop with `until` that waits in one of its rounds."""

from typing import Any

from harness.pool import Pool
from harness.stage import Stage


def submit_held_loop(pool: Pool, stage: Stage, held: int) -> str:
    """The round after the held one is the last."""
    run = f"if ((t == {held})); then {stage.gate()}; fi; if ((t > {held})); then touch stop/$t; fi"
    step: dict[str, Any] = {"foreach": {"t": "1..5000"}, "optional_outputs": ["stop/$t"], "run": run}
    return pool.submit({"step": step}, until={"t": "stop/$t"})
