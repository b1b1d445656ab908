"""Posts cwltool's jobs as the subtasks of one open task, and reads their outputs."""

import functools
import os
import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import artel
from cwltool.errors import WorkflowException
from cwltool.loghandler import _logger as log
from schema_salad.exceptions import ValidationException

from ._manifest import parse_manifest
from ._mirror import Mirror
from ._needs import container_for, image_path, keys_for
from ._paths import OUTDIR, digest
from ._script import script_for
from ._settings import Settings
from ._staging import Staging
from ._subtask import post


@dataclass(eq=False)
class Posted:
    job: Any
    key: str
    staging: Staging
    future: artel.CommandFuture


class Jobs:
    def __init__(self, settings: Settings, mirror: Mirror, scratch: Path, basedir: str) -> None:
        self._settings = settings
        self._mirror = mirror
        self._scratch = scratch
        self._basedir = basedir
        self._twins: Counter[str] = Counter()

    @functools.cached_property
    def _executor(self) -> artel.Executor:
        """A workflow of expressions alone needs no pool."""
        given = self._settings
        # An executor looks for images in the folder in which it was made.
        for file in set(given.image_files.values()):
            (self._scratch / image_path(file)).symlink_to(file)
        before = os.getcwd()
        os.chdir(self._scratch)
        try:
            executor = artel.Executor(given.pool, given.agents, given.cores, name=given.name, logs=given.shows_logs)
        finally:
            os.chdir(before)
        log.info("Artel task %s", executor.task)
        return executor

    def close(self, has_succeeded: bool) -> None:
        if "_executor" in vars(self):
            self._executor.shutdown() if has_succeeded else self._executor.abort()

    def post(self, job: Any) -> Posted:
        keys = keys_for(job, self._settings)
        container = container_for(job, self._settings)
        if container:
            keys["container"] = container
        staging = Staging(job, self._mirror, self._basedir)
        script = script_for(job, staging)
        # Paths count for reuse, so they follow from what the job does, and not from when it became ready.
        what = digest(f"{container}\n{script}")
        self._twins[what] += 1
        key = f"{what}-{self._twins[what]}"
        inputs = [staging.shipped, *sorted(staging.made)]
        outputs = [f"jobs/{key}/out/", f"jobs/{key}/manifest"]
        script = f"job=jobs/{key}\n{script}"
        future = post(self._executor, script, inputs, outputs, self._scratch, name=job.name, **keys)
        log.info("[job %s] $ %s", job.name, shlex.join(map(str, job.command_line)))
        return Posted(job, key, staging, future)

    def outcome(self, posted: Posted) -> tuple[Any, str]:
        """The outputs and CWL's status of a job that has ended."""
        job = posted.job
        try:
            outputs = self._collect(posted)
        except artel.SubtaskError as error:
            log.error("[job %s] %s", job.name, error)
            return {}, "temporaryFail" if error.exit_code in job.temporaryFailCodes else "permanentFail"
        except (WorkflowException, ValidationException, ValueError, OSError) as error:
            log.error("[job %s] %s", job.name, error)
            return {}, "permanentFail"
        log.info("[job %s] completed success", job.name)
        return outputs, "success"

    def _collect(self, posted: Posted) -> Any:
        files, staging = posted.future.result(), posted.staging
        folder, listing = (files[path] for path in posted.future.paths)
        manifest = parse_manifest(listing.read_bytes())
        place = self._mirror.add(posted.key, folder, manifest, staging.paths, self._executor)
        for link in (staging.links[number] for number in manifest.untouched):
            mirrored = place / os.path.relpath(link.target, OUTDIR)
            mirrored.parent.mkdir(parents=True, exist_ok=True)
            mirrored.symlink_to(link.source)
        for copy in staging.copies if posted.job.inplace_update else []:
            self._mirror.redirect(copy.source, place / os.path.relpath(copy.target, OUTDIR))
        return posted.job.collect_outputs(str(place), manifest.exit_code)
