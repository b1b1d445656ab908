"""What the user has chosen for the whole run."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    name: str
    pool: str | None
    agents: int
    cores: int | None
    shows_logs: bool
    reuses: bool
    uses_containers: bool
    default_image: str | None
    image_files: dict[str, str]  # By the names that they stand for.

    @property
    def local_cores(self) -> int | None:
        """Of each agent, if the pool is our own."""
        if self.pool:
            return None
        return self.cores or max(len(os.sched_getaffinity(0)) // self.agents, 1)
