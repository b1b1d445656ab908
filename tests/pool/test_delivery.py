"""Results take nothing of the user's, and never pass for new ones or for inputs."""

import os
import signal
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, wait_until, write_task

COUNTS = {
    "count": {"foreach": "samples.csv", "outputs": "counts/$sample/n", "run": "echo $sample > counts/$sample/n"},
    "total": {"inputs": "counts/*/n", "outputs": "total", "run": "cat counts/*/n | xargs > total"},
}


def count(samples, subtasks=COUNTS, **keys):
    Path("samples.csv").write_text("\n".join(["sample", *samples]))
    return artel("run", write_task(subtasks, results=["counts/*/n", "total"], **keys), "-o", ".").stderr


def report(files):
    made = "; ".join(f"mkdir -p $(dirname report/{name}); echo new > report/{name}" for name in files)
    return write_task({"page": {"outputs": "report/", "run": made}})


@pytest.mark.parametrize("gathered", ["counts/*/n", "counts/*", "counts/"])
def test_a_glob_never_takes_an_old_result(gathered):
    subtasks = {**COUNTS, "total": {**COUNTS["total"], "inputs": gathered}}
    count("ABC", subtasks)
    for _ in range(2):
        said = count("AB", subtasks)
        assert Path("total").read_text() == "A B\n"
        assert "globs pass over" in said
        assert "1 old result, which this task did not make: counts/C/n" in said


def test_a_file_of_the_users_beside_an_old_result_does_not_bring_it_back():
    subtasks = {**COUNTS, "total": {**COUNTS["total"], "inputs": "counts/*"}}
    count("ABC", subtasks)
    Path("counts/C/.DS_Store").touch()
    assert "globs pass over" in count("AB", subtasks)
    assert Path("total").read_text() == "A B\n"


def test_a_file_of_the_users_that_has_a_results_name_is_set_aside():
    task = write_task(
        {"a": {"outputs": ["data", "same", "d/"], "run": "mkdir d; echo new | tee data same d/edited d/b"}}
    )
    Path("data").write_text("mine")
    Path("same").write_text("new\n")
    assert "replaced 1 file that you had written" in artel("run", task, "-o", ".").stderr
    Path("d/edited").write_text("edited")
    assert len(artel_json("get", "last", "-o", ".")["set_aside"]) == 1
    assert artel_json("get", "last", "-o", ".")["set_aside"] == []
    aside = {name: text for folder in Path().glob(".artel-replaced-*") for name, text in contents(folder).items()}
    assert aside == {"data": "mine", "d/edited": "edited"}
    assert contents("d") == {"edited": "new\n", "b": "new\n"}


def test_an_old_result_is_known_when_the_task_is_renamed_and_its_command_edited():
    count("ABC")
    count("AB", {**COUNTS, "count": {**COUNTS["count"], "run": "echo $sample! > counts/$sample/n"}}, name="other")
    assert Path("total").read_text() == "A! B!\n"


def test_a_glob_takes_what_the_user_wrote_or_edited_and_another_tasks_results():
    count("ABC")
    Path("counts/C/n").write_text("edited\n")
    Path("counts/D").mkdir()
    Path("counts/D/n").write_text("mine\n")
    assert "old result" not in count("AB")
    assert Path("total").read_text() == "A B edited mine\n"
    artel(
        "run", write_task({"next": {"inputs": "counts/*/n", "outputs": "out", "run": "cat counts/*/n | wc -l > out"}})
    )
    assert contents() == {"out": "4\n"}


def test_the_result_of_a_subtask_that_has_now_failed_is_named():
    subtasks = {"a": {"foreach": {"s": ["x", "y"]}, "outputs": "$s", "run": "test $s != $bad; echo > $s"}}
    artel("run", write_task(subtasks, vars={"bad": "none"}))
    assert "did not make: y" in artel("run", "task.yaml", "--set", "bad=y", expect=1).stderr
    assert artel_json("get", "last", expect=1)["old"] == ["y"]


def test_a_result_that_has_become_an_intermediate_is_named_only_if_it_differs():
    call = {"inputs": "in", "outputs": "calls", "run": "cp in calls"}
    Path("in").write_text("old")
    artel("run", write_task({"call": call}))
    longer = write_task({"call": call, "plot": {"inputs": "calls", "outputs": "plot", "run": "cp calls plot"}})
    assert "old result" not in artel("run", longer).stderr
    Path("in").write_text("new")
    assert "did not make: calls" in artel("run", longer).stderr


def test_a_directory_loses_its_old_files_and_keeps_the_users():
    Path("report/empty").mkdir(parents=True)
    Path("report/draft").write_text("mine")
    artel("run", report(["index", "edited", "old/one", "turns"]), "-o", ".")
    Path("report/edited").write_text("mine")
    said = artel("run", report(["index", "turns/folder"]), "-o", ".").stderr
    assert contents("report") == {"draft": "mine", "edited": "mine", "index": "new\n", "turns/folder": "new\n"}
    assert sorted(os.listdir("report")) == ["draft", "edited", "empty", "index", "turns"]
    assert "kept 3 files of yours" in said


def test_a_directory_with_nothing_of_the_users_is_replaced_in_one_step():
    artel("run", report(["one", "two"]))
    before = Path("results/report").stat().st_ino
    artel("run", report(["two"]))
    assert contents() == {"report/two": "new\n"}
    assert Path("results/report").stat().st_ino != before


@pytest.mark.parametrize("obstacle", ["report", "report/a", "report/a/b/c"])
def test_a_file_of_the_users_is_never_removed_to_make_way(obstacle):
    Path("results", obstacle).parent.mkdir(parents=True)
    Path("results", obstacle).write_text("mine")
    assert "move it away" in artel("run", report(["a/b"]), expect=2).stderr
    assert contents() == {obstacle: "mine"}


