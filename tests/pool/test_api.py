"""The dashboard's server: its JSON, its metrics, and whom it lets in."""

import contextlib
import os
import signal
import socket
import stat
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from harness import artel, is_alive, wait_until, write_task
from harness.processes import processes_marked
from harness.web import Dashboard, start_with_dashboard


def servers(home):
    return [pid for pid, words in processes_marked(home).items() if "serve-dashboard" in words]


def test_a_timeline_tells_what_was_wasted_and_what_was_copied(pool, stage):
    dashboard = start_with_dashboard(pool, "ann", "bob")
    task = pool.submit(
        {
            "make": {"tags": ["ann"], "outputs": ["big"], "run": "head -c 1M /dev/urandom > big"},
            "use": {"tags": ["bob"], "inputs": ["big"], "outputs": ["made"], "run": "echo used > made"},
            "hold": {"tags": ["bob"], "inputs": ["made"], "run": stage.gate()},
        }
    )
    stage.wait_for("hold")
    pool.wait_for_event(task, "started", subtask="hold")
    pages = [wait_until(lambda: (page := dashboard.get("tasks/last/timeline"))["runs"][2:] and page, "three runs")]
    assert [run["outcome"] for run in pages[0]["runs"]] == ["done", "done", "running"]
    wait_until(lambda: dashboard.get("agents")[1]["tasks"] == [task], "bob is in the community")

    pool.kill("bob")
    pool.start_agent("cat", "--tag", "bob")
    stage.open()
    dashboard.wait_for(task)
    pages.append(dashboard.get(f"tasks/{task[:8]}/timeline?cursor={pages[0]['cursor']}"))
    whole = dashboard.get(f"tasks/{task}/timeline")
    assert {run["id"]: run for page in pages for run in page["runs"]} == {run["id"]: run for run in whole["runs"]}
    for kind in ("steps", "transfers", "marks"):
        assert pages[0][kind] + pages[1][kind] == whole[kind]
    assert dashboard.get(f"tasks/{task}/timeline?cursor={whole['cursor']}")["runs"] == []

    subtasks = dashboard.get(f"tasks/{task}/graph")["subtasks"]
    assert [(one["name"], one["parents"]) for one in subtasks] == [("make", []), ("use", [0]), ("hold", [1])]
    agents = [lane["agent"] for lane in whole["lanes"]]
    runs = [(subtasks[run["subtask"]]["name"], agents[run["lane"]], run["outcome"]) for run in whole["runs"]]
    assert ("hold", "bob", "lost") in runs
    counted = sorted(name for name, _, outcome in runs if outcome == "done")
    assert counted == ["hold", "make", "use"]
    copy = whole["transfers"][0]
    assert (agents[copy["lane"]], copy["from"], copy["file"], copy["bytes"]) == ("bob", "ann", "big", 1 << 20)
    assert whole["runs"][0]["end"] - 0.01 <= copy["start"] < copy["end"] <= whole["runs"][1]["start"]
    assert [mark for mark in whole["marks"] if mark["event"] == "lost"] == pool.events(task, "lost")
    assert dashboard.get(f"tasks/{task}") == whole["status"] == pool.json("status", task)


def test_a_graph_that_grows_is_drawn_parents_first_and_with_nothing_retired(pool, stage):
    def drawn():
        subtasks = dashboard.get(f"tasks/{task}/graph")["subtasks"]
        assert all(parent < position for position, each in enumerate(subtasks) for parent in each["parents"])
        return subtasks

    def parents_of(name):
        subtasks = drawn()
        (subtask,) = (each for each in subtasks if each["name"] == name)
        return {subtasks[parent]["name"] for parent in subtask["parents"]}

    dashboard = start_with_dashboard(pool, "ann")
    task = pool.submit(
        {
            "merge": {"inputs": "plots/*", "run": "true"},
            "split": {"outputs": "d/", "run": f"{stage.gate()}; mkdir -p d; touch d/a"},
            "count": {"foreach": "d/$c", "outputs": "counts/$c", "run": "touch counts/$c"},
            "plot": {"foreach": "d/$c", "inputs": "counts/$c", "outputs": "plots/$c", "run": "touch plots/$c"},
        }
    )
    assert [each["name"] for each in drawn() if each["kind"] == "placeholder"] == ["count", "plot"]

    stage.open()
    dashboard.wait_for(task)
    assert [each["name"] for each in drawn()] == ["split", "count[a]", "plot[a]", "merge"]
    assert parents_of("merge") == {"plot[a]"}
    assert [run["subtask"] for run in dashboard.get(f"tasks/{task}/timeline")["runs"]] == [0, 1, 2, 3]


