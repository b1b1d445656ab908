"""How good the plans of `auto` are, against HEFT and the optimum, and what they cost."""

import csv
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import geometric_mean, mean

from .figures import Figure, Sample
from .pool import BUILD

TRACES = Path(__file__).resolve().parents[3] / "shared" / "workflows"
SMALL_GRAPHS = 100
LARGE_GRAPHS = 30

Case = list[str | Path]


@dataclass
class Outcome:
    makespan: float
    lower_bound: float
    cpu_seconds: float


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def outcome_of(case: Case, method: str) -> Outcome:
    before = cpu_of_children()
    plan = json.loads(subprocess.check_output([BUILD / "artel", "plan", *case, "--method", method, "--json"]))
    return Outcome(plan["makespan"], plan["lower_bound"], cpu_of_children() - before)


def public_cases() -> Iterator[Case]:
    for row in csv.DictReader((TRACES / "expected.tsv").read_text().splitlines(), delimiter="\t"):
        for platform in ("uniform", "mixed", "slow-net"):
            yield [TRACES / row["file"], "--platform", TRACES / "platforms.tsv", "--platform-name", platform]


def random_cases(count: int, subtasks: range, nodes: range) -> Iterator[Case]:
    """Each subtask reads from up to three of the few before it. A transfer costs 0.1 to 3 times as much as a run."""
    for seed in range(count):
        random = Random(seed)
        size = random.choice(subtasks)
        reach, bytes_max = random.randint(3, size // 2), 1e10 * random.choice([0.1, 0.3, 1, 3])
        lines = ["<adag>"]
        for job in range(size):
            parents = random.sample(range(max(job - reach, 0), job), min(job, random.randint(0, 3)))
            lines.append(f'<job id="j{job}" runtime="{random.uniform(1, 100)}">')
            lines += [f'<uses file="f{parent}" link="input" size="0"/>' for parent in parents]
            lines.append(f'<uses file="f{job}" link="output" size="{random.uniform(0, bytes_max):.0f}"/></job>')
            lines += [f'<child ref="j{job}"><parent ref="j{parent}"/></child>' for parent in parents]
        rows = [f"n{n},{random.uniform(0.5, 2)},{random.uniform(5e7, 2e8)}" for n in range(random.choice(nodes))]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "graph.xml").write_text("\n".join([*lines, "</adag>"]))
            Path(folder, "nodes.csv").write_text("\n".join(["node,speed,bytes_per_second", *rows]))
            yield [Path(folder, "graph.xml"), "--platform", Path(folder, "nodes.csv")]


def against_heft(name: str, cases: Iterator[Case]) -> Sample:
    pairs = [(outcome_of(case, "heft"), outcome_of(case, "auto")) for case in cases]
    loose = [auto.makespan / heft.makespan for heft, auto in pairs if heft.makespan > 1.1 * heft.lower_bound]
    return {
        Figure(f"{name}: plans worse than HEFT's", at_most=0): sum(a.makespan > h.makespan for h, a in pairs),
        Figure(f"{name}: cases where HEFT is 10% above the bound"): len(loose),
        Figure(f"{name}: gain on HEFT in those", "%", at_least=5): 100 * (1 - geometric_mean(loose)),
        Figure(f"{name}: most CPU time for a plan", "s", at_most=3): max(auto.cpu_seconds for _, auto in pairs),
    }


def against_optimum(cases: Iterator[Case]) -> Sample:
    found = [[outcome_of(case, method).makespan for method in ("auto", "heft", "exhaustive")] for case in cases]
    return {
        Figure("small graphs: auto above the optimum", "%", at_most=2): mean(100 * (a / o - 1) for a, _, o in found),
        Figure("small graphs: HEFT above the optimum", "%"): mean(100 * (h / o - 1) for _, h, o in found),
    }


def plans() -> Sample:
    sample = against_optimum(random_cases(SMALL_GRAPHS, range(6, 11), range(2, 5)))
    sample |= against_heft("random graphs", random_cases(LARGE_GRAPHS, range(30, 301), range(4, 17)))
    if TRACES.is_dir():
        return sample | against_heft("traces", public_cases())
    print("the public traces are not in ../shared/workflows, and are left out", file=sys.stderr)
    return sample
