#!/usr/bin/python3
"""Acts as Docker's manual says of `run` and `rm`. As there, a container does not descend from the command."""

import argparse
import json
import os
import socket
import socketserver
import subprocess
import sys
from pathlib import Path

SOCKET = Path(os.environ["HOME"], "docker.sock")


class Daemon(socketserver.StreamRequestHandler):
    def handle(self):
        request = json.loads(self.rfile.readline())
        running = self.server.containers
        if "words" not in request:
            if container := running.pop(request["name"], None):
                container.kill()
            return
        name = request["name"]
        running[name] = container = subprocess.Popen(request["words"], cwd=request["workdir"], env=request["env"])
        self.wfile.write(str(container.wait()).encode())


def serve():
    server = socketserver.ThreadingUnixStreamServer(str(SOCKET), Daemon)
    server.containers = {}
    return server


def main():
    parser = argparse.ArgumentParser()
    for flag in ("--rm", "--init", "--force"):
        parser.add_argument(flag, action="store_true")
    for option in ("--name", "--workdir", "--user", "--memory", "--entrypoint"):
        parser.add_argument(option)
    for option in ("--mount", "--env"):
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("target")
    parser.add_argument("rest", nargs=argparse.REMAINDER)
    given = parser.parse_args(sys.argv[2:])
    request = {"name": given.target}
    if sys.argv[1] == "run":
        if given.target != "debian:12":
            print(f"Unable to find image '{given.target}' locally", file=sys.stderr)
            sys.exit(125)
        assert f"type=bind,source={given.workdir},destination={given.workdir}" in given.mount
        env = dict(each.split("=", 1) if "=" in each else (each, os.environ[each]) for each in given.env)
        words = [given.entrypoint, *given.rest]
        request = {"name": given.name, "words": words, "workdir": given.workdir, "env": env | {"IMAGE": given.target}}
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(str(SOCKET))
        line.sendall(json.dumps(request).encode() + b"\n")
        sys.exit(int(line.recv(100) or 0))


if __name__ == "__main__":
    main()
