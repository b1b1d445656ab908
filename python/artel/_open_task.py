"""One open task, from its posting to its closing. It outlives an executor that is dropped with calls pending."""

import atexit
import functools
import itertools
import os
import queue
import shutil
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from ._bridge import Bridge, Message
from ._errors import BrokenPool
from ._futures import CallFuture, Pending
from ._subtasks import CallSubtasks, Subtask
from ._window import Job, Window


class OpenTask:
    """Futures are completed, and their callbacks called, on a thread of its own."""

    def __init__(self, options: list[str], call_keys: Message, may_group: bool) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="artel-"))
        self._pid = os.getpid()
        self._window = Window()
        self._lock = threading.RLock()
        self._actions: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._calls = CallSubtasks(self.folder, call_keys, may_group)
        self._remote: weakref.WeakSet[CallFuture[Any]] = weakref.WeakSet()
        self._unfinished: set[Pending[Any]] = set()  # They have ended, and are on their way here.
        self._is_shut_down = False
        self._keeps_values = True
        try:
            self.bridge = Bridge(options, self.folder, lambda: self._actions.put(lambda: None))
            try:
                self.bridge.wait_until_open()
            except BaseException:
                self.bridge.abort()
                raise
        except BaseException:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise
        self._thread = threading.Thread(target=self._serve, name="artel-futures", daemon=True)
        self._thread.start()
        atexit.register(self._end_at_exit)

    def add(self, job: Job, parents: Iterable[Pending[Any]]) -> None:
        with self._lock:
            self.require_open()
            if any(parent.bridge is not self.bridge for parent in parents):
                raise ValueError("a future of another executor cannot be passed on; pass its result")
            for parent in parents:
                if parent not in self._window.jobs and parent.done() and (error := failure_of(parent)):
                    job.future.set_exception(error)
                    return
            self._window.add(job, parents)
            self._post_what_is_due()

    def require_open(self) -> None:
        if self._is_shut_down:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if self.bridge.ending is not None:
            raise BrokenPool(self.bridge.ending)

    def shut_down(self, wait: bool, cancel_futures: bool) -> None:
        with self._lock:
            self._is_shut_down = True
            futures = list(self._window.jobs) if cancel_futures else []
        for future in futures:
            future.cancel()
        self._actions.put(lambda: None)
        if wait and threading.current_thread() is not self._thread:
            self._thread.join()

    def shut_down_soon(self) -> None:
        """Safe in a finalizer."""
        self._actions.put(functools.partial(self.shut_down, False, False))

    def abort(self) -> None:
        self.shut_down(wait=False, cancel_futures=True)
        self.bridge.abort()
        self.shut_down(wait=True, cancel_futures=False)

    def _end_at_exit(self) -> None:
        if os.getpid() != self._pid:
            return
        self._keeps_values = False
        try:
            is_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
            self.abort() if is_interrupted else self.shut_down(wait=True, cancel_futures=False)
        except KeyboardInterrupt:
            self.abort()

    def _post_what_is_due(self) -> None:
        due = []
        for job in self._window.take_due(self.bridge.cores, time.monotonic()):
            if job.future.set_running_or_notify_cancel():
                self._window.post(job)
                due.append(job)
            else:
                self._actions.put(functools.partial(inherit_cancellation, self._window.drop(job)))
        backlog = self._window.backlog // max(self.bridge.cores, 1)
        subtasks: list[Subtask] = []
        for are_calls, jobs in itertools.groupby(due, lambda job: job.is_call):
            if are_calls:
                subtasks += self._calls.subtasks_for(list(jobs), backlog)
            else:
                subtasks += [Subtask([job], job.work) for job in jobs if isinstance(job.work, dict)]
        self._post(subtasks)

    def _post(self, subtasks: list[Subtask]) -> None:
        self.bridge.ask((subtask.request, functools.partial(self._on_answer, subtask)) for subtask in subtasks)

    def _on_answer(self, subtask: Subtask, answer: Message) -> None:
        self._actions.put(functools.partial(self._take_answer, subtask, answer))

    def _take_answer(self, subtask: Subtask, answer: Message) -> None:
        with self._lock:
            answers = self._calls.answers_in(subtask, answer) if subtask.jobs[0].is_call else [answer]
            undone = [job for job, own in zip(subtask.jobs, answers, strict=True) if own is None]
            self._post([self._calls.subtask_for([job]) for job in undone])
        for job, own in zip(subtask.jobs, answers, strict=True):
            if own is not None:
                self._end(job, own)

    def _end(self, job: Job, answer: Message) -> None:
        future = job.future
        if answer["state"] == "refused":
            answer = job.refusal or answer
            with self._lock:
                for child in job.children:
                    child.refusal = answer
        future.take_answer(answer, self._actions.put)
        if not future.done():
            self._unfinished.add(future)
            future.add_done_callback(self._unfinished.discard)  # type: ignore[arg-type]
        elif isinstance(future, CallFuture) and future.is_remote:
            self._remote.add(future)
        with self._lock:
            self._window.end(job, time.monotonic())

    def _serve(self) -> None:
        while not self._is_through():
            self._actions.get()()
            for _ in range(self._actions.qsize()):
                self._actions.get()()
            with self._lock:
                self._post_what_is_due()
        # As in the standard library, a result can still be had after shutdown.
        wanted = [future for future in self._remote if future.is_remote and self._keeps_values]
        for future in wanted:
            future.download()
        for future in wanted:
            future.bring_here()
        self.bridge.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        atexit.unregister(self._end_at_exit)

    def _is_through(self) -> bool:
        with self._lock:
            return self._is_shut_down and not self._window.jobs and not self._unfinished and self._actions.empty()


def failure_of(future: Pending[Any]) -> BaseException | None:
    return CancelledError("it depends on a future that was cancelled") if future.cancelled() else future.exception()


def inherit_cancellation(jobs: list[Job]) -> None:
    for job in jobs:
        job.future.cancel()
        job.future.set_running_or_notify_cancel()
