"""Takes jobs from Snakemake's scheduler, and answers for each as soon as its outputs are here."""

import dataclasses
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import artel
from snakemake_interface_common.exceptions import WorkflowError
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo
from snakemake_interface_executor_plugins.executors.real import RealExecutor
from snakemake_interface_executor_plugins.settings import ExecMode

from ._dispatcher import Dispatcher, Run
from ._settings import ExecutorSettings, items_of

# More let small jobs pass large downloads, and compete for the client's link.
DOWNLOADS_AT_ONCE = 8


# Not a RemoteExecutor, which polls. Snakemake imports its plugins as it starts, so its own modules are imported late.
class Executor(RealExecutor):  # type: ignore[misc]
    def __post_init__(self) -> None:
        if self.workflow.remote_execution_settings.immediate_submit:
            raise WorkflowError("--immediate-submit cannot work with Artel, since Snakemake must stay to fetch outputs")
        self._settings: ExecutorSettings = self.executor_settings or ExecutorSettings()
        pool = self._settings.pool or os.environ.get("ARTEL_POOL")
        self._pool_file = os.path.join(self.workflow.workdir_init, pool) if pool else None
        self._executor: artel.Executor | None = None
        self._downloads = ThreadPoolExecutor(DOWNLOADS_AT_ONCE, "artel-download")
        self._unanswered: set[str] = set()
        self._is_cancelled = False

    @property
    def cores(self) -> Any:
        return self.workflow.resource_settings.cores

    def get_python_executable(self) -> str:
        return self._settings.python or "python3"

    def get_exec_mode(self) -> Any:
        return ExecMode.REMOTE

    def run_job(self, job: Any) -> None:
        from ._planning import members_of, plan_for

        if self._executor is None:
            self._open()
        plan = plan_for(self.workflow, job, self._keys)
        if self._pool_file is None:  # No larger node can come.
            cores = min(plan.keys["cores"], len(os.sched_getaffinity(0)))
            plan = dataclasses.replace(plan, keys={**plan.keys, "cores": cores})
        for member in members_of(job):
            self.workflow.async_run(member.check_protected_output())
        self.workflow.async_run(job.remove_existing_output())
        for path in updated_by(job):
            self.workflow.persistence.backup_output(path)
        try:
            run = self._dispatcher.start(plan)
        except (artel.BrokenPool, OSError, ValueError) as error:
            raise WorkflowError(f"cannot give {job.name} to Artel: {error}") from None
        info = SubmittedJobInfo(job, external_jobid=run.name)
        self.report_job_submission(info)
        self._unanswered.add(run.name)
        run.future.add_done_callback(lambda _: self._downloads.submit(self._answer, info, run))

    def _open(self) -> None:
        """Waits for the first job, so that a workflow with nothing to do posts no task."""
        from ._sources import bundle_sources

        plain = items_of(self._settings.env)
        values = self.envvars()
        os.environ.update(values)  # A local pool finds secrets there, and those of storage plugins may not be.
        if unset := [name for name in plain if name not in os.environ]:
            raise WorkflowError(f"--artel-env names {unset[0]}, which is not set")
        secrets = sorted(set(values) - set(plain))
        keys = {"env": {name: os.environ[name] for name in plain}, "secrets": secrets}
        self._keys = {key: value for key, value in keys.items() if value}
        self._scratch = tempfile.TemporaryDirectory(prefix="artel-snakemake-")
        bundle = Path(self._scratch.name, "bundle.tar")
        bundle_sources(self.workflow, items_of(self._settings.sources), bundle)
        try:
            self._executor = artel.Executor(self._pool_file, name="snakemake", secrets=secrets)
        except artel.BrokenPool as error:
            raise WorkflowError(f"cannot open a task on the Artel pool: {error}") from None
        prelude = self.workflow.remote_execution_settings.precommand
        self._dispatcher = Dispatcher(self._executor, bundle.parent, bundle, self._settings.python, prelude)
        self.logger.info(f"Artel task: {self._executor.task}")

    def _answer(self, info: Any, run: Run) -> None:
        try:
            status = self._dispatcher.finish(run)
            failure = f"Snakemake exited with {status} on the node, in the subtask {run.name}" if status else None
        except (artel.SubtaskError, OSError, ValueError) as error:
            failure = str(error)
        except BaseException as error:  # The scheduler would wait for ever if this thread died in silence.
            if not self._is_cancelled:
                self.workflow.scheduler.executor_error_callback(WorkflowError("Artel cannot go on", error))
            return
        self._unanswered.discard(run.name)
        if failure is None:
            self.report_job_success(info)
        elif not self._is_cancelled:
            self.report_job_error(info, msg=failure)

    # With no shared file system, Snakemake leaves these steps to the node, where they reach only the node's copies.

    def handle_job_success(self, job: Any) -> None:
        for path in updated_by(job):
            self.workflow.persistence.cleanup_backup(path)
        for file in outputs_of(job):
            if file.flags.get("protected") and os.path.exists(file):
                file.protect()

    def handle_job_error(self, job: Any) -> None:
        for file in outputs_of(job):
            if file.flags.get("update"):
                self.workflow.persistence.restore_output(Path(file))

    def cancel(self) -> None:
        self._is_cancelled = True
        self.shutdown()

    def shutdown(self) -> None:
        if self._executor is None:
            return
        self._is_cancelled |= bool(self._unanswered)
        self._executor.abort() if self._is_cancelled else self._executor.shutdown()
        self._downloads.shutdown()
        self._scratch.cleanup()


def outputs_of(job: Any) -> list[Any]:
    return [file for member in (job.jobs if job.is_group() else [job]) for file in member.output if not file.is_storage]


def updated_by(job: Any) -> list[Path]:
    return [Path(file) for file in outputs_of(job) if file.flags.get("update") and os.path.exists(file)]
