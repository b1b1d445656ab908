"""The tutorial does what it says."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

from harness import EXAMPLES
from harness.processes import ARTEL, PATIENCE, ROOT


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_each_command_of_the_tutorial_prints_what_it_shows():
    shutil.copytree(EXAMPLES / "align", ".", dirs_exist_ok=True)
    text = (ROOT / "docs/tutorial.md").read_text().replace("head.example.org:7400", f"127.0.0.1:{free_port()}")
    environment = os.environ | {"PATH": f"{ARTEL.parent}:{os.environ['PATH']}"}
    shown_lines = 0
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "yaml":
            Path(block.split()[1]).write_text(block)
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$\n].*\n)*)", block, re.MULTILINE):
            if command.endswith("&"):
                # A reader takes a while to type the next command.
                awaited = f"| grep -q ^{name[1]}" if (name := re.search(r"--name (\w+)", command)) else ""
                command = f"({command[:-1]} >/dev/null &); until artel nodes --pool lab/user.pool {awaited}; do :; done"
            ended = subprocess.run(
                ["bash", "-c", command], env=environment, timeout=PATIENCE, capture_output=True, text=True, check=False
            )
            printed = ended.stdout + ended.stderr
            assert ended.returncode == 0, printed
            for line in shown.splitlines():
                pattern = ".*".join(r"\s+".join(map(re.escape, part.split())) for part in line.split("..."))
                assert re.search(pattern, printed), f"{command} printed:\n{printed}"
                shown_lines += 1
    assert shown_lines > 20
