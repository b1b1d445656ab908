"""Counts the steps that the Collatz sequence takes from $n to 1."""

from functools import cache
from pathlib import Path

from artel_worker import serve


@cache  # It lasts from run to run, but a new process gives the same answers.
def steps_from(n: int) -> int:
    return 0 if n == 1 else 1 + steps_from(n // 2 if n % 2 == 0 else 3 * n + 1)


def count_steps(env: dict[str, str]) -> None:
    Path("python", env["n"]).write_text(f"{steps_from(int(env['n']))}\n")


serve(count_steps)
