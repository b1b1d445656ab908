"""How short the steps of a ring in Python can be, before half of the time goes to the runtime."""

import shutil
import sys
import time
from functools import partial

import numpy

from . import strip
from .contenders import PythonRival, new_folder, python_rival
from .figures import Figure, Sample
from .pool import Pool, Task, new_pool
from .strip import State
from .sweep import STRIPS, shortest_step

SCRIPT = f"{sys.executable} strip.py"
WAYS: dict[str, Task] = {
    "worker": {"worker": f"{SCRIPT} worker"},
    "preload": {"run": f"{SCRIPT} $t $p", "preload": ["numpy"]},
    "new interpreter": {"run": f"{SCRIPT} $t $p"},
}


def ring(pool: Pool, way: Task, steps: int, seconds: float) -> tuple[float, list[State]]:
    step = {
        "foreach": {"t": f"1..{steps}", "p": f"0..{STRIPS - 1}"},
        "inputs": ["strip.py", *(f"u$((t-1))_$(((p+{offset})%{STRIPS}))" for offset in (STRIPS - 1, 0, 1))],
        "outputs": ["u${t}_$p"],
        "env": {"STRIPS": STRIPS, "STEP_SECONDS": repr(seconds)},
    }
    results = pool.folder / "results"
    shutil.rmtree(results, ignore_errors=True)
    file = pool.write({"subtasks": {"step": step | way}})
    start = time.perf_counter()
    # A longer ring begins with the steps of a shorter one, which Artel would reuse.
    pool.artel("run", file, "--force")
    wall = time.perf_counter() - start
    return wall, [numpy.fromfile(results / f"u{steps}_{number}", numpy.uint64) for number in range(STRIPS)]


def on_artel(way: Task) -> float:
    with new_pool(STRIPS) as pool:
        pool.warm_up()
        shutil.copy(strip.__file__, pool.folder)
        for number in range(STRIPS):
            strip.first_state(number).tofile(pool.folder / f"u0_{number}")
        return shortest_step(partial(ring, pool, way))


def on_rival(rival: PythonRival) -> float:
    with new_folder() as folder:
        rival.run("steps", folder, ranks=STRIPS)
        return float((folder / "result").read_text())


def steps() -> Sample:
    rivals = [rival for name in ("Dask", "Ray", "mpi4py") if (rival := python_rival(name, "numpy"))]
    lengths = {name: on_artel(way) for name, way in WAYS.items()} | {each.name: on_rival(each) for each in rivals}
    sample = {Figure(f"steps: {name}, 50% efficient at", "ms"): 1000 * length for name, length in lengths.items()}
    if others := [name for name in ("Dask", "Ray") if name in lengths]:
        best = "better of Dask and Ray" if len(others) > 1 else others[0]
        sample[Figure(f"steps: worker / {best}", at_most=0.5)] = lengths["worker"] / min(
            lengths[name] for name in others
        )
    return sample