def test_logs_are_the_tail_of_each_attempt(pool, stage):
    dashboard = start_with_dashboard(pool, "ann")
    once = stage.path("once")
    run = f"if [ -e {once} ]; then seq 100000; else touch {once}; printf 'bad \\377' >&2; false; fi"
    task = pool.submit(
        {"try": {"foreach": {"x": ["a&b c+", "other"]}, "retries": 1, "run": f'[ "$x" = other ] || {run}'}}
    )
    dashboard.wait_for(task)
    first, second = dashboard.get(f"tasks/{task}/logs?subtask={quote('try[a&b c+]')}")
    assert (first["attempt"], first["stream"], first["text"], first["cut"]) == (1, "stderr", "bad \ufffd", 0)
    printed = "".join(f"{number}\n" for number in range(1, 100001))
    assert (second["attempt"], second["cut"], second["text"]) == (2, len(printed) - 65536, printed[-65536:])
    assert dashboard.get(f"tasks/{task}/logs?subtask=try[other]") == []
    assert "is a loop" in dashboard.get(f"tasks/{task}/logs?subtask=try", expect=400)["error"]
    assert "no subtask" in dashboard.get(f"tasks/{task}/logs?subtask=absent", expect=404)["error"]
    assert "no task" in dashboard.get("tasks/zzz", expect=404)["error"]


def test_promtool_accepts_the_metrics(pool, stage):
    dashboard = start_with_dashboard(pool, "ann")
    pool.start_agent("twin", "--tag", "twin")
    pool.finish(pool.submit({"paid": {"tags": ["ann"], "run": "true"}}, reward=5))
    task = pool.submit({"held": {"estimate": "1s", "run": stage.gate()}}, name='a "b" \\ é', deadline="1h")
    running = f'artel_task_subtasks{{task="{task}",name="a \\"b\\" \\\\ é",state="running"}} 1\n'
    text = wait_until(lambda: running in (text := dashboard.request("/metrics").text) and text, "it is counted")

    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True, check=False)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    assert 'artel_tasks{state="done"} 1\n' in text
    assert 'artel_account_earned_total{name="ann",role="agent"} 5\n' in text
    manual = (Path(__file__).parents[2] / "docs" / "operating" / "api.md").read_text()
    names = [line.split()[2] for line in text.splitlines() if line.startswith("# TYPE")]
    assert [name for name in names if not name.startswith("artel_") or f"`{name}`" not in manual] == []


