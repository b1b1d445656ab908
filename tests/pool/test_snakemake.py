"""Snakemake's executor, on agents that cannot see the client's folder. The first tests need no Snakemake."""

import contextlib
import os
import shlex
import signal
import subprocess
import sys
import textwrap
import venv
from importlib.util import find_spec
from pathlib import Path

import pytest
from artel import Executor
from harness import wait_until
from harness.processes import PATIENCE, ROOT, is_alive
from snakemake_executor_plugin_artel._arguments import words_of
from snakemake_executor_plugin_artel._bundle import GUESS_BYTES, affordable, companions_of, paths_in_code, write_bundle
from snakemake_executor_plugin_artel._dispatcher import Dispatcher, Plan

HAS_SNAKEMAKE = find_spec("snakemake_interface_scheduler_plugins") is not None
needs_snakemake = pytest.mark.skipif(not HAS_SNAKEMAKE, reason="this Python has no Snakemake 9")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text))


def read(path):
    return Path(path).read_text()


def start_blind(pool, name, *options, cores=1):
    hide = f'cd /; mount -t tmpfs x {shlex.quote(str(pool.folder.parent / "work"))} && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, "sh"]
    pool.start_agent(name, *options, cores=cores, wrapper=wrapper)
    pool.wait_for_agents(name)


@pytest.fixture
def blind(pool, monkeypatch):
    pool.start()
    start_blind(pool, "ann", cores=2)
    start_blind(pool, "bob", cores=2)
    monkeypatch.setenv("ARTEL_POOL", str(pool.folder / "keys" / "user.pool"))
    return pool


@pytest.fixture
def shell(blind, tmp_path):
    """Runs a shell command as a job, and gives its exit status."""
    script = tmp_path / "shell.py"
    script.write_text("import json, os, sys; os.execlp('sh', 'sh', '-ec', json.load(open(sys.argv[1]))['details'])")
    write({"lib/tool": "echo from the bundle"})
    Path("lib/tool").chmod(0o755)
    tool = os.path.abspath("lib/tool")
    write_bundle(tmp_path / "bundle.tar", {tool: tool}, map(os.path.abspath, ["raw/a", "raw/b"]))
    with Executor() as executor:
        dispatcher = Dispatcher(executor, tmp_path, tmp_path / "bundle.tar")

        def run(command, inputs=(), outputs=(), **keys):
            return dispatcher.finish(dispatcher.start(Plan("job", script, command, inputs, (), outputs, keys)))

        yield run


def forge(path, text):
    """Changes the client's copy so that no look at its size or time can tell."""
    before = os.stat(path)
    assert len(text) == before.st_size
    Path(path).write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_job_has_its_files_at_the_clients_relative_paths(shell, monkeypatch):
    write({"raw/a": "a", "project/it's $odd *": "b"})
    monkeypatch.chdir("project")
    command = f"test ! -e {os.getcwd()}; cat ../raw/a it* > ../out; ../lib/tool >> ../out"
    assert shell(command, ["../raw/a", "it's $odd *"], ["../out"]) == 0
    assert read("../out") == "abfrom the bundle\n"


def test_other_jobs_raw_inputs_are_listed_but_cannot_be_read(shell):
    write({"raw/a": "a"})
    assert shell("ls raw > out; cat raw/a >> out; cat raw/b", ["raw/a"], ["out"]) == 1
    assert read("out") == "a\nb\na"


def test_what_a_job_made_comes_from_its_agent_until_the_client_changes_it(shell):
    shell("printf made > file; mkdir dir; printf made | tee dir/a > dir/b", [], ["file", "dir/"], tags=["ann"])
    for path in ("file", "dir/a"):
        forge(path, "fake")
    shell("cat file dir/a > out", ["file", "dir", "dir/a"], ["out"], tags=["bob"])
    assert read("out") == "mademade"
    shell("cat dir/* > out", ["dir/a"], ["out"], tags=["bob"])
    assert read("out") == "made"
    write({"file": "new", "dir/a": "newer"})
    shell("cat file dir/a > out", ["file", "dir/a"], ["out"])
    assert read("out") == "newnewer"


def test_a_failed_job_gives_its_log_and_runs_anew_each_time(shell, stage):
    for _ in range(2):
        assert shell(f"{stage.note}; echo why > log; exit 3", [], ["out", "dir/", "log"]) == 3
    assert (read("log"), len(stage.runs())) == ("why\n", 2)
    assert not Path("out").exists() and not Path("dir").exists()


