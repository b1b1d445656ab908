"""Under any limit on open files or processes, a local run either works or says which limit to raise."""

import os
import shutil
import signal
import subprocess
import tempfile

import pytest
from harness import wait_until, write_task
from harness.processes import ARTEL, PATIENCE, SANITIZERS, parent_of, processes_marked

TASK = {"touch": {"foreach": {"n": "1..6"}, "outputs": ["$n"], "run": "touch $n"}}


def run_under(wrapper, program, agents, task=TASK):
    command = [*wrapper, program, "run", write_task(task), "--agents", str(agents), "--cores", "2"]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)


@pytest.mark.parametrize("agents", [1, 4])
def test_a_limit_on_open_files(agents):
    for limit in (8, 16, 32, 63, 64, 69, 78, 128):
        ended = run_under(["prlimit", f"--nofile={limit}"], ARTEL, agents)
        assert ended.returncode == 0 or "ulimit -n" in ended.stderr, (limit, ended.stderr)
    assert ended.returncode == 0


@pytest.mark.skipif(bool(SANITIZERS), reason="UBSan needs a pipe to check a virtual call, TSan a file to name a frame")
def test_agents_that_run_out_of_open_files_end_the_run(stage):
    """Each of them fetches a file from every other."""
    each = {"foreach": {"n": "1..12"}, "cores": 2}
    all_have_started = f"{stage.note}; until [ $(wc -l < {stage.path('ledger')}) -ge 12 ]; do sleep 0.1; done"
    task = {
        "make": {**each, "outputs": ["made/$n"], "run": f"{all_have_started}; head -c 300K /dev/urandom > made/$n"},
        "read": {**each, "inputs": ["made/*"], "run": stage.gate()},
    }
    ended = run_under(["prlimit", "--nofile=102"], ARTEL, 12, task)
    assert ended.returncode == 2
    assert "needs more than 102 open files; raise `ulimit -n`" in ended.stderr


@pytest.mark.skipif(os.getuid() != 0, reason="it takes root to become a user who has no other processes")
@pytest.mark.skipif("address" in SANITIZERS, reason="ASan ends a process whose user cannot write its report")
def test_a_limit_on_processes(monkeypatch, home):
    user = 2**30 + os.getpid()
    with tempfile.TemporaryDirectory() as folder:  # The test's own is closed to other users.
        os.chown(folder, user, user)
        monkeypatch.chdir(folder)
        program = shutil.copy(ARTEL, folder)
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"]
        for limit in (*range(1, 34), 100):
            ended = run_under([*become, "prlimit", f"--nproc={limit}"], program, 1)
            assert ended.returncode == 0 or "ulimit -u" in ended.stderr, (limit, ended.stderr)
            wait_until(lambda: not processes_marked(home), "its processes are gone")
        assert ended.returncode == 0


def test_agents_that_keep_crashing_end_the_run(stage, background):
    run = background("run", write_task({"hold": {"run": stage.gate()}}))
    for count in (1, 2, 3):
        os.kill(parent_of(parent_of(stage.wait_for("hold", count)[-1].pid)), signal.SIGUSR1)
    assert run.wait() == 2
    assert "agents keep crashing" in run.stderr
