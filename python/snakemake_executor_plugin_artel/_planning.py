"""Turns a job of Snakemake's, or a group of them, into a plan."""

import glob
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake import wrapper
from snakemake.checkpoints import Checkpoint
from snakemake.io import get_flag_value, is_flagged
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.utils import encode_target_jobs_cli_args

from ._arguments import words_of
from ._bundle import companions_of, files_under
from ._dispatcher import Plan
from ._settings import common_settings, items_of
from ._sources import is_in_project, local_path

LAUNCHER = Path(__file__).with_name("_launch.py")

# Artel counts the Snakemake that runs beside a job, which a rule's author does not.
SNAKEMAKE_BYTES = 256 << 20


def plan_for(workflow: Any, job: Any, keys: dict[str, Any]) -> Plan:
    members = members_of(job)
    products = [file for member in members for file in member.products() if travels(file)]
    if absolute := [file for file in products if os.path.isabs(file)]:
        raise WorkflowError(
            f"{job.name} would write {absolute[0]} on a node, from where it cannot be fetched; "
            "use a relative path, or make the rule a local one"
        )
    read = [file for member in members for file in member.input if travels(file)]
    made = {file for member in members for file in member.products()}
    inputs = [str(file) for file in read if file not in made or is_flagged(file, "before_update")]
    inputs += [str(file) for file in products if is_flagged(file, "update") and os.path.exists(file)]
    group = job.jobid if job.is_group() else workflow.group_settings.local_groupid
    inputs += [path for member in members for path in checkpoint_outputs(member, group)]
    shipped = [path for path in inputs if is_in_project(workflow, path)]
    companions = [file for path in shipped for file in companions_of(path)]
    shipped += [path for path in companions if not any(rule.is_producer(path) for rule in workflow.rules)]
    shipped += [path for member in members for path in sources_of(workflow, member) if os.path.isfile(path)]
    return Plan(
        name=job.name,
        script=LAUNCHER,
        details={
            "arguments": arguments_for(workflow, job),
            "inputs": [str(file) for file in read if not os.path.isabs(file)],
        },
        inputs=shipped,
        absolute_inputs=[os.path.normpath(path) for path in inputs if not is_in_project(workflow, path)],
        outputs=[str(file).rstrip("/") + ("/" if file.is_directory else "") for file in products],
        keys={**needs_of(job), **keys},
    )


def members_of(job: Any) -> list[Any]:
    """Each comes after those that it depends on."""
    return list(job) if job.is_group() else [job]


def travels(file: Any) -> bool:
    """A storage plugin and the source cache fetch their files on the node, and the other kinds stay there."""
    flags = ("pipe", "service", "nodelocal", "sourcecache_entry")
    return not file.is_storage and not any(is_flagged(file, flag) for flag in flags)


def checkpoint_outputs(job: Any, group: str) -> list[str]:
    """What the job's input functions ask checkpoints for. They will ask again on the node."""
    if not job.dag.workflow.checkpoints.created_output:
        return []
    outputs: list[str] = []
    get = Checkpoint.get

    # Snakemake keeps no record of this, so the functions are watched while they run once more.
    def get_and_note(checkpoint: Any, /, **wildcards: Any) -> Any:
        answer = get(checkpoint, **wildcards)
        outputs.extend(str(file) for file in answer.output if travels(file) and os.path.exists(file))
        return answer

    Checkpoint.get = get_and_note
    try:
        job.rule.expand_input(job.wildcards_dict, groupid=group)
    finally:
        Checkpoint.get = get
    return outputs


def sources_of(workflow: Any, job: Any) -> Iterator[str]:
    """Files that this job needs beside the bundle, whatever their size. Some may be addresses, or not exist."""
    for file in job.input:
        if is_flagged(file, "sourcecache_entry"):
            yield get_flag_value(file, "sourcecache_entry")
    if (script := job.rule.script or job.rule.notebook) and (base := local_path(job.rule.basedir)):
        yield os.path.join(base, str(script))
    if job.rule.wrapper:
        path = local_path(wrapper.get_path(job.rule.wrapper, workflow.workflow_settings.wrapper_prefix))
        if path:
            yield from files_under(os.path.dirname(path) if os.path.isfile(path) else path)
    methods = {method.item_to_choice() for method in workflow.deployment_settings.deployment_method}
    if "conda" in methods and (path := local_path(getattr(job.conda_env_spec, "file", None))):
        yield from glob.glob(glob.escape(os.path.splitext(path)[0]) + ".*")  # With its pins and post-deploy script.
    if "apptainer" in methods and job.container_img_url and is_in_project(workflow, job.container_img_url):
        yield job.container_img_url


def arguments_for(workflow: Any, job: Any) -> list[str]:
    general = workflow.spawned_job_args_factory.general_args(executor_common_settings=common_settings)
    # A rule may reckon its threads from `workflow.cores`, so a single job is told the number that the client has.
    cores = None if job.is_group() else workflow.resource_settings.cores
    words = [
        *words_of(general, without=["--directory", "--scheduler"]),
        f"--snakefile={os.path.relpath(workflow.main_snakefile)}",
        "--directory=.",
        "--workflow-profile=none",
        "--scheduler=greedy",
        "--mode=remote",
        "--quiet=rules",
        f"--cores={cores or max(job.threads, 1)}",
        f"--attempt={job.attempt}",
        *("--target-jobs", *encode_target_jobs_cli_args(job.get_target_spec())),
        *("--allowed-rules", *job.rules),
    ]
    if not job.is_group():
        return [*words, "--force-use-threads"]
    unneeded = [] if workflow.storage_settings.notemp else list(map(str, workflow.dag.get_unneeded_temp_files(job)))
    return [*words, f"--local-groupid={job.jobid}", *(["--unneeded-temp-files", *unneeded] if unneeded else [])]


def needs_of(job: Any) -> dict[str, Any]:
    needs: dict[str, Any] = {"cores": max(job.threads, 1)}
    if megabytes := amount(job, "mem_mb"):
        needs["memory"] = math.ceil(megabytes * 10**6) + SNAKEMAKE_BYTES
    if minutes := amount(job, "runtime"):
        needs["timeout"] = math.ceil(minutes * 60)
    if gpus := amount(job, "gpu") or amount(job, "gpus") or amount(job, "nvidia_gpu"):
        needs["gpus"] = math.ceil(gpus)
    if tags := items_of(str(job.resources.get("artel_tags") or "")):
        needs["tags"] = tags
    return needs


def amount(job: Any, resource: str) -> float:
    value = job.resources.get(resource) or 0
    try:
        if 0 <= float(value) < math.inf:
            return float(value)
    except ValueError:
        pass
    raise WorkflowError(f"the resource {resource} of {job.name} is {value!r}; give it a number that is 0 or more")
