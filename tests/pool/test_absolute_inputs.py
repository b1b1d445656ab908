"""Inputs that are used where they lie, on a file system that some nodes have and others lack."""

import shlex
from pathlib import Path

import pytest
from harness import artel, contents, wait_until, write_task


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("a.txt", "b.txt"):
        (tmp_path / "data" / name).write_text(name)
    return tmp_path / "data"


def with_own(folder, *names):
    """A wrapper for an agent whose folder of that name has only these files, each with its own name in it."""
    place = shlex.quote(str(folder))
    files = "".join(f"printf {name} > {place}/{name}; " for name in names)
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", f'mount -t tmpfs x {place}; {files}exec "$@"', "sh"]


def copy_each(data, stage):
    rule = {"foreach": f"{data}/$name.txt", "inputs": f"{data}/$name.txt", "outputs": "$name"}
    return {"copy": rule | {"run": f"{stage.note}; cat {data}/$name.txt > $name"}}


def test_each_subtask_runs_where_its_input_is(pool, stage, data):
    pool.start()
    for agent, names in {"ann": ["a.txt"], "bob": ["b.txt"], "cat": []}.items():
        pool.start_agent(agent, wrapper=with_own(data, *names))
    pool.wait_for_agents("ann", "bob", "cat")
    task = pool.submit(copy_each(data, stage))
    assert pool.finish(task) == {"a": "a.txt", "b": "b.txt"}
    assert sorted(run[:2] for run in stage.runs()) == [("copy[a]", "ann"), ("copy[b]", "bob")]
    assert pool.finish(pool.submit(copy_each(data, stage))) == {"a": "a.txt", "b": "b.txt"}
    assert len(stage.runs()) == 2


def test_a_subtask_says_who_lacks_its_input_until_a_node_comes_that_has_it(pool, stage, data):
    pool.start()
    for agent in ("ann", "bob"):
        pool.start_agent(agent, wrapper=with_own(data, "a.txt"))
    task = pool.submit(copy_each(data, stage))
    reason = f"{data}/b.txt is missing or unreadable on ann, bob"
    wait_until(lambda: reason in pool.artel("explain", task).stdout, "explain names both")
    assert reason in pool.artel("status", task).stdout
    pool.start_agent("cat")
    assert pool.finish(task) == {"a": "a.txt", "b": "b.txt"}


def test_a_subtask_runs_again_when_a_file_or_a_folder_has_changed_that_its_command_does_not_name(stage, data):
    Path("script").write_text(f"cat {data}/*.txt")
    rule = {"outputs": "$ARTEL_SUBTASK", "run": f"{stage.note}; sh script > $ARTEL_SUBTASK"}
    paths = {"file": data / "a.txt", "folder": data}
    task = write_task({name: rule | {"inputs": ["script", str(path)], "outputs": name} for name, path in paths.items()})
    for change, runs in [(None, (1, 1)), (None, (1, 1)), ("c.txt", (1, 2)), ("a.txt", (2, 3))]:
        if change:
            (data / change).write_text("new")
        artel("run", task)
        assert (stage.counts()["file"], stage.counts()["folder"]) == runs
    assert contents()["folder"] == "newb.txtnew"
    assert not [path for path in Path(".artel").rglob("*") if path.is_file() and path.read_bytes() == b"b.txt"]


def test_a_local_run_does_not_wait_for_a_path_that_is_not_there(data):
    read = {"inputs": f"{data}/later", "outputs": "out", "run": f"cp {data}/later out"}
    assert "No such file" in artel("run", write_task({"read": read}), expect=2).stderr
    idle = write_task({"first": {"run": "true"}, "read": read | {"after": "first"}})
    assert f"its input {data}/later is not on this machine" in artel("run", idle, expect=1).stderr
    artel("run", write_task({"first": {"run": f"echo made > {data}/later"}, "read": read | {"after": "first"}}))
    assert contents() == {"out": "made\n"}


def test_explain_names_the_input_when_only_an_agent_that_does_not_fit_has_it(pool, data):
    pool.start("ann")
    pool.start_agent("cat", "--tag", "big", wrapper=with_own(data))
    pool.wait_for_agents("ann", "cat")
    task = pool.submit({"s": {"tags": ["big"], "inputs": f"{data}/a.txt", "run": "true"}, "t": {"run": "sleep 600"}})
    reason = f"both fits it and has its inputs; {data}/a.txt is missing or unreadable on cat"
    pool.wait_for_event(task, "started", subtask="t")
    wait_until(lambda: reason in pool.artel("explain", task).stdout, "explain says so")
