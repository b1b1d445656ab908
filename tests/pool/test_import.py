"""Traces and DAGMan files, checked, imported and run."""

import csv
import json
import re
from pathlib import Path

import pytest
from harness import artel, artel_json, contents

PUBLIC = Path(__file__).parents[3] / "shared" / "workflows"
needs_public = pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public traces are not in ../shared/workflows")
EXPECTED = (
    list(csv.DictReader((PUBLIC / "expected.tsv").read_text().splitlines(), delimiter="\t")) if PUBLIC.is_dir() else []
)

DAX = """<adag name="pair">
  <job id="a" runtime="30">
    <uses file="/etc/passwd" link="input" size="50000"/>
    <uses file="../x" link="output" size="900000"/><uses file="$(touch y)" link="output" size="900000"/>
  </job>
  <job id="b; touch z" runtime="20">
    <uses file="/etc/passwd" link="input" size="50000"/>
    <uses file="one" link="output" size="7000"/><uses file="two" link="output" size="7000"/>
  </job>
  <child ref="b; touch z"><parent ref="a"/></child>
</adag>"""


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def named_edges(file):
    dot = artel("check", file, "--dot").stdout
    names = dict(re.findall(r'^  (\d+) \[label="(.*)"\]', dot, re.MULTILINE))
    return sorted((names[a], names[b]) for a, b in re.findall(r"^  (\d+) -> (\d+)", dot, re.MULTILINE))


@needs_public
@pytest.mark.parametrize("row", EXPECTED, ids=[Path(row["file"]).stem for row in EXPECTED])
def test_a_public_trace_and_its_import_have_the_expected_figures(row):
    trace = artel_json("check", PUBLIC / row["file"])
    assert trace["edge_bytes"] == int(row["edge_bytes"])
    artel("import", PUBLIC / row["file"], "-o", "task.yaml")
    for shape in (trace, artel_json("check", "task.yaml")):
        assert (shape["subtasks"], shape["edges"]) == (int(row["tasks"]), int(row["edges"]))
        assert shape["work"] == pytest.approx(float(row["total_work"]), abs=1e-6)
        assert shape["critical_path"] == pytest.approx(float(row["critical_path"]), abs=1e-6)


@needs_public
def test_the_public_cycle_is_refused():
    (cyclic,) = (PUBLIC / "invalid").iterdir()
    for words in (["check"], ["import", "-o", "task.yaml"]):
        assert re.search(r"json:\d+: .* cycle: (\S+) ->.* \1;", artel(*words, cyclic, expect=2).stderr)
    assert contents(".") == {}


@needs_public
def test_a_public_trace_runs_with_its_own_edges():
    trace = PUBLIC / "dax" / "Sipht_60.xml"
    artel("import", trace, "-o", "task.yaml", "--time-scale", "0.0001", "--data-scale", "0.001")
    assert named_edges("task.yaml") == named_edges(trace)
    assert artel_json("run", "task.yaml", "--agents", 2, "--cores", 2)["subtasks"]["done"] == 58


def test_a_replay_sleeps_and_makes_distinct_files_every_time():
    write({"pair.xml": DAX})
    assert re.search(r"DAX 2.1\n.*2\n.*1, with 0 B\n", artel("check", "pair.xml").stdout)
    artel("import", "pair.xml", "-o", "task.yaml", "--time-scale", "0.01", "--data-scale", "0.1")
    assert artel_json("check", "task.yaml")["critical_path"] == 0.5
    assert [len(text) for text in contents("task.inputs").values()] == [5000]
    made = []
    for folder in ("first", "second"):
        assert artel_json("run", "task.yaml", "-o", folder)["elapsed"] >= 0.5
        assert sorted(map(len, contents(folder).values())) == [700, 700, 90000, 90000]
        made += contents(folder).values()
    assert len(set(made)) == 8


def test_a_task_in_json_is_still_a_task():
    write({"task.json": json.dumps({"name": "workflow", "subtasks": {"workflow": {"run": "true", "estimate": 2}}})})
    assert artel_json("check", "task.json")["work"] == 2


SHOW = '#!/bin/sh\nprintf "<%s>" "$@" "$GREETING"; cat\n'
DIAMOND = {
    "flow/diamond.dag": r"""
        JOB A show.sub
        JOB B upper.sub DIR left
        Job C count.sub
        JOB D {
            executable = /bin/cat
            arguments = upper.txt counts/0 counts/1 extra.txt
            transfer_input_files = left/upper.txt, counts, \
                ../elsewhere/
            output = logs/$(JOB).out
            error = logs/$(JOB).out
            transfer_output_files = ""
        }
        JOB E absent.sub NOOP
        VARS A who="'Ann O''Hara' \"\"q\"\" `id` $HOME * ''"
        PARENT A CHILD B C
        parent B C child D
        PARENT D CHILD E
        PRIORITY A 3
    """,
    "flow/show.sub": """
        executable = show
        arguments = "$(who)"
        environment = "GREETING='good day'"
        input = data/in.txt
        output = a.txt
        log = $ENV(HOME)/a.log
        queue
    """,
    "flow/show": SHOW,
    "flow/data/in.txt": "in\n",
    "flow/left/upper.sub": """
        executable = /bin/sh
        arguments = "-c 'mkdir out; tr a-z A-Z < a.txt > out/upper.txt'"
        transfer_input_files = ../a.txt
        transfer_output_files = out/upper.txt
        queue
    """,
    "flow/count.sub": """
        executable = /bin/sh
        arguments = "-c 'echo $(Process) > n'"
        transfer_output_files = n
        transfer_output_remaps = "n = counts/$(Process)"
        queue 2
    """,
    "elsewhere/extra.txt": "extra\n",
}


