"""A user's commands, against a pool started by hand."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, wait_until, write_task
from harness.processes import ARTEL

GREETING = {"greet": {"outputs": ["greeting"], "run": "echo hello > greeting"}}


def test_a_task_outlives_its_submitter_and_every_command_reports_it(pool, stage):
    pool.start()
    submitted = pool.artel(
        "submit", write_task({"greet": {"outputs": ["x"], "run": f"{stage.gate()}; echo hi > x"}}), "--force"
    )
    assert re.fullmatch(r"[0-9a-f]{16}\n", submitted.stdout)
    task = submitted.stdout.strip()
    Path("task.yaml").unlink()
    waiting = pool.json("status", task)
    assert (waiting["state"], waiting["members"], waiting["useful_load"]) == ("waiting", [], None)

    pool.start_agent("ann", "--memory", "1G", "--tag", "ssd", cores=2, wrapper=["env", "CUDA_VISIBLE_DEVICES=0"])
    running = wait_until(lambda: (now := pool.json("status", task))["subtasks"]["running"] and now, "it runs")
    assert (running["state"], running["members"]) == ("running", ["ann"])
    wait_until(lambda: pool.json("nodes")[0]["mode"] == "execute", "ann reports her mode")
    assert (
        pool.json("nodes")[0].items()
        >= {"name": "ann", "cores": 2, "memory": 2**30, "gpus": 1, "tags": ["ann", "ssd"]}.items()
    )
    assert re.search(r"ann +execute +2 +1\.0 GiB", pool.artel("nodes").stdout)
    assert "artel wait" in pool.artel("get", task, expect=2).stderr

    stage.open()
    done = pool.json("wait", task)
    assert done.items() >= {"id": task, "name": "trial", "state": "done", "members": ["ann"]}.items()
    assert done["subtasks"] == {"total": 1, "done": 1, "running": 0, "failed": 0, "skipped": 0, "reused": 0}
    assert done["elapsed"] > 0
    assert 0 < done["useful_load"] <= 1
    assert {"reshuffles", "forecast"} <= done.keys()
    assert pool.json("status", task) == done
    assert re.search(r"state +done", pool.artel("status", task).stdout)
    assert [(row["id"], row["state"]) for row in pool.json("list")] == [(task, "done")]
    assert re.search(rf"{task} +done +1 .* trial", pool.artel("list").stdout)
    assert pool.json("get", task)["results"] == ["x"]
    assert contents() == {"x": "hi\n"}


def test_nodes_shows_the_roles_that_each_agent_hosts(pool):
    pool.start("ann")
    pool.start_agent("bob", "--role", "provider", "--serves", "east", "west", "--role", "Broker", cores=0)
    pool.start_agent("cat", "--role", "verifier", cores=0)
    roles = [[], ["broker", "provider"], ["verifier"]]
    wait_until(lambda: [node["roles"] for node in pool.json("nodes")] == roles, "each has told its roles")
    heading, *rows = (re.split(r" {2,}", line) for line in pool.artel("nodes").stdout.splitlines())
    assert [row[heading.index("ROLES")] for row in rows] == ["-", "broker,provider", "verifier"]


def test_events_tell_the_story_in_order(pool):
    pool.start("ann")
    task = pool.submit(GREETING)
    followed = pool.artel("events", task, "-f", "--json").stdout.splitlines()
    story = ["posted", "joined", "started", "finished", "done"]
    for events in (list(map(json.loads, followed)), pool.events(task)):
        assert [event["event"] for event in events if event["event"] in story] == story
        assert [event["time"] for event in events] == sorted(event["time"] for event in events)
        assert events[0].items() >= {"time": 0, "agent": None, "subtask": None, "reason": None}.items()
    assert re.search(r"finished +ann +greet", pool.artel("events", task).stdout)


def test_an_id_may_be_a_prefix_or_last(pool):
    pool.start()
    assert "no task yet" in pool.artel("status", "last", expect=2).stderr
    tasks = []
    while len({task[0] for task in tasks}) == len(tasks):
        tasks.append(pool.submit(GREETING))
    assert pool.json("status", "last")["id"] == tasks[-1]
    assert pool.json("status", tasks[0][:12])["id"] == tasks[0]
    assert [row["id"] for row in pool.json("list")] == tasks[::-1]
    assert "ambiguous" in pool.artel("cancel", tasks[-1][0], expect=2).stderr
    assert "no task's id starts with" in pool.artel("cancel", "xyz", expect=2).stderr
    pool.artel("cancel", "", expect=2)
    assert {row["state"] for row in pool.json("list")} == {"waiting"}


def test_the_pool_may_come_from_the_environment(pool, monkeypatch):
    pool.start("ann")
    monkeypatch.setenv("ARTEL_POOL", str(pool.folder / "keys" / "user.pool"))
    assert artel_json("run", write_task(GREETING), "-o", "a/b")["members"] == ["ann"]
    assert contents("a") == {"b/greeting": "hello\n"}
    assert not Path(".artel").exists()


def test_the_first_ending_is_final(pool):
    pool.start("ann")
    stuck = pool.submit({"stuck": {"tags": ["absent"], "run": "true"}})
    assert pool.json("cancel", stuck)["state"] == "cancelled"
    assert pool.json("wait", stuck, expect=1)["state"] == "cancelled"
    assert pool.events(stuck)[-1]["event"] == "cancelled"
    done = pool.submit(GREETING)
    pool.finish(done)
    assert "already ended" in pool.artel("cancel", done).stdout
    assert pool.json("wait", done, "--timeout", 0)["state"] == "done"


def test_wait_times_out_with_124(pool):
    pool.start()
    assert pool.json("wait", pool.submit(GREETING), "--timeout", "100ms", expect=124)["state"] == "waiting"


def test_a_task_that_waits_says_why(pool):
    pool.start()
    task = pool.submit({"simulate": {"cores": 4, "tags": ["matlab"], "run": "true"}})
    waiting = pool.background("wait", task)
    waiting.wait_to_say("no agent is in the pool")
    pool.start_agent("small")
    waiting.wait_to_say("no agent fits simulate, which needs 4 cores, tag matlab")
    assert "no agent fits" in pool.json("status", task)["reason"]
    pool.start_agent("large", "--tag", "matlab", cores=4)
    assert waiting.wait() == 0


def test_an_interrupt_stops_following_but_not_the_task(pool):
    pool.start()
    task = pool.submit(GREETING)
    waiting, watching = pool.background("wait", task), pool.background("events", task, "-f")
    waiting.wait_to_say("waiting")
    wait_until(lambda: "posted" in watching.stdout, "events has begun")
    for follower in (waiting, watching):
        follower.signal(signal.SIGINT)
        assert follower.wait() == 130
    assert pool.json("status", task)["state"] == "waiting"


def test_a_stranger_and_the_wrong_role_are_refused(pool):
    pool.start()
    board = re.search(r"127\.0\.0\.1:\d+", (pool.folder / "keys" / "user.pool").read_text())[0]
    artel("init", "other", "--board", board)
    assert "pool" in artel("submit", write_task(GREETING), "--pool", "other/user.pool", expect=3).stderr
    artel("agent", "--dir", "agent", "--pool", "other/agent.pool", expect=3)
    assert "user.pool" in artel("list", "--pool", pool.folder / "keys" / "agent.pool", expect=3).stderr
    assert pool.json("list") == pool.json("nodes") == []


def test_a_task_s_text_cannot_steer_the_terminal_or_break_json(pool):
    pool.start("ann")
    task = pool.submit(
        {"bad": {"foreach": {"i": ["\u202e"]}, "run": r"printf '\033[2J\377\n' >&2; exit 1"}}, name="Жар"
    )
    for command, code in (("wait", 1), ("status", 0), ("events", 0), ("list", 0)):
        ended = pool.artel(command, *([] if command == "list" else [task]), expect=code)
        assert not {"\033", "\u202e"} & set(ended.stdout + ended.stderr)
    assert pool.events(task, "failed", subtask="bad[\u202e]")[0]["stderr"] == "\033[2J\ufffd\n"
    assert pool.json("status", task)["name"] == "Жар"


def test_get_replaces_namesakes_and_keeps_the_rest(pool):
    pool.start("ann")
    task = pool.submit({"make": {"outputs": ["file", "tree/"], "run": "mkdir -p tree; echo new | tee file > tree/a"}})
    pool.artel("wait", task)
    Path("results/tree").mkdir(parents=True)
    for name in ("file", "mine", "tree/stale"):
        Path("results", name).write_text("old\n")
    with open("results/file") as reader:
        pool.artel("get", task)
        assert reader.read() == "old\n"
    [aside] = Path("results").glob(".artel-replaced-*")
    users = dict.fromkeys(["mine", "tree/stale", f"{aside.name}/file"], "old\n")
    assert contents() == {"file": "new\n", "tree/a": "new\n", **users}


def test_get_never_writes_through_a_link(pool):
    pool.start("ann")
    task = pool.submit({"make": {"outputs": ["a/x", "b"], "run": "echo new | tee a/x > b"}})
    pool.artel("wait", task)
    for name in ("results", "elsewhere"):
        Path(name).mkdir()
    Path("elsewhere/b").write_text("mine\n")
    Path("results/a").symlink_to("../elsewhere")
    Path("results/b").symlink_to("../elsewhere/b")
    assert "symbolic link" in pool.artel("get", task, expect=2).stderr
    assert contents("elsewhere") == {"b": "mine\n"}
    Path("results/a").unlink()
    pool.artel("get", task)
    assert contents("elsewhere") == {"b": "mine\n"}
    assert Path("results/b").read_text() == "new\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_halfway_through_get_leaves_no_result(pool, number):
    pool.start("ann", proxied=True)
    task = pool.submit({"make": {"outputs": ["big"], "run": "head -c 8M /dev/urandom > big"}})
    pool.artel("wait", task)
    pool.network.cut_after(("board", "user"), 2**21, then=lambda: pool.network.stall(("board", "user")))
    getting = pool.background("get", task)
    wait_until(pool.network.has_cut, "the download is under way")
    assert os.listdir("results")
    getting.signal(number)
    assert getting.wait() == 130
    assert os.listdir("results") == [".artel-unfinished"]


def test_a_closed_pipe_ends_a_command_quietly(pool, tmp_path):
    pool.start()
    task = pool.submit(GREETING)
    (tmp_path / "temporary").mkdir()
    reader, writer = os.pipe()
    os.close(reader)
    command = [ARTEL, "events", task, "-f", "--pool", pool.folder / "keys" / "user.pool"]
    ended = subprocess.run(
        command,
        stdout=writer,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path / "temporary")},
        timeout=60,
    )
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")
    assert os.listdir(tmp_path / "temporary") == []
