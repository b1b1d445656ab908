"""Namespaces in which only loopback exists. Some rivals report to their makers unless they cannot."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

# The same for every contender, since a long PATH slows each command's start.
COMMANDS_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
NO_NAME_SERVICE = {"nsswitch.conf": "hosts: files\n", "resolv.conf": "nameserver 127.0.0.1\n"}


def isolate() -> None:
    """Starts this program again in there, and returns only there. All that it starts ends with it."""
    if "USERS_PATH" in os.environ and os.getpid() == 1:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        for name, text in NO_NAME_SERVICE.items():
            (Path.home() / name).write_text(text)
            subprocess.run(["mount", "--bind", Path.home() / name, f"/etc/{name}"], check=True)
        return

    as_root = ["--map-root-user"] if os.geteuid() != 0 else []
    apart = ["unshare", *as_root, "--net", "--pid", "--kill-child", "--mount-proc"]
    if subprocess.run([*apart, "true"], check=False).returncode != 0:
        sys.exit("scripts/bench: it needs namespaces of its own; run it as root, or allow user namespaces")
    with tempfile.TemporaryDirectory(prefix="artel-bench-", ignore_cleanup_errors=True) as home:
        environment = {name: os.environ[name] for name in ("ARTEL_BUILD", "PYTHONPATH")}
        environment |= {"USERS_PATH": os.environ["PATH"], "PATH": COMMANDS_PATH, "HOME": home, "TMPDIR": home}
        again = [*apart, sys.executable, "-m", __package__, *sys.argv[1:]]
        sys.exit(subprocess.run(again, env=environment, check=False).returncode)