@pytest.mark.parametrize("task", ["flow/task.yaml", "task.yaml"])
def test_a_dag_runs_as_under_htcondor(task):
    write(DIAMOND)
    assert "change no result: PRIORITY, log" in artel("import", "flow/diamond.dag", "-o", task).stderr
    artel("run", task, "--agents", 2)
    shown = '<Ann O\'Hara><"q"><`id`><$HOME><*><><good day>in\n'
    assert contents() == {
        "a.txt": shown,
        "left/upper.txt": shown.upper(),
        "counts/0": "0\n",
        "counts/1": "1\n",
        "logs/D.out": shown.upper() + "0\n1\nextra\n",
    }


def shell_job(name, script, more=""):
    return f"JOB {name} {{\nexecutable = /bin/sh\narguments = \"-c '{script}'\"\n{more}\n}}\n"


def test_files_that_no_job_lists_reach_the_jobs_that_want_them():
    dag = shell_job("first", "mv moved a; echo old > b", "transfer_input_files = kept, moved")
    dag += shell_job("changes", "echo new >> b", "transfer_input_files = a, b")
    dag += shell_job("last", "mkdir d; cat a b > d/c", "transfer_input_files = a, b\ntransfer_output_files = d/")
    write({"x.dag": dag + "PARENT first CHILD changes\nPARENT changes CHILD last", "kept": "", "moved": "1\n"})
    assert "unlisted/" in artel("import", "x.dag", "-o", "task.yaml").stderr
    artel("run", "task.yaml")
    assert contents() == {
        "unlisted/1-first/a": "1\n",
        "unlisted/1-first/b": "old\n",
        "unlisted/2-changes/b": "old\nnew\n",
        "unlisted/3-last/c": "1\nold\nnew\n",
    }


def test_a_file_that_each_job_rewrites_goes_from_one_to_the_next():
    both = "transfer_input_files = state\ntransfer_output_files = state"
    dag = shell_job("A", "echo A >> state", both) + shell_job("B", "echo B >> state", both)
    write({"x.dag": dag + "PARENT A CHILD B", "state": "start\n"})
    artel("import", "x.dag", "-o", "task.yaml")
    artel("run", "task.yaml")
    assert contents() == {"state.A": "start\nA\n", "state": "start\nA\nB\n"}
    assert Path("state").read_text() == "start\n"


def test_a_failing_job_is_retried_and_says_why():
    tries = Path("tries").absolute()
    write({"x.dag": shell_job("A", f"echo >> {tries}; echo no luck >&2; exit 7", "error = a.err") + "RETRY A 2"})
    artel("import", "x.dag", "-o", "task.yaml")
    told = artel("run", "task.yaml", expect=1).stderr
    assert "no luck" in told and "status 7" in told
    assert tries.read_text() == "\n" * 3


def test_all_that_cannot_be_carried_over_is_named_at_once():
    write({"x.dag": "JOB A a.sub\nSCRIPT PRE A pre.sh\n", "a.sub": "executable = /bin/true\nrequirements = x\nqueue"})
    told = artel("import", "x.dag", "-o", "task.yaml", expect=2).stderr
    assert "x.dag:2: SCRIPT cannot be carried over" in told
    assert "a.sub:2: 'requirements' cannot be carried over" in told
    assert not Path("task.yaml").exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("import absent -o t.yaml", "absent: No such file"),
        ("import pair.xml", "--output"),
        ("import pair.xml -o pair.xml", "FILE itself"),
        ("import pair.xml -o .", "not a regular file"),
        ("import pair.xml -o absent/t.yaml", "cannot write absent/t.yaml"),
        ("import pair.xml -o t.yaml --time-scale -1", "--time-scale"),
        ("import pair.xml -o t.yaml --time-scale 1000000", "lower --time-scale"),
        ("import x.dag -o t.yaml --data-scale 2", "leave out"),
        ("import notes.txt -o t.yaml", "no WfFormat, DAX or DAGMan file"),
        ("check pair.xml --set n=1", "a trace has none"),
        ("check x.dag", "artel import x.dag"),
    ],
)
def test_bad_usage_says_what_to_do_and_writes_nothing(words, complaint):
    files = {"pair.xml": DAX, "x.dag": shell_job("A", "true"), "notes.txt": "subtasks:\n"}
    write(files)
    assert complaint in artel(*words.split(), expect=2).stderr
    assert contents(".") == files
