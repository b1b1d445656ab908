"""The loop of an Artel worker."""

import json
import os
import socket
from collections.abc import Callable


def serve(run: Callable[[dict[str, str]], None]) -> None:
    """Calls `run` with each run's variables, in its folder. An exception ends the worker, and fails that run."""
    with socket.socket(fileno=int(os.environ["ARTEL_WORKER_FD"])) as artel:
        for line in artel.makefile("rb"):
            request = json.loads(line)
            os.chdir(request["folder"])
            run(request["env"])
            artel.sendall(b'{"exit_code": 0}\n')
