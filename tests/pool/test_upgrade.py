"""What an earlier release stored opens whole, and its pool can be upgraded with a task running.

Each archive in released/ is named by the commit that wrote it. That commit's board and one agent, ann, were given the
files in tasks/, and were then killed. In the plain archive, one task is done, one has failed, and one waits for the tag
`later`. In the growing one, a task has made the directories of two nested loops, and waits for that tag.
"""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from harness.processes import ARTEL

RELEASED = Path(__file__).parent / "released"
RELEASES = ["e356ffa"]


def open_archive(pool, name):
    """Starts today's board on the old folder, and gives the ids by name."""
    pool.init()
    address = json.loads((pool.folder / "keys" / "user.pool").read_text())["boards"]
    shutil.unpack_archive(RELEASED / f"{name}.tar.gz", pool.folder)
    for file in (pool.folder / "keys").glob("*.pool"):
        file.write_text(json.dumps({**json.loads(file.read_text()), "boards": address}))
    pool.start_board(options=("--keep", "3650d"))
    return {task["name"]: task["id"] for task in pool.json("list")}


@pytest.fixture(params=RELEASES)
def tasks(request, pool):
    return open_archive(pool, request.param)


@pytest.mark.parametrize("release", RELEASES)
def test_a_task_that_had_grown_goes_on_without_making_its_directories_again(pool, release):
    task = open_archive(pool, f"{release}-growing")["growing"]
    pool.start_daemon("agent", "ann", ["--name", "upgraded", "--tag", "later"], ())
    assert pool.finish(task) == {"all": "a1\nann\na2\nann\nb1\nann\nb2\nann\n"}
    assert len(pool.events(task, "finished")) == 11


def test_an_ended_task_has_its_results_events_and_logs(pool, tasks):
    assert pool.finish(tasks["done"]) == {"parts/aa": "apple\n", "parts/ab": "pear\n"}
    assert [event["subtask"] for event in pool.events(tasks["done"], "finished")] == ["sort", "split"]
    assert "sorting" in pool.artel("logs", tasks["done"], "sort").stderr


def test_a_failed_task_says_why(pool, tasks):
    report = pool.artel("wait", tasks["failed"], expect=1).stderr
    assert "wrong failed on ann: exit status 3\n  | no such sample" in report


def test_an_unfinished_task_goes_on_from_what_its_agent_had(pool, tasks):
    pool.start_daemon("agent", "ann", ["--name", "upgraded", "--tag", "later"], ())
    assert pool.finish(tasks["unfinished"]) == {"two": "apple\nann\npear\n"}


def test_runs_that_recorded_no_programs_are_not_reused(pool, tasks):
    pool.start_agent("bob")
    for runs in (2, 0):
        again = pool.artel("submit", pool.folder / "tasks" / "done.yaml").stdout.strip()
        assert pool.finish(again) == pool.finish(tasks["done"])
        assert len(pool.events(again, "started")) == runs


def test_old_folders_are_closed_to_other_accounts(pool, tasks):
    pool.start_daemon("agent", "ann", ["--name", "ann"], ())
    pool.wait_for_agents("ann")
    stored = [path for name in ("board", "ann") for path in (pool.folder / name).iterdir()]
    assert {"board.db", "logs.db", "store-v1"} <= {path.name for path in stored}
    assert [path for path in stored if path.stat().st_mode & 0o077 and path.name not in {"lock", "scratch"}] == []


@pytest.mark.parametrize("release", RELEASES)
def test_a_pool_is_upgraded_as_the_manual_says_while_a_task_runs(pool, stage, release):
    pool.program = Path(os.environ.get("ARTEL_RELEASES", "/nonexistent")) / release / "artel"
    if not pool.program.exists():
        pytest.skip(f"the release {release} has not been built; scripts/test does that")
    pool.start()
    for name in ("ann", "bob"):
        pool.start_agent(name, "--grace", "0")
    pool.wait_for_agents("ann", "bob")
    first = f"{stage.note}; (echo $i; head -c 100000 /dev/zero) > first/$i"
    second = f"{stage.gate()}; head -n 1 first/$i > second/$i"
    loop = {"foreach": {"i": "1..2"}}
    task = pool.submit(
        {
            "first": {**loop, "outputs": ["first/$i"], "run": first},
            "second": {**loop, "inputs": ["first/*"], "outputs": ["second/$i"], "run": second},
            "total": {"inputs": ["second/*"], "outputs": ["total"], "run": "cat second/* > total"},
        }
    )
    stage.wait_for("second")

    for names in (("ann", "bob"), ("board",)):
        for name in names:
            pool.daemons[name].signal(signal.SIGTERM)
        assert [pool.daemons[name].wait() for name in names] == [0] * len(names)
    old, pool.program = pool.program, ARTEL
    pool.start_board()
    pool.artel("backup", "-o", "upgraded.backup")
    stage.open()
    for name in ("ann", "bob"):
        pool.start_agent(name)
    assert pool.finish(task) == {"total": "1\n2\n"}
    assert len(stage.runs("first")) == 2

    pool.program = old
    assert "run one release on both sides" in pool.artel("list", expect=3).stderr
