"""A reused result is what running the subtask now would give."""

import os
import random
from pathlib import Path

import pytest
from harness import answers, artel, artel_json, contents, write_task


def install(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"#!/bin/sh\necho {text}\n")
    Path(path).chmod(0o755)


@pytest.fixture
def outside(tmp_path, monkeypatch):
    """A folder that no task ships, whose bin/ is on PATH."""
    folder = tmp_path / "outside"
    install(folder / "bin/mytool", "old")
    monkeypatch.setenv("PATH", f"{folder}/early:{folder}/bin:{os.environ['PATH']}")
    return folder


def run(subtasks, *words, **keys):
    """Gives the file `out`, and how many subtasks were reused."""
    reused = artel_json("run", write_task(subtasks, **keys), *words)["subtasks"]["reused"]
    return contents()["out"].strip(), reused


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("mytool > out", "bin/mytool"),
        ("mytool > out", "early/mytool"),
        ("echo x | xargs -I{} sh -c 'mytool' > out", "bin/mytool"),
        ("$tool > out", "bin/mytool"),
        ("export PATH=@/more:$PATH; other > out", "more/other"),
        ("sh @/more/other > out", "more/other"),
        ('sh "@/with blank/x" > out', "with blank/x"),
        ("sh $place/other > out", "more/other"),
        ("d=@/more; sh ${d}/other > out", "more/other"),
        ("sh ~/outside/more/other > out", "more/other"),
        ("dd if=@/more/other | sh > out", "more/other"),
        ("sh @/more/o* > out", "more/other"),
        ('sh "${place:?}/other" > out', "more/other"),
        ('f=@/more/other.txt; sh "${f%.txt}" > out', "more/other"),
        ("sh @/more/{other,another} > out", "more/other"),
        ("sh @/mo*/[o]ther > out", "more/other"),
        ("for x in other; do sh @/more/$x; done > out", "more/other"),
        ("(cd @ && sh more/other) > out", "more/other"),
        ("cd @/more && sh *her > $OLDPWD/out", "more/other"),
        ("(cd @/with* && sh *) > out", "with blank/x"),
        ("sh -c 'cd @/bin; sh *' > out", "bin/mytool"),
        ("(cd @/more; sh {other,another}) > out", "more/other"),
        ('(cd @; sh "with blank/x") > out', "with blank/x"),
        ('(cd -P -- "$place" && sh other) > out', "more/other"),
        ("(cd @; (cd bin); cd more; sh other) > out", "more/other"),
        ("(pushd @/more > /dev/null; sh other) > out", "more/other"),
        ("tar --directory=@/more -cf - other | tar -xOf - | sh > out", "more/other"),
        ("env --chdir @/more sh other > out", "more/other"),
        ("""perl -e 'chdir("@/more"); exec "sh other"' > out""", "more/other"),
        ("get() { sh ${1#file://}; }; get file://@/more/other > out", "more/other"),
        ("get() { sh $(echo $1 | cut -c6- | cut -d? -f1); }; get 'file:@/more/other?mode=ro' > out", "more/other"),
        ("source @/more/activate; other > out", "more/other"),
        ("read_index() { sh $1.bwt; }; read_index @/more/index > out", "more/index.bwt"),
        ("if [ -e @/flag ]; then echo new; else echo old; fi > out", "flag"),
    ],
)
def test_a_changed_program_or_absolute_file_runs_again(outside, command, changed):
    for path in ("more/other", "more/index.bwt", "with blank/x"):
        install(outside / path, "old")
    (outside / "more/activate").write_text(f"PATH={outside}/more:$PATH")
    subtasks = {"a": {"outputs": "out", "run": command.replace("@", str(outside))}}
    keys = {"vars": {"tool": "mytool", "place": f"{outside}/more"}} if "$" in command else {}
    assert run(subtasks, **keys) == ("old", 0)
    assert run(subtasks, **keys) == ("old", 1)
    install(outside / changed, "new")
    assert run(subtasks, **keys) == ("new", 0)
    assert answers("not-reused", "a")["a"].startswith(("the program mytool changed", f"{outside}/"))
    assert run(subtasks, **keys) == ("new", 1)