def test_outputs_may_be_links_or_lie_in_each_other_and_get_their_times_in_order(shell):
    write({"in": "text", "dir/stale": ""})
    command = "mkdir dir; ln -s in link; ln -s ../in dir/far; ln -s $PWD/dir/log dir/near; echo log > dir/log"
    assert shell(command, ["in"], ["link", "dir/log", "dir/"]) == 0
    assert {path.name: read(path) for path in Path("dir").iterdir()} == {"far": "text", "near": "log\n", "log": "log\n"}
    assert read("link") == "text"
    assert os.stat("link").st_mtime_ns <= os.stat("dir/log").st_mtime_ns


def test_arguments_are_read_as_snakemake_quoted_them():
    values = ["a=it's $HOME", "b=\\t \"'`x`", "c=--directory"]
    line = f"--force --directory '/a b' --config {' '.join(map(repr, values))} --retries 0"
    assert words_of(line, without=["--directory"]) == ["--force", "--config", *values, "--retries", "0"]


def test_small_files_that_the_code_names_are_taken_for_sources():
    write({"a b.tsv": "", "bin/x.py": "", "large": "x" * (GUESS_BYTES + 1), "unnamed": ""})
    code = (
        "# don't take 'unnamed'\nread('a b.tsv', \"large\")\nshell: '''\n  python bin/x.py # {input} /etc/passwd\n'''"
    )
    assert sorted(map(os.path.relpath, affordable(paths_in_code(code)))) == ["a b.tsv", "bin/x.py"]


def test_companions_add_a_suffix_to_a_name():
    write(dict.fromkeys(["ref.fa", "ref.fa.fai", "ref.fa.1.bt2", "ref.fa-old", "ref.fasta", "ref.fa.d/x"], ""))
    assert companions_of("ref.fa") == ["ref.fa.1.bt2", "ref.fa.fai"]


@contextlib.contextmanager
def started(*words):
    command = [sys.executable, "-m", "snakemake", "--executor=artel", "--shared-fs-usage=none", "--jobs=4", *words]
    env = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as client:
        try:
            yield client
        finally:
            client.kill()


def ending_of(client, expect=0):
    said = client.communicate(timeout=2 * PATIENCE)[0]
    assert client.returncode == expect, said
    return said


def snakemake(*words, expect=0):
    with started(*words) as client:
        return ending_of(client, expect)


if HAS_SNAKEMAKE:
    from snakemake.common import tests as standard

    class TestSnakemakesOwnWorkflows(standard.TestWorkflowsLocalStorageBase):
        __test__ = True

        @pytest.fixture(autouse=True)
        def on_blind_agents(self, blind):
            """Asking for the fixture sets $ARTEL_POOL."""

        def run_workflow(self, test_name, tmp_path):
            super().run_workflow(test_name, tmp_path / "work")
            assert (tmp_path / "work" / test_name / "test3.out").exists()

        def get_executor(self):
            return "artel"

        def get_executor_settings(self):
            return None

        def get_assume_shared_fs(self):
            return False


@needs_snakemake
def test_a_workflow_finds_its_sources(blind, tmp_path):
    snakefile = """
        configfile: "config/config.yaml"
        import helper
        include: "rules/more.smk"
        module other:
            snakefile: "other/Snakefile"
        use rule wrapped from other
        NAMES = sorted(glob_wildcards("raw/{name}.txt").name)
        rule all:
            default_target: True
            input: expand("upper/{name}", name=NAMES), "wrapped", config["far"], workflow.source_path("note"),
                workflow.basedir + "/beside"
            output: "all"
            params: open(config["sheet"]).read(), helper.WORD, config["word"], open("un" + "named").read()
            shell: "cat {input:q} > {output}; echo {params:q} >> {output}"
        """
    write(
        {
            "workflow/Snakefile": snakefile,
            "workflow/helper.py": "WORD = 'helper'",
            "workflow/note": "note ",
            "workflow/beside": "beside ",
            "workflow/rules/more.smk": """
                rule upper:
                    input: "raw/{name}.txt"
                    output: temp("upper/{name}")
                    script: "../scripts/upper.py"
                """,
            "workflow/scripts/upper.py": """
                from shout import shout
                open(snakemake.output[0], "w").write(shout(open(snakemake.input[0] + ".index").read()))
                """,
            "workflow/scripts/shout.py": "shout = str.upper",
            "workflow/other/Snakefile": 'rule wrapped:\n  output: "wrapped"\n  wrapper: "file:wrappers/w"',
            "wrappers/w/wrapper.py": "open(snakemake.output[0], 'w').write('wrapped ')",
            "config/config.yaml": f"{{sheet: config/sheet, far: {tmp_path}/far}}",
            "config/sheet": "sheet",
            "unnamed": "further",
            "raw/a.txt": "",
            "raw/a.txt.index": "a ",
            "raw/it's $b.txt": "",
            "raw/it's $b.txt.index": "b ",
            tmp_path / "far": "far ",
        }
    )
    words = ["--artel-sources=unn*", "--config", "word=it's $HOME"]
    snakemake(*words)
    assert read("all") == "A B wrapped far note beside sheet helper it's $HOME further\n"
    assert not Path("upper/a").exists()
    assert "Nothing to be done" in snakemake(*words)


