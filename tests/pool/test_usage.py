"""What needs no running pool: help, mistakes, `check` and `init`."""

import re
import socket
import stat
from pathlib import Path

import pytest
from harness import artel, artel_json, write_task
from harness.processes import ROOT

COMMANDS = [
    "run",
    "check",
    "plan",
    "import",
    "init",
    "invite",
    "revoke",
    "boards",
    "board",
    "backup",
    "agent",
    "drain",
    "doctor",
    "launch",
    "submit",
    "add",
    "close",
    "wait",
    "get",
    "cancel",
    "rm",
    "list",
    "status",
    "nodes",
    "accounts",
    "explain",
    "debug",
    "stats",
    "events",
    "logs",
    "watch",
    "dashboard",
    "trace",
    "report",
    "sim",
]
DIAMOND = {
    "top": {"outputs": ["a", "b"], "estimate": "1s", "run": "touch a b"},
    "side": {"foreach": {"i": "1..$n"}, "inputs": ["a", "b"], "outputs": ["c$i"], "estimate": "2s", "run": "touch c$i"},
    "bottom": {"inputs": ["c*"], "estimate": "4s", "run": "true"},
}


def test_version():
    assert re.fullmatch(r"artel \d+\.\d+\.\d+\n", artel("--version").stdout)


def test_help_lists_exactly_the_public_commands():
    listed = artel("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    assert re.findall(r"^  (\S+)", listed, re.MULTILINE) == COMMANDS


@pytest.mark.parametrize("command", [*COMMANDS, "launch ssh", "launch slurm", "launch systemd", "boards add"])
def test_help_has_an_example_and_the_manual_has_every_option(command):
    text = artel(*command.split(), "--help").stdout
    assert f"artel {command}" in text.partition("Example:")[2]
    pages = ["using/commands.md", *(["operating/deploying.md"] if command.startswith("launch") else [])]
    manual = "".join((ROOT / "docs" / page).read_text() for page in pages)
    assert set(re.findall(r"--[a-z-]+", text)) - set(re.findall(r"--[a-z-]+", manual)) == set()


@pytest.mark.parametrize(
    ("command", "shown"),
    [("run", "--web [HOST:PORT]"), ("agent", "--serves CLUSTER..."), ("init", "--board HOST:PORT... REQUIRED")],
)
def test_help_shows_a_value_as_it_is_typed(command, shown):
    assert shown in re.split(r"\s{2,}", artel(command, "--help").stdout)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "name a command"),
        ("frobnicate", "'frobnicate' is not a command"),
        ("--pool user.pool list", "'--pool' goes after the command; see `artel list --help`"),
        ("run", "TASK"),
        ("run absent.yaml", "absent.yaml"),
        ("run --web", "name a TASK"),
        ("run --web 127.0.0.1:0", "name a TASK"),
        ("run --web absent.yaml", "absent.yaml: No such file"),
        ("run task.yaml --colour", "--colour"),
        ("run task.yaml --agents 0", "from 1 to"),
        ("run task.yaml --cores -1", "--cores"),
        ("run task.yaml --chaos soon", "--chaos"),
        ("run task.yaml --agents 2 --pool user.pool", "--agents is for a pool that `run` starts"),
        ("run task.yaml --set n", "NAME=VALUE"),
        ("run task.yaml -o task.yaml", "cannot put results into task.yaml"),
        ("check task.yaml --dot --json", "not both"),
        ("sim task.yaml --chart task.yaml", "--chart names an input"),
        ("init keys", "--board"),
        ("init keys --board 127.0.0.1", "127.0.0.1"),
        ("init keys --board 0.0.0.0:7400", "nobody can dial"),
        ("submit task.yaml", "ARTEL_POOL"),
        ("list", "ARTEL_POOL"),
        ("list --pool absent.pool", "absent.pool"),
        ("list --pool task.yaml", "task.yaml"),
        ("wait last --timeout never", "--timeout"),
        ("board --dir d --pool p --patience 3", "from 4 to"),
        ("agent --dir d --pool p --heartbeat 0", "--heartbeat"),
        ("agent --dir d --pool p --speed nan", "--speed"),
        ("agent --dir d --pool p --memory lots", "--memory"),
    ],
)
def test_bad_usage_exits_2_and_leaves_nothing(words, complaint):
    write_task({"one": {"outputs": ["x"], "run": "touch x"}})
    ended = artel(*words.split(), expect=2)
    assert complaint in ended.stderr
    assert ended.stdout == ""
    assert [path.name for path in Path().iterdir()] == ["task.yaml"]


def test_a_mistake_in_a_task_file_is_located():
    Path("task.yaml").write_text("subtasks:\n  one:\n    run: 'true'\n    ouputs: [x]\n")
    assert re.search(r"task\.yaml:4: .*ouputs", artel("check", "task.yaml", expect=2).stderr)


def test_check_measures_the_graph():
    task = write_task(DIAMOND, vars={"n": 2})
    shape = {"name": "trial", "subtasks": 4, "edges": 4, "work": 9, "critical_path": 7, "grows": False}
    assert artel_json("check", task) == shape
    assert artel_json("check", "--set", "n=5", task)["subtasks"] == 7
    assert re.search(r"critical path +7\.0s", artel("check", task).stdout)


def test_check_draws_each_edge_once_and_quotes_names():
    dot = artel("check", write_task(DIAMOND, vars={"n": 2}, name='a "b" \\'), "--dot").stdout
    assert dot.startswith(r'digraph "a \"b\" \\" {')
    assert dot.count(" -> ") == 4
    assert 'label="side[2]"' in dot


def test_init_makes_private_files_and_never_replaces_them():
    artel("init", "keys", "--board", "127.0.0.1:7400")
    made = {path.name: path.read_bytes() for path in Path("keys").iterdir()}
    assert made.keys() == {"board.pool", "agent.pool", "user.pool", "pool.key"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path("keys").iterdir()} == {0o600}
    artel("init", "keys", "--board", "127.0.0.1:7401", expect=2)
    assert {path.name: path.read_bytes() for path in Path("keys").iterdir()} == made


def test_init_records_several_boards():
    ended = artel("init", "keys", "--board", "127.0.0.1:7400", "127.0.0.1:7401", "--board", "[::1]:7402")
    assert len(re.findall(r"artel board .* --listen ", ended.stdout)) == 2
    assert "[::1]:7402" in Path("keys/agent.pool").read_text()


def test_a_board_that_is_down_exits_3(pool):
    pool.init()
    task = write_task({"one": {"run": "true"}})
    for words in (["list"], ["nodes"], ["wait", "last"], ["submit", task], ["run", task]):
        assert "cannot reach the board" in pool.artel(*words, expect=3).stderr


def test_a_board_that_is_silent_exits_3():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        artel("init", "keys", "--board", f"127.0.0.1:{deaf.getsockname()[1]}")
        assert "cannot reach the board" in artel("list", "--pool", "keys/user.pool", expect=3).stderr
