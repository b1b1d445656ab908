import argparse
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import (
    backlog,
    calls,
    crowd,
    faults,
    growth,
    large_data,
    lasting,
    members,
    overhead,
    plans,
    scale,
    setback,
    simulator,
    steps,
    transfer,
    turbine,
    uneven,
    warm,
)
from .contenders import Rival, installed_rivals
from .figures import Figure, Sample, tabulate
from .isolation import isolate

HEADLINE = ["bag", "chain", "ring", "single", "setback", "members", "transfer", "gigabit", "spread"]


def sections(arguments: argparse.Namespace, rivals: list[Rival]) -> dict[str, tuple[Callable[[], Sample], int]]:
    """Each with its usual number of repeats."""
    return {
        "bag": (partial(overhead.bag, rivals), 3),
        "chain": (partial(overhead.chain, rivals), 3),
        "ring": (partial(overhead.ring, rivals), 3),
        "single": (partial(overhead.single, rivals), 3),
        "setback": (partial(setback.setback, rivals), 3),
        "members": (partial(members.members, arguments.members), 3),
        "transfer": (partial(transfer.transfer, rivals), 3),
        "gigabit": (transfer.gigabit, 3),
        "spread": (transfer.spread, 3),
        "reference": (partial(large_data.reference, arguments.baseline), 3),
        "unchanged": (partial(large_data.unchanged, arguments.gigabytes * 10**9), 1),
        "warm": (warm.warm, 3),
        "steps": (steps.steps, 3),
        "calls": (calls.calls, 3),
        "turbine": (turbine.turbine, 3),
        "loop": (partial(lasting.loop, arguments.rounds), 1),
        "checkpoints": (lasting.checkpoints, 3),
        "kill": (faults.kill, 3),
        "freeze": (faults.freeze, 3),
        "board": (faults.board, 3),
        "saturation": (faults.saturation, 1),
        "bad-node": (uneven.bad_node, 3),
        "churn": (uneven.churn, 1),
        "slow-node": (uneven.slow_node, 1),
        "slow-link": (uneven.slow_link, 1),
        "moves": (uneven.moves, 1),
        "crowd": (partial(crowd.crowd, arguments.crowd), 1),
        "overload": (partial(crowd.overload, 2 * arguments.crowd), 1),
        "backlog": (backlog.backlog, 1),
        "scale": (partial(scale.scale, arguments.scale), 1),
        "growth": (growth.growth, 1),
        "departures": (partial(growth.departures, arguments.departures), 1),
        "plans": (plans.plans, 1),
        "simulator": (partial(simulator.simulator, arguments.trace or simulator.TRACES), 1),
    }


def at_least(least: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Measures a real board and real agents, in $TMPDIR and in a network that has only loopback. "
        "TaskVine, Makeflow, Dask, Ray and mpi4py run beside them if they are on PATH. "
        "$ARTEL_BUILD names the build folder.",
    )
    parser.add_argument("--repeats", type=at_least(1), metavar="N", help="of each section (default: 1 or 3)")
    for name, least, usual, what in (
        ("members", members.FEW + 1, members.MANY, "agents"),
        ("crowd", crowd.AGENTS_MIN, crowd.AGENTS, "agents, and twice as many for overload"),
        ("rounds", 2 * lasting.ROUNDS_PER_MARK, lasting.ROUNDS, "of the loop"),
        ("scale", 20 * scale.STRIPS, scale.SUBTASKS, "subtasks"),
        ("gigabytes", 1, large_data.FOLDER_BYTES // 10**9, "for unchanged, which needs three times that on the disk"),
        ("departures", 2 * growth.FEW_DEPARTURES, growth.DEPARTURES, "agents that come and go"),
    ):
        parser.add_argument(f"--{name}", type=at_least(least), default=usual, metavar="N", help=f"{what} ({usual})")
    parser.add_argument("--trace", type=Path, action="append", metavar="FILE", help="for simulator; may be repeated")
    parser.add_argument(
        "--baseline", type=lambda path: Path(path).resolve(), metavar="PROGRAM", help="for reference: another release"
    )
    known = list(sections(parser.parse_args([]), []))
    choice = f"{', '.join(known)}; or headline, for those up to {HEADLINE[-1]}"
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{choice} (default: all)")
    arguments = parser.parse_intermixed_args()
    named = [name for word in arguments.sections for name in (HEADLINE if word == "headline" else [word])]
    if unknown := set(named) - set(known):
        parser.error(f"no section is called {', '.join(sorted(unknown))}; choose from {choice}")
    arguments.sections = named or known
    return arguments


def main() -> None:
    arguments = parse_arguments()
    isolate()
    rivals = installed_rivals()
    print(f"rivals for commands: {', '.join(rival.name for rival in rivals) or 'none'}", file=sys.stderr)
    measures = sections(arguments, rivals)
    repeats = {name: arguments.repeats or measures[name][1] for name in arguments.sections}
    samples: dict[Figure, list[float]] = defaultdict(list)
    # Sections take turns, so that a slow spell of the machine spoils one repeat of each and not all of one.
    for turn in range(1, max(repeats.values()) + 1):
        for name in (name for name, count in repeats.items() if turn <= count):
            print(f"{name}, {turn} of {repeats[name]}", file=sys.stderr)
            measure, _ = measures[name]
            for figure, value in measure().items():
                samples[figure].append(value)
    print(tabulate(samples))


if __name__ == "__main__":
    main()
