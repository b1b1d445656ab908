"""Turns a job's requirements into the keys of a subtask."""

import math
from typing import Any

from cwltool.errors import UnsupportedRequirement

from ._paths import digest
from ._settings import Settings

EXTENSION = "http://commonwl.org/cwltool#"


def keys_for(job: Any, settings: Settings) -> dict[str, Any]:
    for name in ("MPIRequirement", "Secrets"):
        given, is_required = job.get_requirement(EXTENSION + name)
        if is_required or (given and name == "Secrets"):  # A secret would be in the command, for the pool to read.
            raise UnsupportedRequirement(f"{job.name}: cwltool:{name} is not supported")
    keys = resources_for(job)
    if job.timelimit:
        keys["timeout"] = f"{job.timelimit}s"
    reuse, _ = job.get_requirement("WorkReuse")
    if not settings.reuses or (reuse and not job.builder.do_eval(reuse.get("enableReuse", True))):
        keys["cache"] = False
    return keys


def resources_for(job: Any) -> dict[str, Any]:
    resources = job.builder.resources
    stated, is_required = job.get_requirement("ResourceRequirement")
    keys: dict[str, Any] = {"cores": max(math.ceil(resources["cores"]), 1)}
    if gpus := resources.get("cudaDeviceCount"):
        keys["gpus"] = math.ceil(gpus)
    # Artel stops a command that outgrows its `memory`, which neither a hint nor CWL's default should cause.
    if stated and (stated.get("ramMin") or stated.get("ramMax")) and (least := math.ceil(resources["ram"])):
        most = math.ceil(job.builder.do_eval(stated.get("ramMax")) or 0)
        if is_required:
            keys["memory"] = [f"{size}M" for size in sorted({least, max(least, most)})]
        else:
            keys["prefer"] = {"memory": f"{least}M"}
    return keys


def image_path(file: str) -> str:
    """In the task."""
    return f"image-{digest(file)}.sif"


def container_for(job: Any, settings: Settings) -> str | None:
    """The value of `container`."""
    docker, is_required = job.get_requirement("DockerRequirement")
    if not settings.uses_containers:
        if is_required:
            raise UnsupportedRequirement(f"{job.name} requires a container, and --no-container forbids it")
        return None
    name = docker.get("dockerPull") or docker.get("dockerImageId") if docker else settings.default_image
    if docker and docker.get("dockerOutputDirectory"):
        raise UnsupportedRequirement(f"{job.name}: dockerOutputDirectory is not supported; use $(runtime.outdir)")
    if file := settings.image_files.get(name or ""):
        return image_path(file)
    if docker and not docker.get("dockerPull") and {"dockerFile", "dockerLoad", "dockerImport"} & docker.keys():
        if is_required:
            raise UnsupportedRequirement(f"{job.name}: an image cannot be built or loaded; use dockerPull or --image")
        return None
    return "docker://" + name.removeprefix("docker://").replace("$", "$$") if name else None
