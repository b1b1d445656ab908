"""What Artel adds to very short commands, beside a bare posix_spawn loop."""

import os
import subprocess
from pathlib import Path

from .figures import Figure, Sample
from .pool import BUILD, new_pool

BAG_SIZE = 2000
CHAIN_LENGTH = 300
SHELL = ["bash", "-eo", "pipefail", "-c"]


def floor(commands: list[list[str]], width: int, folder: Path) -> float:
    """The seconds that the bare loop takes, in the environment that an agent would give."""
    lines = "".join("\t".join(words) + "\n" for words in commands)
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    loop = [str(BUILD / "spawn-floor"), str(width)]
    return float(subprocess.check_output(loop, input=lines, text=True, cwd=folder, env=environment))


def bag() -> Sample:
    with new_pool(agents=2) as pool:
        bare = floor([["/bin/true"]] * BAG_SIZE, 2, pool.folder)
        ours = pool.run({"subtasks": {"nothing": {"foreach": {"i": f"1..{BAG_SIZE}"}, "run": "/bin/true"}}})
    return {
        Figure("bag: Artel", "/s"): BAG_SIZE / ours,
        Figure("bag: bare loop", "/s"): BAG_SIZE / bare,
        Figure("bag: Artel / bare loop", at_least=0.5): bare / ours,
    }


def chain() -> Sample:
    hops = {
        f"hop{i}": {"inputs": [f"f{i - 1}"], "outputs": [f"f{i}"], "run": f"cat f{i - 1} > f{i}"}
        for i in range(1, CHAIN_LENGTH + 1)
    }
    content = os.urandom(1024)
    with new_pool(agents=2) as pool:
        loop_folder = pool.folder / "floor"
        loop_folder.mkdir()
        for folder in (pool.folder, loop_folder):
            (folder / "f0").write_bytes(content)
        bare = floor([[*SHELL, str(hop["run"])] for hop in hops.values()], 1, loop_folder)
        ours = pool.run({"subtasks": hops})
        assert (pool.folder / "results" / f"f{CHAIN_LENGTH}").read_bytes() == content
    return {
        Figure("chain: Artel", "ms/hop"): 1000 * ours / CHAIN_LENGTH,
        Figure("chain: bare loop", "ms/hop"): 1000 * bare / CHAIN_LENGTH,
        Figure("chain: Artel / bare loop", at_most=2): ours / bare,
    }