@needs_snakemake
def test_checkpoints_groups_pipes_and_marked_outputs(blind):
    snakefile = """
        def parts(wildcards):
            folder = checkpoints.split.get().output[0]
            return expand("twice/{n}", n=sorted(glob_wildcards(folder + "/{n,[0-9]}").n))
        rule all:
            input: parts
            output: protected("all")
            benchmark: "times.tsv"
            run: shell("cat {input} > {output}")
        checkpoint split:
            output: directory("parts")
            shell: "mkdir parts; echo 1 > parts/1; echo 2 > parts/2"
        rule pour:
            input: "parts/{n}"
            output: pipe("pipe/{n}")
            group: "g"
            shell: "cat {input} {input} > {output}"
        rule catch:
            input: "pipe/{n}"
            output: temp("caught/{n}"), "kept/{n}"
            group: "g"
            shell: "tee {output[0]} < {input} > {output[1]}"
        rule twice:
            input: "caught/{n}", "kept/{n}"
            output: "twice/{n}"
            group: "g"
            shell: "cp {input[0]} {output}"
        """
    write({"Snakefile": snakefile})
    snakemake()
    assert (read("all"), read("kept/2")) == ("1\n1\n2\n2\n", "2\n2\n")
    assert "max_rss" in read("times.tsv") and not os.stat("all").st_mode & 0o222
    assert not Path("caught/1").exists()
    assert "Nothing to be done" in snakemake()
    if os.geteuid() != 0:  # To Snakemake, root may write any file.
        assert "rite-protected" in snakemake("--force", expect=1)


@needs_snakemake
def test_a_failed_job_shows_its_log_and_its_retry_gets_more(blind):
    snakefile = """
        rule fussy:
            output: "out", update("tally")
            log: "why.txt"
            threads: 2
            resources: mem_mb=lambda wildcards, attempt: 100 * attempt
            shell: "echo + >> tally; echo $ARTEL_CORES $ARTEL_MEMORY | tee out > {log}; test {resources.mem_mb} = 200"
        """
    write({"Snakefile": snakefile, "tally": "old\n"})
    assert f"2 {10**8 + 2**28}" in snakemake("--show-failed-logs", expect=1)
    assert (Path("out").exists(), read("tally")) == (False, "old\n")
    snakemake("--retries=1")
    assert (read("out"), read("tally")) == (f"2 {2 * 10**8 + 2**28}\n", "old\n+\n")


@needs_snakemake
def test_a_job_is_stopped_for_its_memory_and_only_if_it_named_some(blind):
    snakefile = """
        rule free:
            output: "free"
            shell: "echo ${{ARTEL_MEMORY:-none}} > {output}"
        rule greedy:
            output: "greedy"
            resources: mem="10MB"
            run:
                held = b"x" * 400_000_000
                __import__("signal").pause()
        """
    write({"Snakefile": snakefile})
    said = snakemake("free", "greedy", "--keep-going", expect=1)
    assert "failed on" in said and "memory" in said
    assert read("free") == "none\n"


@needs_snakemake
def test_resources_become_needs(blind):
    write({"Snakefile": 'rule a:\n  output: "a"\n  resources: gpu=3, runtime="2h", artel_tags="ann"\n  shell: "true"'})
    with started() as client:
        waiting = next(line for line in client.stdout if "is waiting" in line)
    assert "3 GPU" in waiting and "ann" in waiting


