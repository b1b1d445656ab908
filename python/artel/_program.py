"""Finds the program `artel`."""

import os
import shutil
import sys
from pathlib import Path

from ._errors import BrokenPool


def find_program() -> str:
    """$ARTEL names it. Otherwise it is the wheel's own, or else the one on PATH."""
    own = Path(__file__).with_name("bin") / "artel"
    program = shutil.which(os.environ.get("ARTEL") or (own if own.exists() else "artel"))
    if program is None:
        raise BrokenPool("cannot find the program `artel`; put it on PATH, or name it in $ARTEL")
    return os.path.abspath(program)


def main() -> None:
    """The wheel's command `artel`."""
    os.execv(Path(__file__).with_name("bin") / "artel", ["artel", *sys.argv[1:]])
