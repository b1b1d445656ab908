"""A pool's verifier and its volunteers."""

from pathlib import Path
from typing import Any

from harness.pool import Pool
from harness.processes import Process, artel, wait_until


class Crowd:
    """Each volunteer has one core, and a credential of its own name unless it is given another."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    def start_verifier(self, *options: object, name: str = "verifier", cores: int = 1) -> None:
        self.pool.start_agent(name, "--role", "verifier", *options, cores=cores)

    def invite(self, credential: str) -> Path:
        file = self.pool.folder / "keys" / f"{credential}.pool"
        if not file.exists():
            artel("invite", file.parent, "--role", "volunteer", "--name", credential, "-o", file)
        return file

    def start(
        self, name: str, *options: object, credential: str = "", cores: int = 1, sandbox: bool = False
    ) -> Process:
        words = ["--name", name, "--tag", name, "--cores", cores, "--speed", 1, *options]
        words += [] if sandbox else ["--no-sandbox"]
        self.pool.start_daemon("agent", name, words, (), self.invite(credential or name))
        return self.pool.daemons[name]

    def gather(self, *names: str) -> None:
        """Starts these, which must be all that are in good standing, and waits until the verifier has them."""
        for name in names:
            self.start(name)
        self.wait_for_cores(len(names))

    def wait_for_cores(self, cores: int, verifier: str = "verifier") -> None:
        wait_until(lambda: self.nodes().get(verifier, {}).get("cores") == cores, f"the verifier has {cores} cores")

    def nodes(self) -> dict[str, dict[str, Any]]:
        return {node["name"]: node for node in self.pool.json("nodes")}

    def blacklisted(self) -> set[str]:
        return {name for name, node in self.nodes().items() if node.get("blacklisted")}

    def findings(self, task: str, subtask: str) -> dict[str, str]:
        return {found["question"]: found["answer"] for found in self.pool.json("explain", task, subtask)["findings"]}
