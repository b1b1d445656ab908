"""Commands in conda environments and containers. The packages and the images are made here."""

import hashlib
import io
import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest
from harness import answers, artel, artel_json, contents, is_alive, wait_until, write_task

needs_conda = pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not on PATH")
needs_apptainer = pytest.mark.skipif(not shutil.which("apptainer"), reason="Apptainer is not on PATH")
NO_ENGINES = ["env", "PATH=/nowhere"]


def write_channel():
    """It has two versions of the program `greet`, whose package also sets a variable."""
    folder = Path("channel/noarch").absolute()
    folder.mkdir(parents=True)
    packages = {}
    for version in "12":
        index = {
            "name": "greet",
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": [],
            "subdir": "noarch",
        }
        files = {
            "bin/greet": f"#!/bin/sh\necho $GREETING {version}\n",
            "etc/conda/activate.d/a.sh": "export GREETING=hi\n",
        }
        files |= {"info/files": "\n".join(files), "info/index.json": json.dumps(index)}
        package = folder / f"greet-{version}-0.tar.bz2"
        with tarfile.open(package, "w:bz2") as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(text), 0o755
                archive.addfile(member, io.BytesIO(text.encode()))
        data = package.read_bytes()
        packages[package.name] = index | {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    (folder / "repodata.json").write_text(json.dumps({"info": {"subdir": "noarch"}, "packages": packages}))


@pytest.fixture
def environment_file(monkeypatch):
    write_channel()
    for name in [name for name in os.environ if name.startswith(("CONDA", "MAMBA"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(Path.home() / "mamba"))
    monkeypatch.setenv("MAMBA_NO_RC", "true")
    return lambda spec: Path("env.yaml").write_text(
        f"channels: [file://{Path.cwd()}/channel, nodefaults]\ndependencies: [{spec}]\n"
    )


@needs_conda
def test_an_environment_is_built_once_and_counts_for_reuse(environment_file, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "/of/the/node")
    run = "sleep 0.1; echo $(greet) ${PYTHONPATH:-} > o$i"
    task = write_task({"s": {"foreach": {"i": "1..8"}, "outputs": "o$i", "run": run}}, conda="env.yaml")
    environment_file("greet=1")
    artel("run", task, "--agents", 3)
    assert set(contents().values()) == {"hi 1\n"}
    logs = artel("logs", "last")
    assert (logs.stdout + logs.stderr).count("has yet to build") == 1
    assert artel_json("run", task)["subtasks"]["reused"] == 8

    environment_file("greet=2")
    artel("run", task, "--agents", 3, "--chaos", "300ms")
    assert set(contents().values()) == {"hi 2\n"}
    assert answers("not-reused") == {"s[1]": "env.yaml changed"}
    monkeypatch.delenv("PYTHONPATH")
    subprocess.run([artel_json("debug", "last", "s[1]", "-o", "again")["script"]], check=True)
    assert Path("again/o1").read_text() == "hi 2\n"

    environment_file("greet=3")
    assert re.search(r"cannot build the environment of env.yaml.*greet", artel("run", task, expect=1).stderr, re.DOTALL)


@needs_conda
def test_a_named_environment_serves_a_warm_process_and_a_change_to_it_is_seen(environment_file):
    Path("s.py").write_text("import os, sys; os.system('greet')")
    rule = {"foreach": {"i": "1..3"}, "inputs": "s.py", "outputs": "o$i", "run": "python3 s.py > o$i"}
    task = write_task({"s": rule | {"conda": "mine", "preload": "json"}})
    assert "this node has no conda environment mine" in artel("run", task, expect=1).stderr
    for version, verb in (("1", "create"), ("2", "install")):
        environment_file(f"greet={version}")
        subprocess.run(["micromamba", verb, "-qy", "-n", "mine", "-f", "env.yaml"], check=True)
        artel("run", task)
        assert set(contents().values()) == {f"hi {version}\n"}


def test_a_node_with_no_engine_does_not_fit_and_explain_says_so(pool):
    Path("env.yaml").touch()
    pool.start()
    pool.start_agent("ann", wrapper=NO_ENGINES)
    pool.wait_for_agents("ann")
    task = pool.submit({"a": {"conda": "env.yaml", "run": "true"}, "b": {"container": "debian:12", "run": "true"}})
    said = pool.artel("explain", task).stdout
    assert "no agent had micromamba, mamba or conda on its PATH" in said
    assert "no agent had Apptainer, Podman or Docker on its PATH" in said


def build_image(name):
    """Of a few of this machine's programs, with their libraries."""
    root = Path("root")
    for program in ("sh", "cat", "sleep", "flock", "true"):
        path = shutil.which(program)
        for file in (path, *re.findall(r"(/\S+) \(", subprocess.check_output(["ldd", path], text=True))):
            place = root / (f"bin/{program}" if file == path else file[1:])
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, place)
    (root / "name").write_text(name)
    subprocess.run(["apptainer", "--quiet", "build", "--force", "tools.sif", root], check=True)


@needs_apptainer
def test_a_local_image_passes_from_agent_to_agent_and_counts_for_reuse(monkeypatch, tmp_path):
    monkeypatch.setenv("KEY", "a $(secret), 'quoted'")
    (tmp_path / "seen, and shared").write_text("shared ")
    (tmp_path / "hidden").touch()
    run = f'sleep 0.1; cat "$seen" /name > o$i; echo " $text ${{#KEY}}" >> o$i; [ ! -e {tmp_path}/hidden ]'
    rule = {"foreach": {"i": "1..4"}, "inputs": "$seen", "outputs": "o$i", "run": run, "secrets": "KEY"}
    variables = {"text": "`a` $b", "seen": str(tmp_path / "seen, and shared")}
    task = write_task({"s": rule}, container="tools.sif", shell="sh -e", vars=variables)
    for name, options in (("one", []), ("two", ["--chaos", "2s"])):
        build_image(name)
        artel("run", task, "--agents", 2, *options)
        assert set(contents().values()) == {f"shared {name} `a` $b 21\n"}
    assert artel_json("run", task)["subtasks"]["reused"] == 4
    subprocess.run([artel_json("debug", "last", "s[1]", "-o", "again")["script"]], check=True)
    assert Path("again/o1").read_text() == "shared two `a` $b 21\n"
    Path("tools.sif").write_text("no image")
    assert "cannot start its container" in artel("run", task, expect=1).stderr


def sleepers():
    listed = subprocess.check_output(["ps", "-ewwo", "pid,args"], text=True)
    return [int(line.split()[0]) for line in listed.splitlines() if f"sleep 9{os.getpid()}" in line]


@needs_apptainer
def test_no_process_of_a_cancelled_container_is_left(pool):
    build_image("one")
    pool.start("ann")
    run = f"sleep 9{os.getpid()} & echo begun; wait"
    task = pool.submit({"s": {"container": "tools.sif", "shell": "sh", "run": run}})
    wait_until(lambda: "begun" in pool.artel("logs", task).stdout, "it has begun")
    assert sleepers()
    pool.artel("cancel", task)
    wait_until(lambda: not sleepers(), "they are gone")


@pytest.fixture
def docker(monkeypatch, tmp_path):
    """Gives the wrapper for an agent whose only engine is the stand-in."""
    import stand_in_docker

    monkeypatch.setattr(stand_in_docker, "SOCKET", tmp_path / "docker.sock")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/docker").symlink_to(stand_in_docker.__file__)
    with stand_in_docker.serve() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield ["env", f"PATH={tmp_path}/bin", "KEY=hidden"]
        server.shutdown()
        for container in server.containers.values():
            container.kill()


def test_a_named_image_runs_under_docker(pool, docker):
    pool.start()
    pool.start_agent("ann", "--secret", "KEY", wrapper=docker)
    rule = {"container": "docker://debian:12", "secrets": "KEY", "outputs": "o", "run": 'echo "$IMAGE $KEY $x" > o'}
    assert pool.finish(pool.submit({"s": rule}, vars={"x": "a\nb"})) == {"o": "debian:12 hidden a\nb\n"}
    told = pool.artel("run", write_task({"s": {"container": "debain:12", "run": "true"}}), expect=1).stderr
    assert "cannot start its container" in told
    assert "Unable to find image" in told


@pytest.mark.parametrize("cause", ["cancel", "keeper"])
def test_a_container_of_docker_ends_with_its_run(pool, stage, docker, cause):
    pool.start()
    pool.start_agent("ann", wrapper=docker)
    task = pool.submit({"s": {"container": "debian:12", "run": f"{stage.note}; exec /bin/sleep 600"}})
    container = stage.wait_for("s")[0].pid
    if cause == "cancel":
        pool.artel("cancel", task)
    else:
        for keeper in subprocess.check_output(["pgrep", "-P", str(pool.daemons["ann"].pid)]).split():
            os.kill(int(keeper), signal.SIGKILL)
    wait_until(lambda: not is_alive(container), "the container is gone")
