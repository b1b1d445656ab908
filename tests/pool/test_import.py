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


def imported_and_run(files, expect=0):
    write(files)
    artel("import", "x.dag", "-o", "task.yaml")
    return artel("run", "task.yaml", "--cores", 2, expect=expect)


def test_a_job_has_htcondors_variables_and_its_own_reach_nothing_else():
    submit = 'executable = a=b\nenvironment = "PATH=/none MKL_NUM_THREADS=7"\nrequest_cpus = 2\noutput = o\nqueue'
    program = """#!/bin/sh
        [ "$_CONDOR_SCRATCH_DIR" = "$PWD" ] && [ -d "$TMP" ] && [ -d "$TMPDIR" ] || exit 1
        echo $PATH $OMP_NUM_THREADS $GOMAXPROCS $MKL_NUM_THREADS $_CONDOR_JOB_AD"""
    imported_and_run({"x.dag": "JOB A a.sub", "a.sub": submit, "a=b": program})
    assert contents() == {"o": "/none 2 2 7\n"}
    assert re.search("mention _CONDOR_JOB_AD.*: a=b", artel("import", "x.dag", "-o", "task.yaml").stderr)


def test_a_job_may_hold_what_its_slot_would_have():
    hold = "x=`head -c 20000000 /dev/zero | tr -c a a`; sleep 0.3; echo ${#x}"
    imported_and_run({"x.dag": shell_job("A", hold, "request_memory = 5MB\noutput = o")})
    assert contents() == {"o": "20000000\n"}


def test_public_and_common_inputs_are_inputs_and_a_remap_moves_stdout():
    more = 'public_input_files = p\ntransfer_common_input = c\noutput = o\ntransfer_output_remaps = "o = logs/o"'
    imported_and_run({"x.dag": shell_job("A", "cat p c", more), "p": "1", "c": "2"})
    assert contents() == {"logs/o": "12"}


def test_a_remapped_file_must_be_listed_and_then_comes_back_at_its_path():
    remaps = 'transfer_output_remaps = "made = out/new{}"'
    Path("x.dag").write_text(shell_job("A", "echo 1 > made", remaps.format("; dump = out/dump")))
    refusal = artel("import", "x.dag", "-o", "task.yaml", expect=2).stderr
    assert "moves 'dump', which transfer_output_files does not name" in refusal

    dag = shell_job("A", "echo 1 > made", remaps.format("") + "\ntransfer_output_files = made")
    imported_and_run({"x.dag": dag})
    assert contents() == {"out/new": "1\n"}


def test_splices_run_in_their_folders_with_the_rows_of_their_queues():
    dag = "SPLICE L ../part.dag DIR left\nSPLICE R ../part.dag DIR right\n"
    dag += shell_job("all", "cat a b c", "transfer_input_files = left/a, left/b, right/c\noutput = o")
    submit = "executable = /bin/echo\narguments = $(JOB) $(text)\noutput = $(name)\nqueue name, text from rows"
    files = {"part.dag": "JOB A ../a.sub", "a.sub": submit, "left/rows": "a, `id`;\nb $HOME *\n", "right/rows": "c,"}
    imported_and_run({"x.dag": dag + "PARENT L R CHILD all", **files})
    assert contents()["o"] == "L+A `id`;\nL+A $HOME *\nR+A\n"


def script(text):
    return f"#!/bin/sh\n{text}\n"


@pytest.mark.parametrize("task", ["flow/task.yaml", "task.yaml"])
def test_scripts_share_the_dags_folder_with_the_nodes_before_and_after(task):
    dag = shell_job("A", "echo A | tee loose", "output = logs/a") + "JOB B b.sub DIR b\nJOB C - NOOP\n"
    dag += shell_job("D", "cat table b.out report c", "transfer_input_files = table, b/b.out, report, c\noutput = d")
    dag += """SCRIPT PRE B ../pre $JOB `id` a$RETRY ';
        script post B post
        SCRIPT POST C /bin/cp report c
        PARENT A CHILD B
        PARENT B CHILD C
        PARENT C CHILD D"""
    files = {
        "x.dag": dag,
        "table": "disk\n",
        "pre": script('cat ../logs/a ../loose > given; echo "$@" >> given; echo pre >> ../table'),
        "b/b.sub": "executable = /bin/sh\narguments = \"-c 'cat given; echo spoilt > given'\"\n"
        'transfer_input_files = given\ntransfer_output_files = ""\noutput = b.out\nqueue',
        "b/post": script("echo post >> b.out; wc -l < given > ../report"),
    }
    write({f"flow/{name}": text for name, text in files.items()})
    artel("import", "flow/x.dag", "-o", task)
    artel("run", task, "--agents", 2)
    given = "A\nA\nB `id` a$RETRY ';\n"
    assert contents() == {
        "logs/a": "A\n",
        "unlisted/1-A/loose": "A\n",
        "b/b.out": given + "post\n",
        "unlisted/2-B/b/given": given,
        "unlisted/2-B/table": "disk\npre\n",
        "unlisted/2-B/report": "3\n",
        "unlisted/3-C/c": "3\n",
        "d": f"disk\npre\n{given}post\n3\n3\n",
    }
    assert Path("flow/table").read_text() == "disk\n"