@pytest.mark.parametrize(
    "stray",
    [
        "echo $(( (1 + (2)) * 3 )) $(($RANDOM*$RANDOM))",
        "echo 'select * from t'",
        "cat <<EOF\nselect a, * from t\nEOF",
        "true -c 'print(2 * 3)'",
        "case a in *) echo a;; esac",
    ],
)
def test_a_star_that_is_no_glob_does_not_tie_a_run_to_the_folder_it_enters(outside, stray):
    subtasks = {"a": {"outputs": "out", "run": f"echo done > out; cd {outside}\n{stray}\ndate >> log"}}
    assert run(subtasks) == ("done", 0)
    (outside / "unrelated").touch()
    assert run(subtasks) == ("done", 1)


def test_going_back_to_a_program_goes_back_to_its_run(outside):
    subtasks = {"a": {"outputs": "out", "run": "mytool > out"}}
    run(subtasks)
    install(outside / "bin/mytool", "new")
    run(subtasks)
    install(outside / "bin/mytool", "old")
    assert run(subtasks) == ("old", 1)


def test_a_large_file_is_known_by_its_times(outside):
    with (outside / "large").open("wb") as file:
        file.truncate(100 << 20)
    subtasks = {"a": {"outputs": "out", "run": f"head -c 1 {outside}/large | tr '\\0' 0 > out"}}
    assert [run(subtasks), run(subtasks)] == [("0", 0), ("0", 1)]
    before = (outside / "large").stat()
    with (outside / "large").open("r+b") as file:
        file.write(b"1")
    os.utime(outside / "large", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(subtasks) == ("1", 0)


@pytest.mark.parametrize("command", ["mytool", "sh ~/outside/bin/mytool"])
def test_a_file_that_is_replaced_during_a_run_is_not_credited_with_it(outside, stage, background, command):
    subtasks = {"a": {"outputs": "out", "run": f"{command} > out; {stage.gate()}"}}
    running = background("run", write_task(subtasks))
    stage.wait_for("a")
    install(outside / "bin/mytool", "new")
    stage.open()
    assert running.wait() == 0
    assert run(subtasks) == ("new", 0)


@pytest.mark.parametrize(("name", "words"), [("PYTHONPATH", []), ("FLAVOUR", ["--pass-env", "FLAVOUR"])])
def test_a_variable_from_the_agent_counts(monkeypatch, name, words):
    subtasks = {"a": {"outputs": "out", "run": f"printenv {name} > out"}}
    for value, reused in [("one", 0), ("one", 1), ("two", 0)]:
        monkeypatch.setenv(name, value)
        assert run(subtasks, *words) == (value, reused)


def test_the_newest_run_wins_also_after_cache_false():
    subtask = {"outputs": "out", "run": "date +%s%N > out"}
    first, _ = run({"a": subtask})
    second, _ = run({"a": {**subtask, "cache": False}})
    assert second != first
    assert run({"a": subtask}) == (second, 1)
    third, _ = run({"a": subtask}, "--force")
    assert run({"a": subtask}) == (third, 1)


def test_what_a_subtask_is_after_counts(outside):
    """The script hides the path, as a database server would."""
    Path("db.sh").write_text(f"case $1 in put) cat > {outside}/db;; *) cat {outside}/db;; esac")
    subtasks = {
        "load": {"inputs": ["db.sh", "data"], "run": "sh db.sh put < data"},
        "index": {"after": "load", "run": "true"},
        "query": {"after": "index", "inputs": "db.sh", "outputs": "out", "run": "sh db.sh get > out"},
    }
    for data, reused in [("old", 0), ("old", 1), ("new", 0)]:
        Path("data").write_text(data)
        assert run(subtasks) == (data, reused)
    assert "`after`" in answers("not-reused", "query")["query"]
    subtasks["load"]["cache"] = False
    assert [run(subtasks), run(subtasks)] == [("new", 0)] * 2


def test_a_file_that_an_earlier_subtask_changes_counts(outside):
    subtasks = {
        "load": {"inputs": "data", "outputs": "loaded", "cache": False, "run": f"cp data {outside}/db; touch loaded"},
        "query": {"inputs": "loaded", "outputs": "out", "run": f"cat {outside}/db > out"},
    }
    for data, reused in [("old", 0), ("old", 1), ("new", 0)]:
        Path("data").write_text(data)
        assert run(subtasks) == (data, reused)


@pytest.mark.parametrize("write", ["cp data $db", "sh load.sh"])
def test_a_file_that_another_subtask_reads_must_be_as_the_run_left_it(outside, write):
    Path("load.sh").write_text("cp data $db")
    subtasks = {
        "load": {"inputs": ["data", "load.sh"], "outputs": "loaded", "run": f"{write}; touch loaded"},
        "query": {"after": "load", "outputs": "out", "run": "cat $db > out"},
    }
    for data in ["one", "two", "one", "one"]:
        Path("data").write_text(data)
        assert run(subtasks, vars={"db": f"{outside}/db"})[0] == data


@pytest.mark.parametrize("write", ["echo $i >> $log", "echo $i > $log", "echo $i | tee -a $log", "sh note.sh"])
def test_a_log_that_the_runs_write_does_not_stop_reuse(outside, write):
    Path("note.sh").write_text("echo $i >> $log")
    step = {"foreach": {"i": "1..3"}, "inputs": "note.sh", "outputs": "$i", "run": f"{write}; touch $i"}
    subtasks = {"step": {**step, "env": {"log": f"{outside}/log"}}, "last": {"outputs": "out", "run": "touch out"}}
    assert [run(subtasks, "--cores", 1), run(subtasks)] == [("", 0), ("", 4)]


def test_tags_count(pool):
    pool.start("ann", "bob")
    for agent in ("ann", "bob"):
        task = pool.submit({"who": {"tags": agent, "outputs": "out", "run": "echo $ARTEL_AGENT > out"}})
        assert pool.finish(task) == {"out": f"{agent}\n"}


def test_a_pool_of_unlike_machines_reuses_and_notices_a_change_on_one(pool, outside):
    agents = ["ann", "bob", "cat"]
    pool.start()
    for agent in agents:
        install(outside / agent / "mytool", agent)
        pool.start_agent(agent, wrapper=["env", f"PATH={outside / agent}:{os.environ['PATH']}"])
    pool.wait_for_agents(*agents)
    subtasks = {"a": {"outputs": "out", "run": "mytool > out"}}
    made = pool.finish(pool.submit(subtasks))
    for _ in range(6):  # Any of them may found the community.
        pool.wait_until_idle()
        task = pool.submit(subtasks)
        assert (pool.finish(task), pool.events(task, "started")) == (made, [])
    install(outside / made["out"].strip() / "mytool", "upgraded")
    assert pool.finish(pool.submit(subtasks)) != made


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_after_any_edits_a_run_with_reuse_equals_one_with_force(outside, seed):
    choose = random.Random(seed).choice
    Path("data").mkdir()
    Path("in").mkdir()
    variables = {"word": "a"}

    def relink(value):
        Path("data/link").unlink(missing_ok=True)
        Path("data/link").symlink_to(choose([outside / f"target-{value}", f"../../outside/target-{value}"]))

    def change_the_samples(value):
        Path(f"in/{value}").unlink() if Path(f"in/{value}").exists() else Path(f"in/{value}").write_text(value)

    edits = [
        lambda value: Path("in/first").write_text(value),
        lambda value: Path("rows").write_text(value),
        lambda value: install(outside / "bin/mytool", value),
        lambda value: install(outside / choose(["early/shadowed", "bin/shadowed"]), value),
        lambda value: (outside / "reference").write_text(value),
        lambda value: [(outside / f"target-{name}").write_text(name + value) for name in "abc"],
        lambda value: variables.update(word=value),
        relink,
        change_the_samples,
    ]
    subtasks = {
        "each": {"foreach": "in/$s", "inputs": "in/$s", "outputs": "made/$s", "run": "(cat in/$s; mytool) > made/$s"},
        "linked": {"inputs": "data/", "outputs": "made/linked", "run": "cat data/link > made/linked"},
        "far": {"outputs": "made/far", "run": f"(cat {outside}/reference; shadowed) > made/far"},
        "load": {"inputs": "rows", "run": f"cp rows {outside}/db"},
        "query": {"after": "load", "outputs": "made/query", "run": f"cd made; cat $(echo {outside})/db > query"},
        "all": {"inputs": "made/*", "outputs": "out", "run": "(echo $word; grep '' made/*) > out"},
    }
    for edit in edits:
        edit("a")
    reused = 0
    for _ in range(12):
        choose(edits)(choose("abc"))
        answer, count = run(subtasks, "--agents", choose([1, 2]), env=variables, results=["out"])
        reused += count
        Path("afresh").mkdir(exist_ok=True)
        os.chdir("afresh")  # With a pool of its own, so that its runs serve no later round.
        artel("run", "../task.yaml", "--force")
        assert contents()["out"].strip() == answer
        os.chdir("..")
    assert reused >= 12
