"""Sweeps `artel-market-trial`, and prints the tables of docs/operating/market.md."""

import argparse
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import NamedTuple

from tables import interval, table

Figures = dict[str, float]


class Setup(NamedTuple):
    policy: str = "deadline"
    pricing: str = "min"
    admission: str = "whole"


POLICIES = {name: Setup(policy=name) for name in ("deadline", "cost-per-work", "benefit")}
PRICINGS = {name: Setup(pricing=name) for name in ("min", "max", "adaptive")}
ADMISSIONS = {"whole": Setup(), "by subtask": Setup(admission="split")}
# What is claimed, of which figure, for whom, and against whom.
CLAIMS = [
    ("`deadline` completes the most", "done", POLICIES, "deadline", ["cost-per-work", "benefit"]),
    ("`benefit` earns the most", "profit", POLICIES, "benefit", ["deadline", "cost-per-work"]),
    ("`adaptive` out-earns `min`", "provider income", PRICINGS, "adaptive", ["min"]),
    ("whole tasks complete more", "done", ADMISSIONS, "whole", ["by subtask"]),
]
Results = dict[tuple[float, Setup], list[Figures]]


def trial(load: float, setup: Setup, seed: int) -> Figures:
    figures = json.loads(subprocess.check_output([os.environ["TRIAL"], *setup, str(load), str(seed)]))
    incomes = figures.pop("incomes")
    jain_index = sum(incomes) ** 2 / (len(incomes) * sum(income**2 for income in incomes)) if any(incomes) else 1
    late = figures["done"] - figures["on_time"]
    return {**figures, "late": late, "provider income": sum(incomes), "balance, %": 100 * jain_index}


def show(values: list[float], sign: str = "") -> str:
    middle, width = interval(values)
    digits = 1 if width < 10 else 0
    return f"{middle:{sign},.{digits}f} ± {width:,.{digits}f}"


def compare(results: Results, loads: list[float], what: str, setups: dict[str, Setup], figures: list[str]) -> str:
    rows = [
        [f"{load:g}", name, *(show([run[figure] for run in results[load, setup]]) for figure in figures)]
        for load, (name, setup) in product(loads, setups.items())
    ]
    return table(["load", what, *figures], rows)


def verdict_on(leads: list[float]) -> str:
    """A claim holds, or fails, only if the whole interval of its leads is on one side of zero."""
    middle, width = interval(leads)
    return "holds" if middle > width else "fails" if middle < -width else "unclear"


def judge(results: Results, loads: list[float]) -> str:
    """Rivals meet the same clusters and tasks under a seed, so they are compared seed by seed."""
    rows = []
    for claim, figure, setups, favourite, rivals in CLAIMS:
        for rival in rivals:
            cells = []
            for load in loads:
                pairs = zip(results[load, setups[favourite]], results[load, setups[rival]], strict=True)
                leads = [ours[figure] - theirs[figure] for ours, theirs in pairs]
                cells.append(f"{verdict_on(leads)}: {show(leads, '+')}")
            rows.append([claim, f"{figure}, over {rival}", *cells])
    return table(["claim", "lead in", *(f"load {load:g}" for load in loads)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/compare-market",
        description="Compares the market's policies, pricings and admission in the simulator.",
    )
    parser.add_argument("--runs", type=int, default=10, metavar="N", help="for each point (default: %(default)s)")
    parser.add_argument(
        "--loads", type=float, nargs="+", default=[0.5, 1, 2, 4], metavar="X", help="default: %(default)s"
    )
    arguments = parser.parse_args()
    loads = arguments.loads
    if arguments.runs < 2 or not all(0.01 <= load <= 100 for load in loads):
        parser.error("--runs must be at least 2, and each load from 0.01 to 100")

    points = list(product(loads, {*POLICIES.values(), *PRICINGS.values(), *ADMISSIONS.values()}))
    seeds = range(1, arguments.runs + 1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        runs = threads.map(lambda point: [trial(point[0], point[1], seed) for seed in seeds], points)
        results = dict(zip(points, runs, strict=True))
    print(
        f"The mean of {arguments.runs} runs, and its 95% interval.",
        compare(results, loads, "policy", POLICIES, ["done", "late", "revenue", "profit", "messages", "quotes"]),
        compare(results, loads, "pricing", PRICINGS, ["done", "provider income", "balance, %"]),
        compare(results, loads, "admission", ADMISSIONS, ["posted", "done", "late"]),
        judge(results, loads),
        sep="\n\n",
    )


if __name__ == "__main__":
    main()
