"""Sweeps `artel sim --generate`, and prints the tables of docs/using/simulating.md."""

import argparse
import json
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple

from tables import interval, table

Figures = dict[str, Any]
Run = dict[str, Figures]  # By scheduler.


class Point(NamedTuple):
    coupling: int = 5
    churn: str = "60s"
    nodes: int = 16
    variant: str = ""

    def cells(self) -> list[str]:
        coupling = "all" if self.variant == "loops" else str(self.coupling)
        return [coupling, "none" if self.churn == "0" else self.churn, str(self.nodes), self.variant]

    def options(self) -> list[str]:
        usual = ["--coupling", str(self.coupling), "--churn", self.churn, "--nodes", str(self.nodes)]
        return usual + VARIANTS[self.variant]


VARIANTS: dict[str, list[str]] = {
    "": [],
    "board down": ["--board-down", "60s"],
    "loops": ["--loops", "--duration", "800s"],
}
FIRST_SEED = 101  # Tuning keeps to those below.
SWEEP = [
    Point(coupling=0, churn="0"),
    Point(coupling=0),
    Point(coupling=1),
    Point(coupling=3),
    Point(),
    Point(churn="0"),
    Point(churn="20s"),
    Point(nodes=8),
    Point(nodes=32),
    Point(variant="board down"),
    Point(variant="loops"),
]
HEADINGS = ["coupling", "churn", "nodes", "with"]
SCHEDULERS = ["classic", "modern", "artel"]
COMPARED = {"useful_load": "useful load", "on_time": "share on time"}
SCALE_NODES = [100, 300, 1000, 3000, 10_000]
NODES_PER_TASK = 50
MEMBERS = [32, 125, 500, 2000]
MEMBERS_STEPS = 2


def simulate(*words: str) -> Run:
    command = [os.environ["ARTEL"], "sim", "--json", *words]
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{ended.stderr}")
    return {figures["scheduler"]: figures for figures in json.loads(ended.stdout)["schedulers"]}


def play(scenario: dict[str, Any]) -> Figures:
    with NamedTemporaryFile("w") as file:
        json.dump(scenario, file)
        file.flush()
        return simulate(file.name)["artel"]


def show(shares: list[float]) -> str:
    return "{:.0f} ± {:.0f}".format(*interval([100 * share for share in shares]))


def loads(results: dict[Point, list[Run]]) -> str:
    headings = [f"{scheduler}: {name}" for scheduler in SCHEDULERS for name in ("useful", "on time")]
    rows = [
        point.cells() + [show([run[name][figure] for run in runs]) for name in SCHEDULERS for figure in COMPARED]
        for point, runs in results.items()
    ]
    return table(HEADINGS + headings, rows)


def breakdown(results: dict[Point, list[Run]]) -> str:
    shares = ["useful_load", "transfers", "idle", "lost"]
    rows = [
        [*point.cells(), name, *(show([run[name][share] for run in results[point]]) for share in shares)]
        for point in (Point(churn="0"), Point())
        for name in SCHEDULERS
    ]
    return table([*HEADINGS, "scheduler", "useful", "in transfers", "idle", "lost"], rows)


def losses(results: dict[Point, list[Run]]) -> str:
    """Schedulers meet the same scenario in a run, so they are compared run by run."""
    rows = []
    for point, runs in results.items():
        for rival in SCHEDULERS[:-1]:
            gaps = [[run[rival][figure] - run["artel"][figure] for run in runs] for figure in COMPARED]
            cells = [show(gap) if interval(gap)[0] > interval(gap)[1] else "" for gap in gaps]
            if any(cells):
                rows.append([*point.cells(), rival, *cells])
    if not rows:
        return "Artel is nowhere behind a baseline by more than the interval."
    behind = table([*HEADINGS, "behind", *(f"in {name}" for name in COMPARED.values())], rows)
    return f"Where Artel is behind by more than the interval, in points:\n\n{behind}"


