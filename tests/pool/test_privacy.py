"""Other accounts of a machine can read nothing of a task."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import artel, write_task
from harness.processes import ARTEL
from harness.web import start_with_dashboard

STRANGER = 23457
SECRET = {"a": {"inputs": "in", "outputs": "out", "run": "cat in; cp in out; echo classified-$word"}}

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another account")


def as_a_stranger(*command):
    return subprocess.run(
        command, user=STRANGER, group=STRANGER, extra_groups=[], capture_output=True, text=True
    ).stdout


@pytest.fixture
def open_folder(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        monkeypatch.chdir(folder)
        Path("in").write_text("classified")
        yield Path(folder)


def test_the_local_pool_is_closed_even_if_it_was_open(open_folder):
    Path(".artel").mkdir(0o755)
    artel("run", write_task(SECRET, vars={"word": "w"}))
    assert sorted(as_a_stranger("grep", "-rl", "classified", ".").split()) == ["./in", "./results/out", "./task.yaml"]


def test_another_account_is_told_that_the_local_pool_is_closed(open_folder):
    artel("run", "--", "true")
    shutil.copy(ARTEL, "artel")
    assert "closed to your account" in as_a_stranger("sh", "-c", "./artel list 2>&1")


def test_a_daemons_files_are_closed_and_a_shared_folder_stays_open(pool, open_folder, stage, background):
    pool.init()
    for role in ("board", "agent"):
        Path(role).mkdir(0o755)
        started = background(role, "--dir", role, "--pool", pool.folder / "keys" / f"{role}.pool")
        started.wait_to_say("listening" if role == "board" else "joined the pool")
    pool.finish(pool.submit(SECRET, vars={"word": "w"}))
    pool.submit({"b": {"inputs": "in", "run": stage.gate()}})
    stage.wait_for("b")
    assert as_a_stranger("grep", "-rl", "classified", "board", "agent") == ""
    assert "store-v1" in as_a_stranger("ls", "board")


def test_a_dashboard_with_no_token_answers_only_its_own_account(pool):
    dashboard = start_with_dashboard(pool)
    assert dashboard.request("/api/v1/tasks").status == 200
    for path in ("/api/v1/tasks", "/metrics"):
        request = f"GET {path} HTTP/1.0\\r\\nHost: localhost\\r\\n\\r\\n"
        answer = as_a_stranger(
            "bash", "-c", f"exec 3<> /dev/tcp/127.0.0.1/{dashboard.port}; printf '{request}' >&3; cat <&3"
        )
        assert " 403 " in answer
        assert "only the account that started it" in answer
