"""Makes subtasks of calls. Thousands of quick ones go in small groups, since a subtask costs more than each."""

import base64
import itertools
import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ._bridge import Message
from ._calls import WORKER, Call
from ._futures import CallFuture, makers_among
from ._reloads import reloads
from ._window import Job

QUICK_SECONDS_MAX = 0.002
GROUP_CALLS_MAX = 32
GROUP_BYTES_MAX = 32768
# A group is made only while so many times its calls wait for each core, so that no core is idle for its sake.
BACKLOG_PER_GROUPED_CALL = 8
FUNCTIONS_REMEMBERED_MAX = 1000


@dataclass
class Subtask:
    jobs: list[Job]
    request: Message


def call_of(job: Job) -> Call:
    assert isinstance(job.work, Call)
    return job.work


class CallSubtasks:
    def __init__(self, folder: Path, keys: Message, may_group: bool) -> None:
        self._folder = folder
        self._keys = keys
        self._may_group = may_group
        self._numbers = itertools.count(1)
        self._shipped: set[str] = set()
        self._quick: set[int] = set()

    def subtasks_for(self, jobs: list[Job], backlog_per_core: int) -> Iterator[Subtask]:
        """In the same order."""
        most = min(backlog_per_core // BACKLOG_PER_GROUPED_CALL, GROUP_CALLS_MAX) if self._may_group else 1
        group: list[Job] = []
        size = 0
        for job in jobs:
            call = call_of(job)
            is_alone = bool(job.children or call.parents) or call.function not in self._quick
            if group and (is_alone or len(group) >= most or size + call.size > GROUP_BYTES_MAX):
                yield self.subtask_for(group)
                group, size = [], 0
            if is_alone:
                yield self.subtask_for([job])
            else:
                group.append(job)
                size += call.size
        if group:
            yield self.subtask_for(group)

    def subtask_for(self, jobs: list[Job]) -> Subtask:
        number = next(self._numbers)
        calls = [call_of(job) for job in jobs]
        group = f"group-{number}.pickle" if len(jobs) > 1 else None
        paths = [f"group-{number}-{place}.pickle" for place in range(len(jobs))] if group else jobs[0].future.paths
        for job in jobs:
            job.is_grouped |= group is not None
        parents = [parent for call in calls for parent in call.parents if isinstance(parent, CallFuture)]
        values = {parent.paths[0]: parent.stored_as for parent in parents}
        made = {path for call in calls for path in call.made} | {at for at in values.values() if isinstance(at, str)}
        shipped = {name for call in calls for name in call.shipped}
        payload = pickle.dumps(([(path, call.packed) for path, call in zip(paths, calls, strict=True)], values, group))
        if len(payload) > 2 * GROUP_BYTES_MAX:  # It has the values of very many futures.
            (self._folder / f"calls-{number}").write_bytes(payload)
            shipped.add(f"calls-{number}")
            payload = pickle.dumps(f"calls-{number}")
        request = {
            # Each rule has processes of its own, so a module that was reloaded here is imported afresh there.
            "rule": f"call.{reloads.count}" if reloads.count else "call",
            "makers": makers_among(parent for call in calls for parent in call.parents),
            "keys": self._keys,
            "loop": ["ARTEL_CALL_NUMBER", "ARTEL_CALL"],
            "values": [str(number), base64.urlsafe_b64encode(payload).decode()],
            "inputs": [{"path": path} for path in made] + [self._input_for(name) for name in shipped],
            "outputs": [{"path": path, "optional": path != group and bool(group)} for path in [group, *paths] if path],
        }
        return Subtask(jobs, request)

    def _input_for(self, name: str) -> Message:
        if name in self._shipped:
            return {"path": name}
        self._shipped.add(name)
        return {"path": name, "source": str(self._folder / name)}

    def answers_in(self, subtask: Subtask, answer: Message) -> list[Message | None]:
        """One for each call, as if it had run alone. None for one that has yet to."""
        for shipped in subtask.request["inputs"]:
            if "source" in shipped and shipped["path"] != WORKER:
                Path(shipped["source"]).unlink()
        functions = {call_of(job).function for job in subtask.jobs}
        if answer["state"] == "done" and answer["seconds"] < QUICK_SECONDS_MAX * len(subtask.jobs):
            if len(self._quick) > FUNCTIONS_REMEMBERED_MAX:
                self._quick.clear()
            self._quick |= functions
        else:
            self._quick -= functions
        if len(subtask.jobs) == 1:
            return [answer]
        # If the group has failed, each runs again alone, since only one may be to blame.
        outputs = {output["path"]: output for output in answer.get("outputs", [])}
        group, *paths = (output["path"] for output in subtask.request["outputs"])
        tiny = pickle.loads(bytes.fromhex(outputs[group]["hex"])) if outputs else {}
        found = [{"hex": tiny[place].hex()} if place in tiny else outputs.get(path) for place, path in enumerate(paths)]
        return [{"state": "done", "outputs": [output]} if output else None for output in found]
