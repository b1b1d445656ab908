"""Tiny Python calls on two workers: how many a second, and how long each takes in a chain of futures."""

import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from .contenders import new_folder, python_rival
from .figures import Figure, Sample
from .pool import BUILD
from .tiny_calls import WORKERS, Timings, measure, rate_of


def on_artel(group: bool) -> Timings:
    sys.path.append(str(Path(__file__).parents[2] / "python"))
    os.environ["ARTEL"] = str(BUILD / "artel")
    import artel

    with artel.Executor(cores=WORKERS, group=group) as executor:
        return measure(executor.submit, lambda futures: [future.result() for future in futures])


def calls() -> Sample:
    with ProcessPoolExecutor(WORKERS) as processes:
        floor = rate_of(processes.submit, lambda futures: [future.result() for future in futures])
    timings = {"Artel": on_artel(True), "Artel with no groups": on_artel(False)}
    rivals = [rival for name in ("Dask", "Ray") if (rival := python_rival(name))]
    for rival in rivals:
        with new_folder() as folder:
            rival.run("calls", folder, ranks=WORKERS)
            timings[rival.name] = Timings(*json.loads((folder / "result").read_text()))
    ours = timings["Artel"]
    sample = {Figure("calls: ProcessPoolExecutor", "/s"): floor}
    for name, timing in timings.items():
        sample[Figure(f"calls: {name}", "/s")] = timing.rate
        sample[Figure(f"calls: {name}, in a chain", "ms/hop")] = 1000 * timing.hop
        sample[Figure(f"calls: {name}, one at a time", "ms")] = 1000 * timing.round_trip
    sample[Figure("calls: Artel / ProcessPoolExecutor", at_least=0.333)] = ours.rate / floor
    for rival in rivals:
        sample[Figure(f"calls: Artel / {rival.name}", at_least=1)] = ours.rate / timings[rival.name].rate
        sample[Figure(f"calls: Artel / {rival.name}, in a chain", at_most=1)] = ours.hop / timings[rival.name].hop
    return sample