@needs_snakemake
def test_envvars_come_from_agents_and_are_in_no_task(blind, monkeypatch):
    monkeypatch.setenv("TOKEN", "of-the-agent")
    start_blind(blind, "cat", "--secret", "TOKEN")
    monkeypatch.setenv("TOKEN", "of-the-client")
    monkeypatch.setenv("PLAIN", "it's $plain")
    write({"Snakefile": 'envvars: "TOKEN", "PLAIN"\nrule a:\n  output: "a"\n  shell: "echo $TOKEN $PLAIN > a"'})
    snakemake("--artel-env=PLAIN")
    assert read("a") == "of-the-agent it's $plain\n"
    assert not blind.stored("board", b"of-the-client") and not blind.stored("cat", b"of-the-client")


@needs_snakemake
def test_a_local_pool_runs_a_workflow_that_changes_its_folder(monkeypatch):
    snakefile = """
        configfile: "config.yaml"
        envvars: "TOKEN"
        workdir: config["folder"]
        rule a:
            input: "in"
            output: "out"
            threads: 5000
            shell: "cat in > out; echo $TOKEN $EARLY >> out"
        """
    write({"Snakefile": snakefile, "config.yaml": f"folder: {os.getcwd()}/there", "there/in": "in "})
    monkeypatch.setenv("TOKEN", "my-token")
    snakemake("--precommand=cd /; export EARLY=early")
    assert read("there/out") == "in my-token early\n"


@needs_snakemake
@pytest.mark.parametrize(
    ("rule", "word", "message"),
    [
        ("output: 'a'", "--artel-pool=nowhere", "cannot open a task on the Artel pool"),
        ("output: 'a'", "--artel-sources=nothing", "--artel-sources names nothing"),
        ("output: 'a'", "--artel-env=UNSET", "--artel-env names UNSET"),
        ("output: 'a'", "--artel-python=no-python", "no-python: command not found"),
        ("output: os.path.abspath('a')", "-k", "use a relative path"),
        ("output: 'a'\n  resources: gpu='many'", "-k", "the resource gpu of a is 'many'"),
        ("input: ['i' + 'n'] * os.path.exists('si' + 'gn')\n  output: 'a'", "-k", "does not give the job its input in"),
    ],
)
def test_mistakes_are_explained(rule, word, message):
    write({"Snakefile": f"rule a:\n  {rule}\n  shell: 'touch a'", "in": "", "sign": ""})
    assert message in snakemake(word, expect=1)
    assert not Path("a").exists()


def write_gated_chain(stage):
    snakefile = f"""
        rule last:
            input: "first"
            output: "last"
            shell: '''{stage.gate()}; cat first first > last'''
        rule first:
            output: "first"
            shell: "seq 1000 > first"
        """
    write({"Snakefile": snakefile})


@needs_snakemake
def test_an_interrupt_stops_the_jobs(blind, stage):
    write_gated_chain(stage)
    with started() as client:
        (run,) = stage.wait_for("last")
        client.send_signal(signal.SIGINT)
        ending_of(client, expect=1)
    wait_until(lambda: not is_alive(run.pid), "the job has been stopped")
    stage.open()
    snakemake()
    assert read("last") == read("first") * 2


@needs_snakemake
def test_snakemake_ends_when_its_task_is_cancelled(blind, stage):
    write_gated_chain(stage)
    with started("--retries=3") as client:
        task = next(line for line in client.stdout if line.startswith("Artel task:")).split()[-1]
        stage.wait_for("last")
        blind.artel("cancel", task)
        assert "cancelled" in ending_of(client, expect=1)


@needs_snakemake
def test_a_node_that_has_no_snakemake_is_blamed(blind, stage, tmp_path):
    write({"Snakefile": 'rule a:\n  output: "a"\n  shell: "touch a"'})
    venv.create(tmp_path / "bare", symlinks=True)
    said = snakemake(f"--artel-python={tmp_path}/bare/bin/python", f"--precommand={stage.note}", expect=1)
    assert "has no Snakemake" in said
    assert {run.agent for run in stage.runs()} == {"ann", "bob"}


@needs_snakemake
def test_a_workflow_outlives_all_its_agents(blind, stage):
    write_gated_chain(stage)
    with started() as client:
        stage.wait_for("last")
        blind.kill("ann", "bob")
        start_blind(blind, "cat")
        stage.open()
        ending_of(client)
    assert read("last") == "".join(f"{n + 1}\n" for n in range(1000)) * 2
    assert stage.runs()[-1].agent == "cat"
