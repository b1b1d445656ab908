"""The gas turbine of the examples, from launch to result."""

import os
import subprocess
import sys
import time
from pathlib import Path

from .contenders import PythonRival, new_folder, python_rival
from .figures import Figure, Sample
from .pool import BUILD
from .processes import PATIENCE_SECONDS, run_checked

MODEL = Path(__file__).parents[2] / "examples" / "turbine" / "turbine.py"
COMPONENTS = 5
STEPS = 2000


def check(name: str, table: Path, expected: str) -> None:
    if table.read_text() != expected:
        raise RuntimeError(f"{name}'s numbers are not those of one process")


def on_artel(expected: str, *options: str) -> tuple[float, int]:
    """The seconds, and how many agents were killed."""
    # More than one, so that there is a survivor.
    agents = min(max(len(os.sched_getaffinity(0)), 2), COMPONENTS)
    task = [str(MODEL.with_name("task.yaml")), "--set", f"steps={STEPS}"]
    command = [str(BUILD / "artel"), "run", *task, "--agents", str(agents), "--cores", "1", *options]
    with new_folder() as folder:
        start = time.perf_counter()
        result = run_checked(command, folder, timeout=PATIENCE_SECONDS)
        seconds = time.perf_counter() - start
        check("Artel", folder / "results" / "turbine.csv", expected)
    return seconds, result.stderr.count("chaos  killing")


def on_mpi(mpi: PythonRival, expected: str) -> float:
    with new_folder() as folder:
        seconds = mpi.run("turbine", folder, str(MODEL), str(STEPS), ranks=COMPONENTS)
        check(mpi.name, folder / "turbine.csv", expected)
    return seconds


def turbine() -> Sample:
    expected = subprocess.check_output([sys.executable, MODEL, "whole", str(STEPS)], text=True)
    calm, _ = on_artel(expected)
    sample = {Figure("turbine: artel", "s"): calm}
    if mpi := python_rival("mpi4py"):
        seconds = on_mpi(mpi, expected)
        sample |= {
            Figure("turbine: mpi4py", "s"): seconds,
            Figure("turbine: artel / mpi4py", at_most=5): calm / seconds,
        }
    troubled, killed = on_artel(expected, "--chaos", "1s")
    return sample | {
        Figure("turbine: artel, an agent killed every second", "s"): troubled,
        Figure("turbine: agents killed", at_least=1): killed,
    }
