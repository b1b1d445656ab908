"""Runs workflows of the Common Workflow Language on an Artel pool."""

import sys
from importlib.util import find_spec

__all__ = ["main"]


def main() -> int:
    """The command `artel-cwl`."""
    if not find_spec("cwltool"):
        print("artel-cwl: this Python has no cwltool; install it with pip, conda or apt", file=sys.stderr)
        return 1
    from ._command_line import run

    return run(sys.argv[1:])