@pytest.mark.parametrize("folder", ["", "d/"])
def test_no_file_of_the_users_is_moved_while_a_result_is_blocked(folder):
    mine = {f"{folder}a": "mine", f"{folder}b/x": "mine"}
    Path("results", folder, "b").mkdir(parents=True)
    for name in mine:
        Path("results", name).write_text("mine")
    outputs = [folder, "free"] if folder else ["a", "b", "free"]
    task = write_task({"make": {"outputs": outputs, "run": f"mkdir -p d; touch {folder}a {folder}b free"}})
    assert "is a folder, where a file must go" in artel("run", task, expect=2).stderr
    assert contents() == {**mine, "free": ""}
    assert not list(Path("results").glob(".artel-replaced-*"))
    Path("results", folder, "b").rename("moved")
    assert "replaced 1 file that you had written" in artel("get", "last").stderr


def test_a_cancelled_task_has_no_results(pool, stage):
    pool.start("ann")
    task = pool.submit({"a": {"outputs": "out", "run": "touch out"}, "b": {"after": "a", "run": stage.gate()}})
    stage.wait_for("b")
    pool.artel("cancel", task)
    assert pool.artel("get", task, expect=1).stdout == "no results\n"


@pytest.mark.parametrize("damage", [b"", b"\xff" * 50, b"artel-delivered 1\nnonsense\0"])
def test_a_damaged_record_makes_every_file_the_users(damage):
    artel("run", report(["one"]))
    Path("results/.artel-delivered").write_bytes(damage)
    artel("run", report(["two"]))
    assert sorted(contents()) == ["report/one", "report/two"]


def test_a_newer_record_is_refused():
    artel("run", report(["one"]))
    Path("results/.artel-delivered").write_text("artel-delivered 2")
    assert "upgrade artel" in artel("get", "last", expect=2).stderr


@pytest.mark.parametrize("name", [".artel/", ".artel/keys/user.pool", ".artel-delivered"])
def test_no_result_takes_the_place_of_artels_own_files(name):
    task = write_task({"a": {"outputs": name, "run": "true"}})
    assert "rename it" in artel("run", task, "-o", ".", expect=2).stderr


def test_the_record_is_not_shipped_with_its_folder():
    artel("run", report(["one"]))
    artel(
        "run", write_task({"a": {"inputs": "results/", "outputs": "out", "run": "ls -A results > out"}}), "-o", "next"
    )
    assert contents("next") == {"out": "report\n"}


def test_the_drafts_of_a_killed_get_go_with_the_next(pool):
    pool.start("ann", proxied=True)
    task = pool.submit({"a": {"outputs": "large", "run": "head -c 300M /dev/zero > large"}})
    pool.artel("wait", task)
    getting = pool.background("get", task)
    wait_until(lambda: list(Path("results").glob(".artel-*/lock")), "it has begun")
    getting.signal(signal.SIGSTOP)
    other = pool.submit({"b": {"outputs": "small", "run": "touch small"}})
    pool.artel("wait", other)
    pool.artel("get", other)
    assert len(list(Path("results").glob(".artel-*/lock"))) == 1
    getting.kill()
    pool.artel("get", other)
    assert sorted(os.listdir("results")) == [".artel-delivered", "small"]


def test_no_input_or_result_looks_older_than_another():
    subtasks = {
        "data": {"outputs": ["z.bam", "y/"], "run": "head -c 20M /dev/zero > z.bam; mkdir y; cp z.bam y/z; touch y/a"},
        "index": {"inputs": "z.bam", "outputs": "a.bai", "run": "touch a.bai"},
        "use": {
            "inputs": ["a.bai", "z.bam", "y/"],
            "outputs": "out",
            "run": "touch out; stat -c %.9Y a.bai z.bam y/* | uniq | wc -l > n; [ ! z.bam -nt out ]; cat n > out",
        },
    }
    artel("run", write_task(subtasks, results=["a.bai", "z.bam", "y/", "out"]))
    assert Path("results/out").read_text() == "1\n"
    assert len({Path("results", name).stat().st_mtime_ns for name in ("a.bai", "z.bam", "y/a", "y/z")}) == 1


def test_a_hangup_leaves_a_task_running_on_a_shared_pool(pool, stage):
    pool.start("ann")
    task_file = write_task({"a": {"outputs": "out", "run": f"{stage.gate()}; echo hi > out"}})
    running = pool.background("run", task_file, wrapper=["env", "--default-signal=HUP"])  # As if not under nohup.
    stage.wait_for("a")
    running.signal(signal.SIGHUP)
    assert running.wait() == 130
    [task] = pool.json("list")
    assert f"artel get {task['id']}" in running.stderr
    stage.open()
    assert pool.finish(task["id"]) == {"out": "hi\n"}


def test_an_interrupted_submit_leaves_no_task_that_it_has_not_named(pool):
    pool.start()
    task = write_task({"a": {"run": "true"}})
    said = ""
    for known in range(10):
        submitting = pool.background("submit", task)
        database = pool.folder / "board" / "board.db-wal"
        before = database.stat().st_mtime_ns
        while submitting.is_running() and database.stat().st_mtime_ns == before:
            pass  # The moment between the board's write and its answer is too short to poll for.
        submitting.signal(signal.SIGINT)
        submitting.wait()
        said += submitting.stdout + submitting.stderr
        tasks = pool.json("list")
        assert len(tasks) <= known + 1
        assert all(row["id"] in said for row in tasks)
