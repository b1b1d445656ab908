"""Decides when a call goes to the pool. Until then it can be cancelled, and afterwards it counts as running."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ._bridge import Message
from ._calls import Call
from ._futures import Pending

# The pool gets as many calls ahead as have ended in this long, so that short ones do not wait for a round trip each.
SECONDS_AHEAD = 0.1


@dataclass(eq=False, slots=True)
class Job:
    future: Pending[Any]
    work: Call | Message  # For a command, the request.
    children: list["Job"] = field(default_factory=list)
    unposted_parents: int = 0
    unended_parents: int = 0
    is_posted: bool = False
    is_grouped: bool = False  # Where its value will lie is known only once it has ended.
    is_ended: bool = False
    refusal: Message | None = None  # A parent's, which says more than its own will.

    @property
    def is_call(self) -> bool:
        return isinstance(self.work, Call)


class Window:
    """It does no I/O, and takes no lock."""

    def __init__(self) -> None:
        self.jobs: dict[Pending[Any], Job] = {}  # Those that have not ended.
        self._commands: deque[Job] = deque()  # They never wait here, since each may need another kind of node.
        self._ready: deque[Job] = deque()
        self._early: deque[Job] = deque()  # Their parents are all posted, and have not all ended.
        self._posted_ready = 0
        self._posted_early = 0
        self._endings: deque[float] = deque()

    @property
    def backlog(self) -> int:
        return len(self._ready)

    def add(self, job: Job, parents: Iterable[Pending[Any]]) -> None:
        self.jobs[job.future] = job
        for future in parents:
            if parent := self.jobs.get(future):
                parent.children.append(job)
                job.unended_parents += 1
                job.unposted_parents += parent.is_grouped or not parent.is_posted
        if job.unposted_parents == 0:
            self._line_up(job)

    def _line_up(self, job: Job) -> None:
        (self._commands if not job.is_call else self._early if job.unended_parents else self._ready).append(job)

    def take_due(self, cores: int, now: float) -> Iterator[Job]:
        """For each, call `post` or `drop` before the next."""
        while self._endings and self._endings[0] < now - SECONDS_AHEAD:
            self._endings.popleft()
        while True:
            if self._commands:
                job = self._commands.popleft()
            elif self._ready and self._posted_ready <= cores + len(self._endings):
                job = self._ready.popleft()
            elif self._early and self._posted_early < len(self._endings):
                job = self._early.popleft()
            else:
                return
            if not job.is_posted and not job.is_ended:
                yield job

    def post(self, job: Job) -> None:
        job.is_posted = True
        self._count(job, 1)
        for child in job.children:
            child.unposted_parents -= 1
            if child.unposted_parents == 0:
                self._line_up(child)

    def _count(self, job: Job, change: int) -> None:
        if job.is_call and job.unended_parents:
            self._posted_early += change
        elif job.is_call:
            self._posted_ready += change

    def end(self, job: Job, now: float) -> None:
        self._count(job, -1)
        self._endings.append(now)
        self._forget(job)
        for child in job.children:
            is_counted = child.is_posted and not child.is_ended
            self._count(child, -is_counted)
            child.unended_parents -= 1
            child.unposted_parents -= job.is_grouped
            self._count(child, is_counted)
            if child.unposted_parents == 0 and not child.is_posted:
                self._line_up(child)
        job.children.clear()

    def drop(self, job: Job) -> list[Job]:
        """One that was never posted takes its descendants with it. Returns those."""
        dropped = [job]
        self._forget(job)
        for each in dropped:
            for child in each.children:
                if not child.is_ended:
                    self._forget(child)
                    dropped.append(child)
        return dropped[1:]

    def _forget(self, job: Job) -> None:
        job.is_ended = True
        del self.jobs[job.future]
