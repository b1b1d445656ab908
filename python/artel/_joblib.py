"""The backend `artel` of joblib."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import joblib
from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

from ._executor import Executor


class Result:
    """As joblib expects of multiprocessing."""

    def __init__(self, future: Future[Any]) -> None:
        self.get = future.result


class Backend(AutoBatchingMixin, ParallelBackendBase):  # type: ignore[misc]
    """Further parameters of `parallel_config` go to an Executor, which lasts as long as the backend."""

    default_n_jobs = -1
    supports_timeout = True
    supports_retrieve_callback = True

    def __init__(self, nesting_level: int | None = None, executor: Executor | None = None, **options: Any) -> None:
        super().__init__(nesting_level=nesting_level)
        self._executor = executor
        self._is_borrowed = executor is not None
        self._options: dict[str, Any] = {"name": "joblib", **options}
        self._futures: set[Future[Any]] = set()
        self._lock = threading.Lock()

    @property
    def executor(self) -> Executor:
        with self._lock:
            if self._executor is None:
                self._executor = Executor(**self._options)
            return self._executor

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        if n_jobs == 0:
            raise ValueError("n_jobs == 0 in Parallel has no meaning")
        # With 1, joblib would run the calls in this process.
        return n_jobs if n_jobs is not None and n_jobs > 0 else max(self.executor._max_workers + 1 + (n_jobs or -1), 2)

    def submit(self, func: Callable[[], Any], callback: Callable[[Result], object] | None = None) -> Result:
        future = self.executor.submit(func)
        self._futures.add(future)
        future.add_done_callback(self._futures.discard)
        future.add_done_callback(lambda done: callback and callback(Result(done)))
        return Result(future)

    apply_async = submit  # Its name before joblib 1.5.

    def retrieve_result_callback(self, out: Result) -> Any:
        return out.get()

    def terminate(self) -> None:
        self.reset_batch_stats()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        for future in list(self._futures):
            future.cancel()
        if self._executor is not None and not self._is_borrowed:
            executor, self._executor = self._executor, None
            executor.abort()


def register() -> None:
    joblib.register_parallel_backend("artel", Backend)
