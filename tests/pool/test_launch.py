"""`launch` starts agents through a real sshd and a real Slurm, and writes units that systemd accepts."""

import contextlib
import json
import os
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from harness import Pool, artel, artel_json, is_alive, wait_until
from harness.island import GUEST, output_of, require
from harness.processes import processes_marked
from harness.volunteers import Crowd

AWKWARD = """it's "é" $HOME `id` %h {a} \\n;*"""


@pytest.fixture
def lab(island, tmp_path):
    """A pool on the island, with no board yet."""
    with contextlib.closing(Pool(tmp_path / "pool")) as made:
        made.init()
        yield made


@pytest.fixture
def ssh(island, lab):
    settings = island.start_ssh_hosts("ann", "bob")

    def launch(*words, expect=0):
        pool_file = lab.folder / "keys" / "agent.pool"
        return artel_json("launch", "ssh", *words, "-F", settings, "--pool", pool_file, expect=expect)

    return launch


@pytest.fixture
def slurm(island, lab, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # A node that is killed leaves its copy of the program.
    island.start_slurm("n1", "n2")
    lab.start_board()
    pool_file = lab.folder / "keys" / "agent.pool"
    return lambda *words, expect=0: artel("launch", "slurm", "--pool", pool_file, *words, expect=expect)


def states(reports):
    return [(report["host"], report["state"]) for report in reports]


def agents_tagged(tag):
    return {pid: words for pid, words in processes_marked(f"--tag={tag}").items() if words[1] == "agent"}


def test_ssh_starts_agents_that_work_and_stops_them(island, lab, ssh, tmp_path, monkeypatch):
    Path("ssh").write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/typed\nexec {shutil.which("ssh")} "$@"\n')
    Path("ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{Path.cwd()}:{os.environ['PATH']}")
    lab.start_board()
    options = ["--dir", f"~/{AWKWARD}", "--wait", "50s"]
    started = ssh("\ufeffann\r", "bob\r", "\r", "ann", *options, "--cores", 3, "--tag", AWKWARD, "--tag", tmp_path)
    assert states(started) == [("ann", "joined"), ("bob", "joined")]
    nodes = {node["name"]: (node["cores"], set(node["tags"])) for node in lab.json("nodes")}
    assert nodes == dict.fromkeys(["ann", "bob"], (3, {AWKWARD, str(tmp_path)}))
    assert lab.finish(lab.submit({"who": {"outputs": ["id"], "run": "id -u > id"}})) == {"id": f"{GUEST}\n"}

    copies = list((island.folder / "home" / AWKWARD).glob("*/agent.pool"))
    assert [stat.S_IMODE(copy.stat().st_mode) for copy in copies] == [0o600] * 2
    keys = re.findall(r"[0-9a-f]{64}", copies[0].read_text())
    assert keys
    assert not any(key in (tmp_path / "typed").read_text() or processes_marked(key) for key in keys)

    agents = agents_tagged(tmp_path)
    assert states(ssh("ann", *options)) == [("ann", "running")]
    assert states(ssh("ann", "--stop", *options)) == [("ann", "stopped")]
    wait_until(lambda: [node["name"] for node in lab.json("nodes")] == ["bob"], "only bob is left")
    assert states(ssh("ann", "bob", "--stop", *options)) == [("ann", "absent"), ("bob", "stopped")]
    wait_until(lambda: not any(map(is_alive, agents)), "both have exited")
    assert len(agents) == 2
    assert not any(copy.exists() or copy.with_name("artel").exists() for copy in copies)


def test_ssh_starts_a_volunteer(island, lab):
    settings = island.start_ssh_hosts("ann")
    lab.start_board()
    crowd = Crowd(lab)
    crowd.start_verifier(cores=0)
    words = ["ann", "-F", settings, "--pool", crowd.invite("ada"), "--no-sandbox", "--cores", 3, "--wait", "50s"]
    assert states(artel_json("launch", "ssh", *words)) == [("ann", "joined")]
    crowd.wait_for_cores(3)
    wait_until(lambda: crowd.nodes().get("ada", {}).get("roles") == ["volunteer"], "ada is listed as a volunteer")


def test_ssh_says_what_went_wrong_on_each_host(island, lab, ssh):
    reports = ssh("127.0.1.9", "ann", "ann-alias", "nobody@bob", "--wait", "1s", expect=3)
    assert (reports[0]["state"], reports[3]["state"]) == ("unreachable", "unreachable")
    assert "Connection refused" in reports[0]["detail"]
    assert "Permission denied" in reports[3]["detail"]
    assert "waiting" in {reports[1]["state"], reports[2]["state"]}
    lab.start_board()
    lab.wait_for_agents("ann")

    for words, cause in [(["--dir", "/etc/artel"], "Permission denied"), (["--listen", "192.0.2.77"], "192.0.2.77")]:
        [report] = ssh("bob", *words, "--wait", "50s", expect=1)
        assert report["state"] == "failed"
        assert cause in report["detail"]
    assert [node["name"] for node in lab.json("nodes")] == ["ann"]
    assert [path.parent.name[:3] for path in (island.folder / "home").rglob("agent.pool")] == ["ann"]


def test_ssh_leaves_no_key_where_programs_cannot_run(island, ssh):
    [report] = ssh("ann", "--dir", "/mnt/noexec", expect=1)
    assert "noexec; choose another --dir" in report["detail"]
    assert [path for path in (island.folder / "home/noexec").rglob("*") if path.is_file()] == []


def test_slurm_agents_keep_to_their_allocation_and_leave_when_it_is_cancelled(lab, slurm, stage, tmp_path):
    scratch = tmp_path / "it's $local"
    scratch.mkdir()
    wishes = ["--cores", 3, "--memory", "300M", "--gpus", 1, "--grace", "25s", "--tag", AWKWARD, "--tag", tmp_path]
    job = slurm(*wishes, "--scratch", scratch, "--dir", "a 'b' $c", "--", "--nodes=2", "--time", 10).stdout.strip()
    lab.wait_for_agents(f"n1-{job}", f"n2-{job}")
    offers = [(node["cores"], node["memory"], node["gpus"], set(node["tags"])) for node in lab.json("nodes")]
    assert offers == [(3, 300 << 20, 1, {AWKWARD, str(tmp_path)})] * 2
    limits = [int(re.findall(r"--time-limit=(\d+)", " ".join(words))[0]) for words in agents_tagged(tmp_path).values()]
    assert len(limits) == 2
    assert all(400 < limit <= 570 for limit in limits)
    gpu = {"gpus": 1, "outputs": ["gpu"], "run": "printenv CUDA_VISIBLE_DEVICES > gpu"}
    assert lab.finish(lab.submit({"gpu": gpu})) == {"gpu": "0\n"}

    # Slurm signals the commands too. One ignores that and ends within the grace; the other must not count as failed.
    task = lab.submit({"firm": {"run": f"trap '' TERM; {stage.gate()}"}, "frail": {"run": stage.gate()}})
    stage.wait_for("f", runs=2)
    output_of("scancel", job)
    wait_until(lambda: not any(node["cores"] for node in lab.json("nodes")), "the agents are leaving")
    stage.open()
    wait_until(lambda: not output_of("squeue", "-h"), "the job has ended")
    assert list(scratch.iterdir()) == []
    lab.start_agent("ann")
    lab.finish(task)
    assert stage.counts() == {"firm": 1, "frail": 2}
    assert lab.events(task, "lost") == []


def test_slurm_runs_an_array_and_gets_idle_nodes_back(lab, slurm):
    assert "Invalid partition" in slurm("--", "--partition=none", expect=2).stderr
    name = json.loads(slurm("--jobs", 2, "--name", "mine", "--time-limit", "5m", "--json").stdout)["name"]
    wait_until(lambda: len(lab.json("nodes")) == 2, "both agents are present")
    offers = [(node["name"][:6], node["cores"], node["memory"]) for node in lab.json("nodes")]
    assert offers == [("mine-n", 1, 100 << 20)] * 2
    assert output_of("squeue", "-ho%l").split() == ["6:00"] * 2
    output_of("scancel", "--name", name)

    job = slurm("--idle-timeout", "1s").stdout.strip()
    wait_until(lambda: not output_of("squeue", "-h"), "the jobs have ended")
    assert output_of("squeue", "-ho%T", "--states=all", f"--jobs={job}") == "COMPLETED\n"


def test_slurm_jobs_outlive_a_node_and_the_job_that_launched_them(lab, slurm, monkeypatch):
    enclosing = {"SLURM_JOB_ID": "999", "SLURM_MEM_PER_CPU": "7", "SLURM_NTASKS": "5", "SLURM_CPUS_PER_TASK": "64"}
    for name, value in enclosing.items():
        monkeypatch.setenv(name, value)
    job = slurm("--memory", "300M", "--", "--nodes=2").stdout.strip()
    lab.wait_for_agents(f"n1-{job}", f"n2-{job}")
    output_of("scontrol", "update", "nodename=n2", "state=down", "reason=test")
    wait_until(lambda: [node["name"] for node in lab.json("nodes")] == [f"n1-{job}"], "only n1 is left")
    assert lab.finish(lab.submit({"a": {"outputs": "out", "run": "echo hi > out"}})) == {"out": "hi\n"}
    assert output_of("squeue", "-ho%T") == "RUNNING\n"


def test_slurm_gets_no_array_past_its_default_limit(slurm):
    assert len(json.loads(slurm("--jobs", 1200, "--json", "--", "--hold").stdout)["jobs"]) == 2
    assert len(output_of("squeue", "-h", "--array").splitlines()) == 1200


def test_a_command_that_is_signalled_just_before_its_agent_has_not_failed(pool, stage):
    pool.start("ann")
    task = pool.submit({"frail": {"run": stage.gate()}})
    [run] = stage.wait_for("frail")
    os.kill(run.pid, signal.SIGTERM)
    wait_until(lambda: not is_alive(run.pid), "the command is dead")
    pool.daemons["ann"].signal(signal.SIGTERM)
    assert pool.daemons["ann"].wait() == 0
    stage.open()
    pool.start_agent("bob")
    pool.finish(task)
    assert [run.agent for run in stage.runs()] == ["ann", "bob"]


def command_in(unit, *scope):
    """Has systemd verify a unit, and gives the command as systemd read it."""
    require("systemd-analyze")
    verify = ["systemd-analyze", *scope, "--recursive-errors=no", "verify", unit]
    variables = os.environ | {"XDG_RUNTIME_DIR": str(Path.cwd())}
    verdict = subprocess.run(verify, env=variables, capture_output=True, text=True, check=True)
    assert Path(unit).name not in verdict.stdout + verdict.stderr
    dump = subprocess.run(verify, env=variables | {"SYSTEMD_LOG_LEVEL": "debug"}, capture_output=True, text=True)
    command = re.findall(r"Command Line: (.*)", dump.stdout)[0]
    assert "\\$" not in command.replace("\\$\\$", "")  # It would be expanded as the daemon starts.
    assert re.search(r'^ExecStart="/', Path(unit).read_text(), re.MULTILINE)  # systemd 239 reads no `:` before it.
    return command.replace("\\$\\$", "\\$")


def test_user_units_run_a_board_and_an_agent(pool, monkeypatch):
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    pool.init()
    keys = shutil.copytree(pool.folder / "keys", "100% $keys")
    for role, options in {"board": [], "agent": ["--name", "ann", "--tag", AWKWARD]}.items():
        unit = artel_json("launch", "systemd", "--pool", f"{keys}/{role}.pool", *options)["file"]
        assert Path(unit) == Path.home() / f".config/systemd/user/artel-{role}.service"
        subprocess.run(["sh", "-c", f"exec 2> {role}.log; {command_in(unit, '--user')} &"], check=True)
    wait_until(lambda: "joined" in Path("agent.log").read_text(), "the agent has joined")
    assert [(node["name"], node["tags"]) for node in pool.json("nodes")] == [("ann", [AWKWARD])]


def test_a_unit_finds_the_files_that_were_named_from_another_folder(pool):
    pool.init()
    Path("rules.yaml").write_text("rent: {matlab: 15%}\n")
    words = ["launch", "systemd", "--pool", pool.folder / "keys" / "agent.pool", "-o", "."]
    artel(*words, "--role", "provider", "--serves", "east", "--price-rules", "rules.yaml")
    assert f"--price-rules={Path.cwd()}/rules.yaml" in command_in("./artel-agent.service", "--user")


def test_a_system_unit_runs_as_its_user_and_replaces_only_its_own_kind(pool):
    pool.init()
    words = ["launch", "systemd", "--pool", pool.folder / "keys" / "agent.pool", "--system-user", "daemon", "-o", "."]
    artel(*words, "--cores", 1)
    artel(*words, "--grace", "5m", "--when-idle")
    options = command_in("./artel-agent.service").split()[3:]
    assert sorted(options) == ["--dir=/var/lib/artel-agent", "--grace=5m", "--when-idle"]
    assert {"User=daemon", "TimeoutStopSec=380"} <= set(Path("artel-agent.service").read_text().splitlines())
    Path("mine.service").write_text("[Unit]\n")
    assert "someone else" in artel(*words, "--unit", "mine", expect=2).stderr
    assert Path("mine.service").read_text() == "[Unit]\n"


@pytest.mark.parametrize(
    ("words", "role", "code", "complaint"),
    [
        ([], "", 2, "artel launch --help"),
        (["ssh"], "agent", 2, "HOST"),
        (["ssh", "a;b"], "agent", 2, "'a;b' is not a host"),
        (["ssh", "a", "b", "--name", "x"], "agent", 2, "one name"),
        (["ssh", "a"], "user", 3, "agent"),
        (["ssh", "a"], "agent", 2, "ssh is not on the PATH"),
        (["ssh", "a", "--log-level", "warning"], "agent", 2, "give info or debug"),
        (["slurm", "--speed", "fast"], "agent", 2, "--speed"),
        (["slurm"], "board", 3, "agent"),
        (["slurm"], "agent", 2, "sbatch is not on the PATH"),
        (["systemd", "--cores", "2"], "board", 2, "not an option of the board"),
        (["systemd", "--keep", "soon"], "board", 2, "--keep"),
        (["systemd", "--web", "0.0.0.0:0"], "board", 2, "add --web-token"),
        (["systemd", "--unit", "../x"], "agent", 2, "--unit"),
        (["systemd"], "user", 3, "agent"),
    ],
)
def test_mistakes_are_refused_before_anything_starts(pool, monkeypatch, words, role, code, complaint):
    pool.init()
    monkeypatch.setenv("PATH", str(Path.cwd()))
    pool_option = ["--pool", pool.folder / "keys" / f"{role}.pool"] if role else []
    assert complaint in artel("launch", *words, *pool_option, expect=code).stderr
