# mypy: allow-subclassing-any
"""Drives a workflow: every job that is ready goes to the pool, and all else happens on this one thread."""

import functools
import queue
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import artel
from cwltool.errors import WorkflowException
from cwltool.executors import JobExecutor
from cwltool.job import JobBase
from cwltool.loghandler import _logger as log
from cwltool.stdfsaccess import abspath
from cwltool.utils import visit_class

from ._jobs import Jobs, Posted
from ._mirror import Mirror, MirrorAccess
from ._settings import Settings

# A step that is skipped may free another without giving a job, so one idle round does not mean a deadlock.
IDLE_ROUNDS = 100


class PoolExecutor(JobExecutor):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    def execute(self, process: Any, job_order_object: Any, runtime_context: Any, logger: Any = log) -> Any:
        # It outlasts run_jobs, since cwltool then moves the results out of it.
        prefix = Path(runtime_context.tmp_outdir_prefix + "artel-cwl-")
        with tempfile.TemporaryDirectory(prefix=prefix.name, dir=prefix.parent) as scratch:
            self._scratch = Path(scratch).resolve()
            self._mirror = Mirror(self._scratch)
            self.output_dirs.add(str(self._scratch))
            context = runtime_context.copy()
            context.make_fs_access = functools.partial(MirrorAccess, self._mirror)
            return super().execute(process, job_order_object, context, logger)

    def run_jobs(self, process: Any, job_order_object: Any, logger: Any, runtime_context: Any) -> None:
        steps = process.job(job_order_object, self.output_callback, runtime_context)
        if getattr(runtime_context, "validate_only", False):
            next(steps)
            print("The document and its inputs are valid CWL.")
            return
        jobs = Jobs(self._settings, self._mirror, self._scratch, runtime_context.basedir)
        has_succeeded = False
        try:
            failure = Run(jobs, runtime_context, self.output_dirs).drive(steps)
            if not self.final_status:
                self.output_callback({}, failure or "permanentFail")
            self._deliver(self.final_output[0])
            has_succeeded = self.final_status[0] == "success"
        except (artel.BrokenPool, artel.SubtaskError, OSError) as error:
            raise WorkflowException(str(error)) from error
        finally:
            jobs.close(has_succeeded)

    def _deliver(self, outputs: Any) -> None:
        found: list[Any] = []
        visit_class(outputs, ("File", "Directory"), found.append)
        locations = [each["location"] for each in found if not each["location"].startswith("_:")]
        self._mirror.deliver([Path(abspath(location, "")) for location in locations])


class Run:
    def __init__(self, jobs: Jobs, context: Any, leftovers: set[str]) -> None:
        self._jobs = jobs
        self._context = context
        self._leftovers = leftovers  # Folders that cwltool removes at the end.
        self._ended: queue.SimpleQueue[Posted] = queue.SimpleQueue()
        self._running = 0
        self._is_lone = True
        # cwltool gives a workflow up as soon as it has a failure and must wait, so it hears of failures last.
        self._failures: list[tuple[Any, str]] = []

    def drive(self, steps: Iterable[Any]) -> str | None:
        """`steps` gives None when it waits for a job. Returns the status of a failure that has cut the run short."""
        idle_rounds = 0
        for step in steps:
            idle_rounds = 0 if step is not None or self._running else idle_rounds + 1
            if step is not None:
                self._start(step)
            elif self._running:
                self._take_endings()
            elif idle_rounds > IDLE_ROUNDS and self._failures:
                self._tell_failures()
                idle_rounds = 0
            elif idle_rounds > IDLE_ROUNDS:
                log.error("Workflow cannot make any more progress.")
                return "permanentFail"
            if self._failures and self._context.on_error == "stop":
                return self._failures[0][1]
        # A lone tool does not wait for its job. A workflow that ends with jobs running has failed.
        if self._running and self._is_lone:
            self._take_endings()
        self._tell_failures()
        return None

    def _start(self, step: Any) -> None:
        if not isinstance(step, JobBase):
            self._is_lone = False
            if step.outdir:
                self._leftovers.add(step.outdir)
            step.run(self._context)
            return
        posted = self._jobs.post(step)
        self._running += 1
        posted.future.add_done_callback(lambda _: self._ended.put(posted))

    def _take_endings(self) -> None:
        """Waits for one, and takes all that there are, since cwltool goes over a whole scatter each time."""
        for _ in range(max(self._ended.qsize(), 1)):
            posted = self._ended.get()
            self._running -= 1
            outputs, status = self._jobs.outcome(posted)
            if status == "success":
                posted.job.output_callback(outputs, status)
            else:
                self._failures.append((posted.job, status))

    def _tell_failures(self) -> None:
        for job, status in self._failures:
            job.output_callback({}, status)
        self._failures.clear()
