import argparse
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import crowd, faults, overhead, plans, scale, simulator, transfer
from .figures import Figure, Sample, tabulate

# Each with its usual number of repeats.
SECTIONS: dict[str, tuple[Callable[[], Sample], int]] = {
    "bag": (overhead.bag, 5),
    "chain": (overhead.chain, 5),
    "transfer": (transfer.transfer, 3),
    "kill": (faults.kill, 3),
    "freeze": (faults.freeze, 3),
    "board": (faults.board, 3),
    "saturation": (faults.saturation, 1),
    "crowd": (crowd.crowd, 1),
    "scale": (scale.scale, 1),
    "plans": (plans.plans, 1),
    "simulator": (simulator.simulator, 1),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="scripts/bench", description="Measures a real board and real agents on loopback, in $TMPDIR."
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--repeats", type=int, metavar="N", help="of each section (default: 1 to 5, by its length)")
    parser.add_argument("--crowd", type=int, default=crowd.AGENTS, metavar="N", help="agents (default: %(default)s)")
    parser.add_argument(
        "--scale", type=int, default=scale.SUBTASKS, metavar="N", help="subtasks (default: %(default)s)"
    )
    parser.add_argument("--trace", type=Path, action="append", metavar="FILE", help="for simulator; may be repeated")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no section is called {', '.join(sorted(unknown))}; choose from {', '.join(SECTIONS)}")
    if arguments.repeats is not None and arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.crowd < crowd.AGENTS_MIN:
        parser.error(f"--crowd must be at least {crowd.AGENTS_MIN}")
    if arguments.scale < 20 * scale.STRIPS:
        parser.error(f"--scale must be at least {20 * scale.STRIPS}")
    measures = {name: measure for name, (measure, _) in SECTIONS.items()}
    measures["crowd"] = partial(crowd.crowd, arguments.crowd)
    measures["scale"] = partial(scale.scale, arguments.scale)
    measures["simulator"] = partial(simulator.simulator, arguments.trace or simulator.TRACES)

    repeats = {name: arguments.repeats or SECTIONS[name][1] for name in arguments.sections or SECTIONS}
    samples: dict[Figure, list[float]] = defaultdict(list)
    # Sections take turns, so that a slow spell of the machine spoils one repeat of each and not all of one.
    for turn in range(1, max(repeats.values()) + 1):
        for name in (name for name, count in repeats.items() if turn <= count):
            print(f"{name}, {turn} of {repeats[name]}", file=sys.stderr)
            for figure, value in measures[name]().items():
                samples[figure].append(value)
    print(tabulate(samples))


if __name__ == "__main__":
    main()
