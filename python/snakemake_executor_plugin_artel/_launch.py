"""Runs on a node, in the job's folder: starts Snakemake for one job. It is shipped as a script."""

import fcntl
import json
import logging
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

NODE_IS_UNFIT = 127
PREFIXES = {"create_conda_envs": "--conda-prefix", "pull_container_imgs": "--apptainer-prefix"}


def insist_on_inputs(expected: list[str]) -> None:
    """A Snakefile that lists a folder may find less here, and would then make a wrong output without a word."""
    from snakemake.dag import DAG
    from snakemake.scheduling.job_scheduler import JobScheduler
    from snakemake_interface_common.exceptions import WorkflowError

    schedule = JobScheduler.schedule

    def check_and_schedule(scheduler: Any) -> Any:
        dag: DAG = scheduler.workflow.dag
        if lacking := set(expected) - {str(file) for job in dag.jobs for file in job.input}:
            raise WorkflowError(
                f"On this node the Snakefile does not give the job its input {min(lacking)}. It probably looks at "
                "files that are not here; name them with --artel-sources, or make the rule a local one."
            )
        return schedule(scheduler)

    JobScheduler.schedule = check_and_schedule


def keep_software(arguments: list[str]) -> list[str]:
    """Environments and images outlive the job's folder, and one job at a time builds them. Returns more arguments."""
    from snakemake.dag import DAG

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "artel", "snakemake-v1")
    cache.mkdir(parents=True, exist_ok=True)

    def take_turns(build: Any) -> Any:
        def build_alone(*args: Any, **kwargs: Any) -> Any:
            with (cache / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                return build(*args, **kwargs)

        return build_alone

    for method in PREFIXES:
        setattr(DAG, method, take_turns(getattr(DAG, method)))
    return [f"{flag}={cache / flag.split('-')[2]}" for flag in PREFIXES.values() if flag not in arguments]


def main(plan_file: str) -> None:
    if not find_spec("snakemake_interface_scheduler_plugins") or not find_spec("snakemake"):
        print(f"{sys.executable} has no Snakemake 9.10 or later; install it, or see --artel-python", file=sys.stderr)
        sys.exit(NODE_IS_UNFIT)
    from snakemake.cli import main as snakemake
    from snakemake.logging import logger

    details = json.loads(Path(plan_file).read_text())["details"]
    arguments = details["arguments"]
    if "--verbose" not in arguments:  # The client tells the progress, and `--quiet all` would hide errors too.
        logger.addFilter(lambda record: record.levelno > logging.INFO)
    insist_on_inputs(details["inputs"])
    if "--deployment-method" in arguments:
        arguments += keep_software(arguments)
    sys.path[0] = os.getcwd()  # As under `python -m snakemake`.
    sys.argv[1:] = arguments
    snakemake()


if __name__ == "__main__":
    main(sys.argv[1])
