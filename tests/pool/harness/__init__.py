"""What the tests need to drive the real binary: processes, pools, commands that wait for a cue, a faulty network."""

from harness.pool import Pool
from harness.processes import EXAMPLES, Process, answers, artel, artel_json, is_alive, wait_until
from harness.stage import Stage, contents, write_task

__all__ = [
    "EXAMPLES",
    "Pool",
    "Process",
    "Stage",
    "answers",
    "artel",
    "artel_json",
    "contents",
    "is_alive",
    "wait_until",
    "write_task",
]
