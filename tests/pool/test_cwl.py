"""artel-cwl, on small workflows and on the standard's conformance suite."""

import hashlib
import importlib.util
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from xml.etree import ElementTree

import pytest
import stand_in_docker
from harness import wait_until
from harness.processes import PATIENCE, is_alive

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("cwltool"), reason="cwltool is not installed")
needs_apptainer = pytest.mark.skipif(not shutil.which("apptainer"), reason="Apptainer is not on PATH")

RUNNER = [sys.executable, "-m", "artel_cwl"]


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2] / "python"), prepend=os.pathsep)


def blind_to(*folders):
    """A wrapper for an agent that finds these folders empty."""
    mounts = "".join(f"mount -t tmpfs x {shlex.quote(str(folder))} && " for folder in folders)
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", f'cd / && {mounts}exec "$@"', "sh"]


@pytest.fixture
def apart(pool, tmp_path):
    """Gives the options for a pool whose two agents see neither the client's files nor each other's."""
    pool.start()
    (tmp_path / "scratch").mkdir()
    for name in ("ann", "bob"):
        (pool.folder / name).mkdir()
    for name, other in (("ann", "bob"), ("bob", "ann")):
        pool.start_agent(name, wrapper=blind_to(Path.cwd(), tmp_path / "scratch", pool.folder / other))
    pool.wait_for_agents("ann", "bob")
    return ["--pool", pool.folder / "keys/user.pool", "--tmpdir-prefix", f"{tmp_path}/scratch/"]


def build_image(programs, *folders):
    """An image of this machine's programs, with those that a job's script needs."""
    root = Path("root")
    names = ["sh", "env", "mkdir", "ln", "cp", "chmod", "rm", "find", "stat", "readlink", "tail", *programs]
    for name in ("usr/bin", "usr/lib", "usr/lib64", "tmp"):
        (root / name).mkdir(parents=True)
    for name in ("bin", "lib", "lib64"):
        (root / name).symlink_to(f"usr/{name}")
    for folder in folders:
        shutil.copytree(folder, root / folder[1:], ignore=shutil.ignore_patterns("test", "config-*", "*.a"))
    for name in names:
        program = shutil.which(name, path="/usr/bin:/bin")
        shutil.copy(program, root / "usr/bin" / name)
        for library in re.findall(
            r"(/\S+) \(0x", subprocess.run(["ldd", program], capture_output=True).stdout.decode()
        ):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    (root / "image-name").write_text("stand-in")
    if "python3" in names:
        (root / "usr/bin/python").symlink_to("python3")
    subprocess.run(["apptainer", "--quiet", "build", "tools.sif", root], check=True)
    return Path("tools.sif").absolute()


def tool(script, inputs=None, outputs=None, arguments=(), **keys):
    """It runs a script, which gets `arguments` as $1 and so on. What it prints is the output `out`."""
    return {
        "class": "CommandLineTool",
        "baseCommand": ["sh", "-ec", script, "sh"],
        "arguments": list(arguments),
        "inputs": inputs or {},
        "outputs": {"out": "stdout"} if outputs is None else outputs,
        "stdout": "out.txt",
    } | keys


def found(pattern, kind="File", **binding):
    return {"type": kind, "outputBinding": {"glob": pattern, **binding}}


def file(path, kind="File"):
    return {"class": kind, "path": path}


def step(process, scatter=None, **sources):
    return {"run": process, "in": sources, "out": list(process["outputs"])} | ({"scatter": scatter} if scatter else {})


def workflow(steps, result, kind="File", inputs=None):
    return {
        "class": "Workflow",
        "requirements": {"ScatterFeatureRequirement": {}},
        "inputs": inputs or {},
        "outputs": {"out": {"type": kind, "outputSource": result}},
        "steps": steps,
    }


def staged(*entries, **more):
    return {"InitialWorkDirRequirement": {"listing": list(entries)}} | more


def command_for(document, *options, job=None):
    Path("flow.cwl").write_text(json.dumps({"cwlVersion": "v1.2"} | document))
    Path("job.json").write_text(json.dumps(job or {}))
    return [*RUNNER, "--disable-color", "--outdir=results", *map(str, options), "flow.cwl", "job.json"]


