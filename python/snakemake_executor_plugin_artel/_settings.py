"""The plugin's options, and what it tells Snakemake about itself."""

from dataclasses import dataclass, field
from typing import Any, Optional

from snakemake_interface_executor_plugins.settings import CommonSettings, ExecutorSettingsBase

common_settings = CommonSettings(
    non_local_exec=True,
    implies_no_shared_fs=True,
    can_transfer_local_files=True,
    job_deploy_sources=False,
    pass_envvar_declarations_to_cmd=False,
    auto_deploy_default_storage_provider=False,
)


def option(text: str, **metadata: str) -> Any:
    return field(default=None, metadata={"help": text, **metadata})


# Snakemake derives the options from these types, and older versions do not understand `str | None`.
@dataclass
class ExecutorSettings(ExecutorSettingsBase):  # type: ignore[misc]
    pool: Optional[str] = option(  # noqa: UP045
        "A user's pool file; by default that of $ARTEL_POOL. With neither, a pool is started on this machine.",
        metavar="FILE",
    )
    python: Optional[str] = option(  # noqa: UP045
        "The Python that has Snakemake on the nodes; by default this one where a node has it, and otherwise python3.",
        metavar="PROGRAM",
    )
    sources: Optional[str] = option(  # noqa: UP045
        "Further files, folders or globs that every job gets, with commas between them.", metavar="PATHS"
    )
    env: Optional[str] = option(  # noqa: UP045
        "Variables that are no secrets, with commas between them. Their values here are written into the task.",
        metavar="NAMES",
    )


def items_of(value: str | None) -> list[str]:
    return [item.strip() for item in (value or "").split(",") if item.strip()]
