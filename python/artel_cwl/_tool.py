# mypy: allow-subclassing-any
"""Has cwltool describe each job as if it ran in one fixed folder, with no container."""

from typing import Any

from cwltool.command_line_tool import CommandLineTool
from cwltool.job import CommandLineJob
from cwltool.workflow import default_make_tool

from ._paths import INPUTS, OUTDIR, TMPDIR


class PoolTool(CommandLineTool):
    def make_job_runner(self, runtimeContext: Any) -> Any:
        """The job only carries the command and its files. Nobody calls its `run`."""
        return CommandLineJob

    def job(self, job_order: Any, output_callbacks: Any, runtimeContext: Any) -> Any:
        context = runtimeContext.copy()
        context.outdir, context.tmpdir, context.stagedir = OUTDIR, TMPDIR, INPUTS
        context.use_container = False
        context.compute_checksum = False  # That would read every output here. Results get theirs on delivery.
        return super().job(job_order, output_callbacks, context)


def make_tool(document: Any, context: Any) -> Any:
    if hasattr(document, "get") and document.get("class") == "CommandLineTool":
        return PoolTool(document, context)
    return default_make_tool(document, context)