def test_it_is_read_only_and_answers_only_to_loopbacks_names(pool):
    dashboard = start_with_dashboard(pool)
    for host in ("localhost", "LOCALHOST:8080", "127.0.0.1:1", "[::1]:7480"):
        assert dashboard.request("/api/v1/tasks", Host=host).status == 200
    for host in ("elsewhere.test", "localhost.elsewhere.test", "127.0.0.1.elsewhere.test:7480", "192.0.2.1", ""):
        assert {dashboard.request(path, Host=host).status for path in ("/", "/metrics", "/api/v1/tasks")} == {403}
    assert {dashboard.request("/api/v1/tasks", method).status for method in ("POST", "PUT", "DELETE")} == {405}
    assert {dashboard.request(path).status for path in ("/../CMakeLists.txt", "/%", "/api/v1/tasks/")} == {404}
    assert dashboard.request("/", Cookie="x" * 8200).status == 431

    page = dashboard.request("/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    head = dashboard.request("/", "HEAD")
    assert (head.text, head.headers["Content-Length"]) == ("", str(len(page.text.encode())))


def test_a_token_guards_all_data(pool):
    dashboard = start_with_dashboard(pool, options=("--web-token", "token"))
    token = Path("token").read_text().strip()
    assert stat.S_IMODE(Path("token").stat().st_mode) == 0o600
    assert token not in pool.daemons["board"].stderr
    for path in ("/metrics", "/api/v1/agents", "/api/v1/tasks/last/logs"):
        assert dashboard.request(path).status == 401
        assert {dashboard.request(path, Authorization=f"Bearer {bad}").status for bad in ("", token[:-1])} == {401}
    assert dashboard.request("/metrics", Authorization=f"Bearer {token}").status == 200

    Path("typed").write_bytes(b"\xef\xbb\xbf correct-horse-battery \r\n")
    own = Dashboard(pool.background("dashboard", "--web", "0.0.0.0:0", "--web-token", "typed"))
    assert own.request("/metrics", Host="head.test").status == 401
    assert own.request("/metrics", Host="head.test", Authorization="bearer correct-horse-battery").status == 200


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--web 0.0.0.0:0", "add --web-token"),
        ("--web-token token", "needs --web"),
        ("--web 0 --web-token short", "16 to 1024"),
        ("--web 99999", "--web"),
        ("--web TAKEN", "already in use"),
    ],
)
def test_a_bad_place_is_refused_before_anything_starts(words, complaint):
    Path("short").write_text("secret\n")
    task = write_task({"one": {"run": "true"}})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        options = words.replace("TAKEN", str(taken.getsockname()[1])).split()
        for command in (["run", task], ["board", "--dir", "board", "--pool", "board.pool"]):
            assert complaint in artel(*command, *options, expect=2).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["short", "task.yaml"]


def test_viewers_who_stall_hold_up_nobody(pool, home):
    dashboard = start_with_dashboard(pool, "ann")
    assert dashboard.get("tasks") == []
    (server,) = servers(home)
    with contextlib.ExitStack() as stack:
        for number in range(200):
            viewer = stack.enter_context(socket.create_connection(("127.0.0.1", dashboard.port)))
            viewer.sendall(b"GET /style.css HTTP/1.1\r\nHost: localhost\r\n\r\n" * 50 if number % 2 else b"GET / HT")
        assert [agent["name"] for agent in dashboard.get("agents")] == ["ann"]
        assert len(os.listdir(f"/proc/{server}/fd")) < 180

        os.kill(server, signal.SIGSTOP)
        assert pool.finish(pool.submit({"one": {"outputs": ["x"], "run": "echo x > x"}})) == {"x": "x\n"}

    os.kill(server, signal.SIGKILL)
    wait_until(lambda: not is_alive(server), "it has died")
    assert [task["state"] for task in dashboard.get("tasks")] == ["done"]
    pool.kill("board")
    wait_until(lambda: not servers(home), "it has gone with its board")


def test_a_users_own_dashboard_says_when_the_board_is_away(pool):
    pool.start("ann")
    dashboard = Dashboard(pool.background("dashboard", "--web", "0"))
    assert dashboard.get("agents")[0].keys() == pool.json("nodes")[0].keys()
    pool.kill("board")
    wait_until(lambda: dashboard.request("/api/v1/agents").status == 503, "it is missed")
    pool.start_board()
    wait_until(lambda: "ann" in dashboard.request("/api/v1/agents").text, "it is back")


def test_the_local_pool_can_be_looked_at_after_its_run(background):
    artel("run", "--", "true")
    assert Dashboard(background("dashboard", "--web", "0")).get("tasks/last")["state"] == "done"


@pytest.mark.usefixtures("site")  # In a network of its own, the default port is free.
@pytest.mark.parametrize(
    ("words", "port"),
    [
        ("--web task.yaml", 7480),
        ("task.yaml --web", 7480),
        ("--web -- true", 7480),
        ("--web 127.0.0.1:7481 task.yaml", 7481),
        ("--web=127.0.0.1:7481 task.yaml", 7481),
    ],
)
def test_run_tells_the_address_after_web_from_the_task(words, port):
    write_task({"one": {"run": "true"}})
    assert f"dashboard: http://127.0.0.1:{port}/" in artel("run", *words.split()).stderr
