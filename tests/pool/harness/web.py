"""A dashboard, as a script sees it."""

import http.client
import json
import re
from typing import Any, NamedTuple

from harness.pool import Pool
from harness.processes import PATIENCE, Process, wait_until


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Dashboard:
    def __init__(self, server: Process) -> None:
        """Finds its port in what the server says."""
        found = wait_until(
            lambda: re.findall(r"http://[^/]+:(\d+)/", server.stderr + server.stdout), "it names its port"
        )
        self.port = int(found[-1])
        self.url = f"http://127.0.0.1:{self.port}/"

    def request(self, path: str, method: str = "GET", **headers: str) -> Answer:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def get(self, path: str, expect: int = 200) -> Any:
        answer = self.request(f"/api/v1/{path}")
        assert answer.status == expect, answer.text
        return json.loads(answer.text)

    def wait_for(self, task: str, state: str = "done") -> None:
        wait_until(lambda: f'"state":"{state}"' in self.request(f"/api/v1/tasks/{task}").text, f"it is {state}")


def start_with_dashboard(pool: Pool, *agents: str, options: tuple[str, ...] = ()) -> Dashboard:
    pool.init()
    pool.start_board(options=("--web", "0", *options))
    for name in agents:
        pool.start_agent(name)
    pool.wait_for_agents(*agents)
    return Dashboard(pool.daemons["board"])
