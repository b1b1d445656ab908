"""Solves -laplace(u) = f on the unit square, with u = 0 on its edge, by block Jacobi over strips of rows.

usage: poisson.py init SIZE STRIPS STRIP | relax SIZE STRIPS STRIP ROUND | judge SIZE STRIPS ROUND TOLERANCE
                | gather SIZE STRIPS ROUND | whole SIZE STRIPS TOLERANCE
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Grid = NDArray[np.float64]

SWEEPS_PER_ROUND = 10
ROUNDS_PER_VERDICT = 10
OVER_RELAXATION = 1.6


def sources(size: int) -> Grid:
    """A heater and a cooler, times the square of the spacing."""
    y, x = np.mgrid[1 : size + 1, 1 : size + 1] / (size + 1)
    heater = (abs(x - 0.3) < 0.1) & (abs(y - 0.3) < 0.2)
    cooler = (abs(x - 0.7) < 0.1) & (abs(y - 0.8) < 0.1)
    return np.asarray((100.0 * heater - 100.0 * cooler) / (size + 1) ** 2)


def sources_of(strip: int, size: int, strips: int) -> Grid:
    return np.array_split(sources(size), strips)[strip - 1]


def excess(padded: Grid, source: Grid) -> Grid:
    around = padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]
    return np.asarray(around + source - 4 * padded[1:-1, 1:-1])


def relax(own: Grid, above: Grid | None, below: Grid | None, source: Grid) -> Grid:
    """Red-black sweeps, with the rows of the neighbours held as they were."""
    padded = np.pad(own, 1)
    for row, neighbour in ((0, above), (-1, below)):
        if neighbour is not None:
            padded[row, 1:-1] = neighbour[-1 - row]
    is_red = np.indices(own.shape).sum(axis=0) % 2 == 0
    for _ in range(SWEEPS_PER_ROUND):
        for colour in (is_red, ~is_red):
            padded[1:-1, 1:-1] += OVER_RELAXATION / 4 * colour * excess(padded, source)
    return padded[1:-1, 1:-1]


def residual(grid: Grid) -> float:
    source = sources(len(grid))
    return float(abs(excess(np.pad(grid, 1), source)).max() / abs(source).max())


def load(kind: str, turn: int, strip: int, size: int) -> Grid:
    return np.fromfile(f"{kind}/{turn}/{strip}").reshape(-1, size)


def save(state: Grid, turn: int, strip: int) -> None:
    state.tofile(f"u/{turn}/{strip}")
    state[[0, -1]].tofile(f"edges/{turn}/{strip}")


def gather(size: int, strips: int, turn: int) -> Grid:
    return np.vstack([load("u", turn, strip, size) for strip in range(1, strips + 1)])


def relax_strip(size: int, strips: int, strip: int, turn: int) -> None:
    above, below = (load("edges", turn - 1, p, size) if 1 <= p <= strips else None for p in (strip - 1, strip + 1))
    save(relax(load("u", turn - 1, strip, size), above, below, sources_of(strip, size, strips)), turn, strip)


def solve_whole(size: int, strips: int, tolerance: float) -> Grid:
    parts = np.array_split(sources(size), strips)
    states = [np.zeros_like(part) for part in parts]
    while True:
        for _ in range(ROUNDS_PER_VERDICT):
            states = [*map(relax, states, [None, *states[:-1]], [*states[1:], None], parts)]
        if residual(np.vstack(states)) <= tolerance:
            return np.vstack(states)


def show(grid: Grid) -> None:
    np.savetxt(sys.stdout, grid, fmt="%.17g", delimiter=",")


def main() -> None:
    match sys.argv[1:]:
        case ["init", size, strips, strip]:
            save(np.zeros_like(sources_of(int(strip), int(size), int(strips))), 0, int(strip))
        case ["relax", *numbers]:
            relax_strip(*map(int, numbers))
        case ["judge", size, strips, turn, tolerance]:
            left = residual(gather(int(size), int(strips), int(turn)))
            print(f"round {turn}: the residual is {left:.3g}")
            if left <= float(tolerance):
                Path("converged", turn).touch()
        case ["gather", *numbers]:
            show(gather(*map(int, numbers)))
        case ["whole", size, strips, tolerance]:
            show(solve_whole(int(size), int(strips), float(tolerance)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