def sweep(runs: int) -> str:
    seeds = range(FIRST_SEED, FIRST_SEED + runs)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        pending = {
            point: [
                threads.submit(simulate, "--generate", "--scheduler", "all", "--seed", str(seed), *point.options())
                for seed in seeds
            ]
            for point in SWEEP
        }
        results = {}
        try:
            for number, (point, futures) in enumerate(pending.items(), 1):
                print(f"point {number} of {len(SWEEP)}", file=sys.stderr)
                results[point] = [future.result() for future in futures]
        finally:
            threads.shutdown(cancel_futures=True)
    heading = f"In percent: the mean of {runs} runs, and its 95% interval."
    return "\n\n".join([heading, loads(results), "Where the time goes:", breakdown(results), losses(results)])


def scale(nodes_max: int) -> str:
    rows = []
    for nodes in (nodes for nodes in SCALE_NODES if nodes <= nodes_max):
        print(f"{nodes} nodes", file=sys.stderr)
        count = nodes // NODES_PER_TASK
        task = {"count": count, "every": 10 / count, "width": 8, "steps": 3, "coupling": 3, "work": 2, "data": "100K"}
        scenario = {"nodes": {"node": {"count": nodes}}, "boards": {"count": 10}, "tasks": {"task": task}}
        figures = play(scenario | {"measure": {"until": 18}})
        traffic = figures["per_node_second"]
        done = f"{figures['done']} of {len(figures['tasks'])}"
        rows.append([f"{nodes:,}", done, f"{traffic['messages']:.1f}", f"{traffic['bytes']:,.0f}"])
    return table(["agents", "tasks done", "messages a second, for each agent", "their bytes"], rows)


def members(members_max: int) -> str:
    rows = []
    for count in (count for count in MEMBERS if count <= members_max):
        print(f"{count} members", file=sys.stderr)
        task = {"width": count, "steps": MEMBERS_STEPS, "coupling": 3, "work": 10, "data": "1K"}
        began = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        figures = play({"nodes": {"node": {"count": count}}, "tasks": {"task": task}})
        seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - began
        if figures["makespan"] is None:
            sys.exit(f"the task of {count} members was not done")
        pairs = count * count * MEMBERS_STEPS
        traffic = figures["per_node_second"]["bytes"] / figures["per_node_second"]["messages"] * figures["messages"]
        costs = [f"{figures['messages'] / pairs:.3f}", f"{traffic / pairs:.0f}", f"{1e6 * seconds / pairs:.1f}"]
        rows.append([f"{count:,}", f"{figures['makespan']:.1f} s", *costs])
    return table(["members", "makespan", "messages", "bytes", "CPU time, µs"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/experiment",
        description="Compares Artel with two central schedulers in the simulator. $ARTEL names a program to use.",
    )
    parser.add_argument("--runs", type=int, default=20, metavar="N", help="for each point (default: %(default)s)")
    parser.add_argument(
        "--scale",
        type=int,
        nargs="?",
        const=SCALE_NODES[-1],
        metavar="N",
        help="measure traffic instead, on 10 boards and up to N agents (default: %(const)s)",
    )
    parser.add_argument(
        "--members",
        type=int,
        nargs="?",
        const=MEMBERS[-1],
        metavar="N",
        help="measure what a member pays for a subtask instead, in one task of up to N members (default: %(const)s)",
    )
    arguments = parser.parse_args()
    if arguments.runs < 2:
        parser.error("--runs must be at least 2")
    if arguments.scale is not None and arguments.scale < SCALE_NODES[0]:
        parser.error(f"--scale must be at least {SCALE_NODES[0]}")
    if arguments.members is not None and arguments.members < MEMBERS[0]:
        parser.error(f"--members must be at least {MEMBERS[0]}")
    if arguments.members is not None:
        print(members(arguments.members))
    else:
        print(sweep(arguments.runs) if arguments.scale is None else scale(arguments.scale))


if __name__ == "__main__":
    main()
