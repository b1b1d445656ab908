"""Posts a script of any length as a subtask."""

from pathlib import Path
from typing import Any

import artel

from ._paths import digest

COMMAND_BYTES = 120_000


def post(
    executor: artel.Executor, script: str, inputs: list[Any], outputs: list[str], scratch: Path, **keys: Any
) -> artel.CommandFuture:
    """One that fits is the command itself, so that Artel sees which programs it names, and `explain` shows it."""
    content = script.encode(errors="surrogateescape")
    if len(content) > COMMAND_BYTES or content.decode(errors="replace") != script:
        name = f"{digest(script)}.sh"
        (scratch / name).write_bytes(content)
        script, inputs = f". scripts/{name}", [*inputs, {f"scripts/{name}": scratch / name}]
    return executor.command(script, inputs, outputs, shell="sh -e", **keys)
