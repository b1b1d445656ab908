"""Expressions are evaluated before anyone knows a job's folder, so they see a stand-in, which the agent replaces."""

import hashlib
import re
import shlex
from collections.abc import Iterable

ROOT = "/artel-cwl-job"
OUTDIR = f"{ROOT}/out"
TMPDIR = f"{ROOT}/tmp"
INPUTS = f"{ROOT}/in"

RANDOM_FOLDER = re.compile(rf"{INPUTS}/stg[0-9a-f-]{{36}}")


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:20]


class Paths:
    """Translates for one job. cwltool's random folders for inputs get numbers, or no run could be reused."""

    def __init__(self, targets: Iterable[str]) -> None:
        folders = dict.fromkeys(folder for target in targets for folder in RANDOM_FOLDER.findall(target))
        self._numbered = {folder: f"{INPUTS}/{number}" for number, folder in enumerate(folders)}

    def word(self, text: str) -> str:
        """One word of a script in which $root is the job's folder."""
        text = RANDOM_FOLDER.sub(lambda found: self._numbered.get(found[0], found[0]), text)
        return '"$root"'.join(shlex.quote(part) if part else "" for part in text.split(ROOT)) or "''"

    def restore(self, content: bytes, roots: Iterable[bytes]) -> bytes:
        """Turns the paths that a job has written into those that cwltool knows."""
        for root in roots:
            content = content.replace(root, ROOT.encode())
        random = {numbered.encode(): folder.encode() for folder, numbered in self._numbered.items()}
        return re.sub(rf"{INPUTS}/\d+".encode(), lambda found: random.get(found[0], found[0]), content)
