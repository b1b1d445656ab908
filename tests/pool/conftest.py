"""Each test works in a folder of its own, and leaves no process behind."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from harness import Pool, Process, Stage
from harness.browser import Browser
from harness.hosts import Site
from harness.island import Island
from harness.processes import ARTEL, processes_marked

LOG_LINES_SHOWN = 60


@pytest.fixture(autouse=True)
def home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[str]:
    """Gives a mark that every process of this test carries, as agents pass HOME on to their commands."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("HOME", f"{tmp_path}/")
    monkeypatch.setenv("ARTEL", str(ARTEL))
    monkeypatch.delenv("ARTEL_POOL", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    yield f"{tmp_path}/"
    for pid in processes_marked(f"{tmp_path}/"):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    for log in sorted(tmp_path.rglob("*.log")):  # pytest shows this only if the test failed.
        print(f"--- {log}", *log.read_text(errors="replace").splitlines()[-LOG_LINES_SHOWN:], sep="\n")


@pytest.fixture
def pool(tmp_path: Path) -> Iterator[Pool]:
    with contextlib.closing(Pool(tmp_path / "pool")) as made:
        yield made


@pytest.fixture
def site(tmp_path: Path) -> Iterator[Site]:
    with contextlib.closing(Site(tmp_path / "pool")) as made:
        yield made


@pytest.fixture
def island(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Island]:
    with contextlib.closing(Island(tmp_path / "island")) as made:
        monkeypatch.setenv("SLURM_CONF", str(made.folder / "slurm.conf"))
        yield made


@pytest.fixture
def stage(tmp_path: Path) -> Iterator[Stage]:
    made = Stage(tmp_path / "stage")
    yield made
    made.open_all()


@pytest.fixture
def browser() -> Iterator[Browser]:
    with contextlib.closing(Browser()) as made:
        yield made
        assert made.do("seen.errors") == []


@pytest.fixture
def background(tmp_path: Path) -> Iterator[Callable[..., Process]]:
    """Starts a command that is given no pool."""
    started: list[Process] = []

    def start(*words: object) -> Process:
        started.append(Process(tmp_path / f"{words[0]}-{len(started)}", words))
        return started[-1]

    yield start
    for process in started:
        process.kill()