def run(document, *options, job=None, expect=0, wrapper=()):
    command = [*wrapper, *command_for(document, *options, job=job)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert ended.returncode == expect, ended.stderr
    return ended


def printed(document, *options, **keys):
    return Path(json.loads(run(document, *options, **keys).stdout)["out"]["path"]).read_text()


def results():
    return {str(path.relative_to("results")): path.read_text() for path in Path("results").rglob("*") if path.is_file()}


def test_a_tool_runs_on_a_pool_of_its_own_and_prints_its_outputs():
    Path("in.txt").write_text("b\na\n")
    document = tool("sort; echo remark >&2", {"text": "File"}, stdin="$(inputs.text.path)")
    ended = run(document, "--agents=2", "--cores=1", job={"text": file("in.txt")})
    place = Path("results/out.txt").absolute()
    assert json.loads(ended.stdout)["out"] == {
        "class": "File",
        "location": place.as_uri(),
        "path": str(place),
        "basename": "out.txt",
        "size": 4,
        "checksum": "sha1$" + hashlib.sha1(b"a\nb\n").hexdigest(),
    }
    assert results() == {"out.txt": "a\nb\n"}
    assert "remark" in ended.stderr


def test_in_a_scatter_and_gather_no_intermediate_file_reaches_the_client(apart, stage):
    Path("seed").write_text("seed ")
    # Each waits for a file that only the other agent's job makes, so both agents take part.
    meet = f"touch {stage.path('at-')}$ARTEL_AGENT; until [ -e {stage.path('at-ann')} -a -e {stage.path('at-bob')} ]"
    script = f'[ ! -e {Path.cwd()}/seed ]; {meet}; do sleep 0.05; done; cat "$1"; head -c 3000000 /dev/urandom'
    make = tool(script, {"seed": "File", "n": "int"}, arguments=["$(inputs.seed.path)"])
    parts = {"parts": {"type": "File[]", "inputBinding": {"position": 1}}}
    gather = tool('echo "$1"; shift; cat "$@" > all; head -c 5 all; wc -c < all', parts)
    gather["arguments"] = ["$(inputs.parts[0].size)"]
    steps = {"make": step(make, "n", seed="seed", n="ns"), "gather": step(gather, parts="make/out")}
    document = workflow(steps, "gather/out", inputs={"seed": "File", "ns": "int[]"})
    # The client cannot write a file as large as one part.
    limit = ["prlimit", "--fsize=1000000"]
    job = {"seed": file("seed"), "ns": [1, 2, 3, 4]}
    assert printed(document, *apart, job=job, wrapper=limit) == "3000005\nseed 12000020\n"
    run(workflow(steps, "make/out", "File[]", document["inputs"]), *apart, job=job, wrapper=limit, expect=1)


def test_directories_secondary_files_and_literals_are_shipped(apart):
    Path("data/empty").mkdir(parents=True)
    for name in ("data/a $x", "reads.bam", "reads.bam.bai", "run me"):
        Path(name).write_text(f"echo '{name}'\n")
    Path("run me").chmod(0o755)
    inputs = {"d": "Directory", "b": {"type": "File", "secondaryFiles": [".bai"]}, "p": "File", "t": "File"}
    arguments = [f"$(inputs.{name}.path)" for name in inputs]
    document = tool('ls "$1"; cat "$2.bai"; "$3"; cat "$4"', inputs, arguments=arguments)
    job = {"d": file("data", "Directory"), "b": file("reads.bam"), "p": file("run me")}
    job["t"] = {"class": "File", "basename": "t", "contents": "literal"}
    said = printed(document, *apart, "--relax-path-checks", job=job)
    assert said == "a $x\nempty\necho 'reads.bam.bai'\nrun me\nliteral"


@pytest.mark.parametrize("text", ["$(touch x) `id` $HOME $root 'a' \"b\" \\ * é\n;", "", "long " * 25_000], ids=len)
def test_text_stays_text(text):
    requirements = staged({"entryname": "note", "entry": "$(runtime.outdir):$(inputs.text)"})
    requirements["EnvVarRequirement"] = {"envDef": {"TEXT": "$(inputs.text)"}}
    script = 'printf "%s|%s|" "$2" "$TEXT"; sed "s,^$PWD:,," note'
    argument = {"text": {"type": "string", "inputBinding": {"position": 1}}}
    document = tool(script, argument, arguments=["first"], requirements=requirements)
    assert printed(document, job={"text": text}) == f"{text}|{text}|{text}"


def test_a_shell_command_works_on_an_agent_whose_folder_has_a_blank(pool):
    pool.start()
    pool.start_daemon("agent", "two words", ["--name", "ann"], ())
    document = tool("", baseCommand=[], requirements={"ShellCommandRequirement": {}})
    document["arguments"] = [{"valueFrom": "echo fine > $(runtime.tmpdir)/x; cat $TMPDIR/x", "shellQuote": False}]
    assert printed(document, "--pool", pool.folder / "keys/user.pool") == "fine\n"


def test_a_directory_keeps_what_was_staged_in_it_from_job_to_job(apart):
    Path("given").write_text("given")
    script = "echo made > d/made; ln -s given d/link; ln -s /etc/passwd d/outside; ln -s . d/loop; touch 'd/a\nb'"
    requirements = staged({"entryname": "d/given", "entry": "$(inputs.f)"})
    first = tool(script, {"f": "File"}, {"out": found("d", "Directory")}, requirements=requirements)
    requirements = staged({"entry": "$(inputs.d)", "writable": True})
    second = tool("echo ' too' >> d/given", {"d": "Directory"}, first["outputs"], requirements=requirements)
    steps = {"first": step(first, f="f"), "second": step(second, d="first/out")}
    for last, given in (("first", "given"), ("second", "given too\n")):
        ended = run(workflow(steps, f"{last}/out", "Directory", {"f": "File"}), *apart, job={"f": file("given")})
        assert results() == {"d/given": given, "d/link": "given", "d/made": "made\n", "d/a\nb": ""}
        assert not [path for path in Path("results").rglob("*") if path.is_symlink()]
        assert last == "second" or "dropped the link ./d/outside" in ended.stderr
        shutil.rmtree("results")
    assert Path("given").read_text() == "given"


def test_equal_literals_stay_two_results():
    requirements = staged({"entryname": "a.note", "entry": "same"}, {"entryname": "b.note", "entry": "same"})
    run(tool("true", outputs={"notes": found("*.note", "File[]")}, requirements=requirements))
    assert results() == {"a.note": "same", "b.note": "same"}


def test_an_update_in_place_is_seen_through_the_old_name(apart):
    requirements = staged({"entry": "$(inputs.f)", "writable": True}, InplaceUpdateRequirement={"inplaceUpdate": True})
    update = tool("echo two >> out.txt", {"f": "File"}, {"new": found("out.txt")}, requirements=requirements)
    del update["stdout"]
    steps = {"make": step(tool("echo one")), "update": step(update, f="make/out")}
    assert printed(workflow(steps, "make/out"), *apart) == "one\ntwo\n"


def test_paths_in_cwl_output_json_name_outputs_and_inputs(apart):
    Path("given").write_text("given")
    shape = '{"a": {"class": "File", "path": "%s"}, "b": {"class": "File", "path": "%s"}}'
    script = f'echo made > made; printf \'{shape}\' "$PWD/made" "$1" > cwl.output.json'
    run(tool(script, {"f": "File"}, {"a": "File", "b": "File"}, ["$(inputs.f.path)"]), *apart, job={"f": file("given")})
    assert results() == {"made": "made\n", "given": "given"}
    assert Path("given").exists()


def test_a_second_run_reuses_jobs_unless_something_forbids_it(apart, stage):
    Path("in").write_text("one")
    document = tool(f'{stage.note}; cat "$1"', {"f": "File"}, arguments=["$(inputs.f.path)"])
    never = document | {"requirements": {"WorkReuse": {"enableReuse": False}}}
    for process, options, text, runs in [
        (document, [], "one", 1),
        (document, [], "one", 1),
        (document, [], "two", 2),
        (document, ["--force"], "two", 3),
        (never, [], "two", 4),
    ]:
        Path("in").write_text(text)
        assert printed(process, *apart, *options, job={"f": file("in")}) == text
        assert len(stage.runs()) == runs


def test_the_tool_says_which_exit_status_is_a_success():
    status = {"status": {"type": "int", "outputBinding": {"outputEval": "$(runtime.exitCode)"}}}
    assert json.loads(run(tool("exit 127", outputs=status, successCodes=[127])).stdout) == {"status": 127}
    assert "permanentFail" in run(tool("true", permanentFailCodes=[0]), expect=1).stderr
    assert "temporaryFail" in run(tool("exit 9", temporaryFailCodes=[9]), expect=1).stderr
    assert "the cause" in run(tool("echo the cause >&2; exit 3", stderr="errors"), "--quiet", expect=1).stderr
    assert "Did not find output" in run(tool("true", outputs={"f": found("absent")}), expect=1).stderr


def test_a_failure_stops_the_other_jobs(stage):
    wait = f"until [ -s {stage.path('ledger')} ]; do sleep 0.05; done"
    steps = {"long": step(tool(f"{stage.note}; exec sleep 600")), "bad": step(tool(f"{wait}; exit 1"))}
    run(workflow(steps, "long/out"), "--cores=2", expect=1)
    wait_until(lambda: not is_alive(int(stage.runs()[0][2])), "the long job is gone")


def test_on_error_continue_runs_all_that_does_not_need_the_failed_job(stage):
    steps = {"bad": step(tool("exit 1")), "a": step(tool("echo a"))}
    for name, before in ("ba", "cb"):
        steps[name] = step(tool(f'cat "$1"; echo {name}', {"f": "File"}, None, ["$(inputs.f.path)"]), f=f"{before}/out")
    assert printed(workflow(steps, "c/out"), "--on-error=continue", expect=1) == "a\nb\nc\n"


def test_resources_and_time_limits_go_to_artel():
    show = 'echo "$ARTEL_CORES ${ARTEL_MEMORY:-any}"'
    needs = {"ResourceRequirement": {"coresMin": 2.5, "ramMin": 100}}
    assert printed(tool(show, requirements=needs), "--cores=3") == f"3 {100 << 20}\n"
    assert printed(tool(show, hints=needs), "--cores=2") == "2 any\n"
    assert printed(tool(show)) == "1 any\n"
    limited = tool("sleep 600", requirements={"ToolTimeLimit": {"timelimit": 1}})
    assert "timed out" in run(limited, expect=1).stderr


@needs_apptainer
def test_a_job_runs_in_its_image(apart):
    image = build_image(["cat"])
    Path("in").write_text(" input")
    docker = {"DockerRequirement": {"dockerPull": "example/tools:1"}}
    document = tool('cat /image-name "$1"', {"f": "File"}, arguments=["$(inputs.f.path)"], requirements=docker)
    assert printed(document, *apart, f"--image=example/tools:1={image}", job={"f": file("in")}) == "stand-in input"


def test_a_named_image_goes_to_the_agents_engine(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(stand_in_docker, "SOCKET", tmp_path / "docker.sock")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/docker").symlink_to(stand_in_docker.__file__)
    pool.start()
    pool.start_agent("ann", wrapper=["env", f"PATH={tmp_path}/bin:/usr/bin:/bin"])
    document = tool('echo "${IMAGE:-none}"', hints={"DockerRequirement": {"dockerPull": "debian:12"}})
    options = ["--pool", pool.folder / "keys/user.pool"]
    with stand_in_docker.serve() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            assert printed(document, *options) == "debian:12\n"
            assert printed(tool('echo "$IMAGE"'), *options, "--default-container=debian:12") == "debian:12\n"
            assert printed(document, *options, "--no-container") == "none\n"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("docker", "option", "cause"),
    [
        ({"dockerPull": "a"}, "--no-container", "requires a container"),
        ({"dockerPull": "a", "dockerOutputDirectory": "/out"}, "--quiet", "dockerOutputDirectory"),
        ({"dockerFile": "FROM a", "dockerImageId": "b"}, "--quiet", "cannot be built"),
        ({"dockerPull": "a"}, "--cachedir=cache", "--cachedir"),
    ],
)
def test_what_is_not_supported_exits_with_33_even_within_a_workflow(docker, option, cause):
    document = workflow({"only": step(tool("true", requirements={"DockerRequirement": docker}))}, "only/out")
    assert cause in run(document, option, expect=33).stderr


@pytest.mark.parametrize(
    ("options", "path", "status", "cause"),
    [
        (["--agents=0"], "job.json", 2, "not a whole number from 1"),
        (["--pool=p", "--cores=2"], "job.json", 2, "drop them"),
        (["--image=a=absent.sif"], "job.json", 2, "absent.sif is not a file"),
        (["--pool=absent.pool"], "job.json", 1, "absent.pool"),
        ([], "absent.txt", 1, "absent.txt"),
    ],
)
def test_bad_input_is_named(options, path, status, cause):
    said = run(tool("true", {"f": "File"}), *options, job={"f": file(path)}, expect=status).stderr
    assert cause in said
    assert "Traceback" not in said


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_cancels_the_task(pool, apart, stage, tmp_path, number):
    with subprocess.Popen(command_for(tool(f"{stage.note}; exec sleep 600"), *apart)) as client:
        try:
            (started,) = wait_until(stage.runs, "the job runs")
            client.send_signal(number)
            assert client.wait(PATIENCE) == 130
        finally:
            client.kill()
    wait_until(lambda: not is_alive(int(started[2])), "the job is gone")
    assert [task["state"] for task in pool.json("list")] == ["cancelled"]
    assert not list((tmp_path / "scratch").glob("artel-cwl-*"))


OUTSIDE_SITES = ["networkaccess", "networkaccess_disabled"]
KNOWN_FAILURES = {"docker_entrypoint", "dockeroutputdir", "iwd-container-entryname1"}
SUITE_IMAGES = ["debian:stable-slim", "python:3-slim", "alpine:latest", "bash:4.4"]
SUITE_PROGRAMS = """awk basename bash cat cut date diff dirname echo egrep expr false grep head ls md5sum mv printf pwd
    python3 rev sed seq sha1sum sleep sort tar tee test touch tr true uniq wc xargs"""


@pytest.mark.skipif(
    not os.environ.get("CWL_SUITE") or not importlib.util.find_spec("cwltest"),
    reason="the conformance suite needs cwltest, and a checkout of cwl-v1.2 in $CWL_SUITE",
)
@needs_apptainer
def test_the_conformance_suite_passes_but_for_the_known_failures(pool, tmp_path):
    suite = Path(os.environ["CWL_SUITE"])
    ask = ["/usr/bin/python3", "-c", "import os; print(os.path.dirname(os.__file__), end='')"]
    image = build_image(SUITE_PROGRAMS.split(), subprocess.check_output(ask, text=True))
    Path("bin").mkdir()
    Path("bin/runner").write_text(f'#!/bin/sh\nexec {shlex.join(RUNNER)} "$@"\n')
    Path("bin/runner").chmod(0o755)
    # The suite's tools call `python`, which many systems lack.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").symlink_to("/usr/bin/python3")
    pool.start()
    wrapper = [*blind_to(suite, Path.cwd()), "env", f"PATH={tmp_path}/bin:{os.environ['PATH']}"]
    # In its namespace an agent seems to be root, so tar would try to give files away.
    wrapper.append("TAR_OPTIONS=--no-same-owner")
    for name in ("ann", "bob"):
        pool.start_agent(name, "--pass-env", "TAR_OPTIONS", cores=4, wrapper=wrapper)
    pool.wait_for_agents("ann", "bob")
    options = [f"--pool={pool.folder}/keys/user.pool", "--force", "--relax-path-checks"]
    options += [f"--image=docker.io/{name}={image}" for name in SUITE_IMAGES]
    report, runner = Path("report.xml").absolute(), Path("bin/runner").absolute()
    cwltest = [sys.executable, "-m", "cwltest", "--test", "conformance_tests.yaml"]
    words = ["--tool", runner, "-j2", "--timeout=120", f"--junit-xml={report}", "-S", ",".join(OUTSIDE_SITES)]
    environment = os.environ | {"TMPDIR": str(Path.cwd())}
    subprocess.run([*cwltest, *words, "--", *options], cwd=suite, env=environment, check=False)
    # The report has the wrong names from the first test that is left out, so go by the order.
    listed = re.findall(r"^\[\d+\] (\S+):", subprocess.check_output([*cwltest, "-l"], cwd=suite, text=True), re.M)
    names = [name for name in listed if name not in OUTSIDE_SITES]
    cases = dict(zip(names, ElementTree.parse(report).iter("testcase"), strict=True))
    faults = ("failure", "error", "skipped")
    assert {name for name, case in cases.items() if any(each.tag in faults for each in case)} == KNOWN_FAILURES