@pytest.mark.parametrize(
    ("pre", "job", "post", "ran", "status"),
    [
        (0, 0, 0, "pre job post", 0),
        (3, 0, 0, "pre", 3),
        (0, 4, 0, "pre job post", 0),
        (0, 0, 5, "pre job post", 5),
        (0, 4, None, "pre job", 4),
    ],
)
def test_the_last_part_of_a_node_to_run_decides_and_a_retry_repeats_all(pre, job, post, ran, status):
    log = Path(".log").absolute()
    dag = shell_job("A", f"echo job >> {log}; exit {job}") + f"RETRY A 1\nSCRIPT PRE A part pre {pre}\n"
    dag += "" if post is None else f"SCRIPT POST ALL_NODES part post {post}"
    ended = imported_and_run({"x.dag": dag, "part": script(f"echo $1 >> {log}; exit $2")}, expect=min(status, 1))
    assert log.read_text().split() == ran.split() * (2 if status else 1)
    assert status == 0 or f"status {status}" in ended.stderr


@pytest.mark.parametrize(
    ("job", "more", "told"),
    [
        ("true", "", "0 True 1.0 1"),
        ("exit 137", "error = e", "137 False 1.0 1"),
        ("kill -9 $$", "", "-9 False 1.0 1"),
        ("exit $(code)", "queue code in 0 6 7", "6 False 1.2 3"),
    ],
)
def test_a_post_script_is_told_how_the_jobs_ended(job, more, told):
    dag = shell_job("A", job, more) + "RETRY A 2\n"
    dag += "SCRIPT POST A tell $RETURN $success $JOBID $JOB_COUNT $NODE $RETRY $MAX_RETRIES $PRE_SCRIPT_RETURN"
    imported_and_run({"x.dag": dag, "tell": script('echo "$@" > told')})
    assert contents()["unlisted/1-A/told"] == told + " A 0 2 -1\n"


def test_a_deferred_script_and_a_jobs_own_retries_repeat_only_that_part():
    log = Path(".log").absolute()
    twice = f"echo $0 >> {log}; test `grep -c $0 {log}` = 2"
    dag = shell_job("A", twice, "max_retries = 3") + "SCRIPT DEFER 1 0 PRE A ./pre\nSCRIPT POST A /bin/test $RETURN = 0"
    imported_and_run({"x.dag": dag, "pre": script(twice)})
    assert [Path(line).name for line in log.read_text().split()] == ["pre", "pre", "sh", "sh"]


def test_a_listed_output_stays_when_the_post_script_moves_it():
    Path("results").mkdir()
    imported_and_run({"x.dag": shell_job("A", "echo 1", "output = o") + "SCRIPT POST A /bin/mv o results/p"})
    assert contents() == {"o": "1\n", "unlisted/1-A/results/p": "1\n"}


@pytest.mark.parametrize("line", ["SCRIPT PRE B edit", "SCRIPT POST A edit"])
def test_a_script_that_changes_what_was_imported_fails_the_node(line):
    files = {"b.sub": "executable = /bin/true\nqueue from rows", "rows": "1\n", "edit": script("echo 2 >> rows")}
    ended = imported_and_run({"x.dag": f"JOB A - NOOP\nJOB B b.sub\nPARENT A CHILD B\n{line}", **files}, expect=1)
    assert "a script changed the submit file or its items" in ended.stderr


def test_scripts_are_refused_a_huge_folder_and_absolute_paths_into_it():
    write({"x.dag": f"JOB A - NOOP\nSCRIPT PRE A /bin/touch {Path('f').absolute()}"})
    assert "a relative path" in artel("import", "x.dag", "-o", "task.yaml", expect=2).stderr
    with Path("huge").open("wb") as huge:
        huge.truncate(2**30 + 1)
    assert "or 1024 MiB" in artel("import", "x.dag", "-o", "task.yaml", expect=2).stderr


RETRIED = 'environment = "N=n$(RETRY)"\noutput = try.$(RETRY)\n'


def test_the_first_try_is_retry_0():
    imported_and_run({"x.dag": shell_job("A", "echo $(RETRY) $N", RETRIED) + "RETRY A 2"})
    assert contents() == {"unlisted/1-A/try.0": "0 n0\n"}


@pytest.mark.parametrize("more", ["", "max_retries = 1"])
@pytest.mark.parametrize("post", ["", "SCRIPT POST A /bin/test $RETRY = 2"])
def test_retry_counts_the_tries_of_the_node(more, post):
    dag = shell_job("A", "echo $(RETRY) $N; test $N = n2", RETRIED + more) + f"RETRY A 3\n{post}"
    imported_and_run({"x.dag": dag})
    assert contents() == {"unlisted/1-A/try.2": "2 n2\n"}


def test_all_that_cannot_be_carried_over_is_named_at_once():
    write({"x.dag": "JOB A a.sub\nPRE_SKIP A 1\n", "a.sub": "executable = /bin/true\nrequirements = x\nqueue"})
    told = artel("import", "x.dag", "-o", "task.yaml", expect=2).stderr
    assert "x.dag:2: PRE_SKIP cannot be carried over" in told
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
