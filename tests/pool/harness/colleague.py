"""Another user of a pool."""

from typing import Any

from harness.pool import Pool
from harness.processes import artel
from harness.stage import write_task


class Colleague:
    def __init__(self, pool: Pool, name: str) -> None:
        file = pool.folder / f"{name}.pool"
        artel("invite", pool.folder / "keys", "--role", "user", "--name", name, "-o", file)
        self.pool = ("--pool", file)

    def submit(self, subtasks: dict[str, Any], *options: object, **keys: Any) -> str:
        return artel("submit", write_task(subtasks, **keys), *options, *self.pool).stdout.strip()
