"""What the user has chosen for the whole run."""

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
