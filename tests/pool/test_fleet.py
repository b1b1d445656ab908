"""`run --hosts`, against real ssh servers on hosts that cannot dial the client. One of them is behind NAT."""

import os
import re
import signal
from pathlib import Path

import pytest
from harness import artel, artel_json, contents, wait_until, write_task
from harness.hosts import DESK
from harness.island import GUEST

HOSTS = "ann,bob,cat"
# The hosts have processes and mounts of their own, and share only /mnt with the test.
WAIT = 'touch "/mnt/marks/$ARTEL_AGENT"; until [ -e /mnt/marks/go ]; do sleep 0.05; done'


class Fleet:
    def __init__(self, island):
        self.hosts = island.hosts
        self.hosts.add("ann")
        self.hosts.add("bob")
        self.hosts.hide_behind("cat", "gate", 2222)
        self.hosts.accept_nothing(DESK)
        through_nat = f"Host cat\nHostName {self.hosts.address('gate')}\nPort 2222"
        self.ssh = ("-F", island.start_ssh_hosts("ann", "bob", "cat", settings_first=through_nat))
        self.home = island.folder / "home"
        self.marks = self.home / "marks"
        self.marks.mkdir()
        os.chown(self.marks, GUEST, GUEST)
        self._before = set(self.home.iterdir())

    def wait_for_runs(self, *names):
        wait_until(lambda: all((self.marks / name).exists() for name in names), f"{names} run a subtask")

    def processes(self):
        """The guest's, with their command lines."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if re.search(rf"^Uid:\t{GUEST}\t", (folder / "status").read_text(), re.MULTILINE):
                    found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")
            except OSError:
                continue
        return {pid: words for pid, words in found.items() if words != [""]}

    def files(self):
        return set(self.home.iterdir()) - self._before

    def wait_until_nothing_is_left(self):
        wait_until(lambda: not self.processes() and not self.files(), "the hosts have no process and no file of ours")


@pytest.fixture
def fleet(island):
    return Fleet(island)


def waiting_everywhere():
    subtasks = {name: {"tags": [name], "run": f"setsid sleep 1000 & {WAIT}"} for name in HOSTS.split(",")}
    return write_task(subtasks)


def test_files_pass_among_the_hosts_and_nothing_stays_there(fleet, monkeypatch):
    monkeypatch.setenv("GREETING", 'it\'s "me" $HOME')
    Path("seed").write_bytes(os.urandom(3_000_000))
    ring = {
        name: {"tags": [name], "inputs": [source], "outputs": [name], "run": f"(cat {source}; hostname) > {name}"}
        for source, name in [("seed", "ann"), ("ann", "cat"), ("cat", "bob")]
    }
    report = 'tail -c 12 bob > out; echo "$GREETING" >> out; nproc >> out'
    task = write_task({**ring, "report": {"inputs": ["bob"], "outputs": ["out"], "cores": 3, "run": report}})
    words = ["run", "--hosts", "\ufeffann\r\n# dan\r\nguest@bob, 3/cat,ann", task, *fleet.ssh]
    words += ["--pass-env", "GREETING"]
    assert artel_json(*words)["state"] == "done"
    assert contents() == {"out": 'ann\ncat\nbob\nit\'s "me" $HOME\n3\n'}
    assert fleet.files() == set()
    fleet.wait_until_nothing_is_left()
    assert artel_json(*words)["subtasks"]["reused"] == 4
    assert "report" in artel("events", "last").stdout


def test_hosts_park_what_was_dear_so_that_a_changed_last_step_runs_alone(fleet):
    dear = {"outputs": ["model"], "run": "sleep 2; head -c 100000 /dev/zero > model"}
    for flag, reused in (("-c", 0), ("-l", 1)):
        task = write_task(
            {"dear": dear, "last": {"inputs": ["model"], "outputs": ["n"], "run": f"wc {flag} model > n"}}
        )
        assert artel_json("run", task, "--hosts", "cat", *fleet.ssh)["subtasks"]["reused"] == reused


def test_a_lost_hosts_work_moves_and_the_host_is_taken_back(fleet, background):
    work = {"foreach": {"i": "1..3"}, "outputs": ["out/$i"], "run": f"{WAIT}; echo $i > out/$i"}
    run = background("run", write_task({"work": work}), "--hosts", HOSTS, "--cores", 1, *fleet.ssh)
    fleet.wait_for_runs("ann", "bob", "cat")
    fleet.hosts.reset_connections("bob")
    run.wait_to_say("lost the host bob")
    run.wait_to_say("the host bob is back")
    (fleet.marks / "go").touch()
    assert run.wait() == 0
    assert contents() == {f"out/{i}": f"{i}\n" for i in (1, 2, 3)}
    assert "reshuffled" in artel("events", "last").stdout
    fleet.wait_until_nothing_is_left()


@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_no_key_is_ever_on_a_hosts_disk_and_no_process_outlives_the_client(fleet, background, number, status):
    run = background("run", waiting_everywhere(), "--hosts", HOSTS, *fleet.ssh)
    fleet.wait_for_runs("ann", "bob", "cat")
    [key] = re.findall(r'"secret_key": "(\w+)"', Path(".artel/keys/agent.pool").read_text())
    stored = [path for folder in fleet.files() for path in folder.rglob("*") if path.is_file()]
    assert len([path for path in stored if path.name == "artel"]) == 3
    assert not any(key.encode() in path.read_bytes() for path in stored)
    assert not any(key in word for words in fleet.processes().values() for word in words)

    os.killpg(run.pid, number)
    assert run.wait() == status
    fleet.wait_until_nothing_is_left()


def test_hosts_clear_up_after_a_client_whose_machine_has_vanished(fleet, background):
    fleet.hosts.throttle("bob", "2mbit")
    background(
        "run", write_task({"work": {"foreach": {"i": "1..2"}, "run": WAIT}}), "--hosts", "1/ann,bob,1/cat", *fleet.ssh
    )
    fleet.wait_for_runs("ann", "cat")
    wait_until(lambda: len(fleet.files()) == 3, "bob is getting the program")
    fleet.hosts.unplug(DESK)

    def only_sshd_is_left():
        return not fleet.files() and all(words[0].startswith("sshd") for words in fleet.processes().values())

    wait_until(only_sshd_is_left, "the hosts have cleared up")


def test_a_host_that_cannot_be_used_is_named_and_holds_up_no_other(fleet):
    fleet.hosts.accept_nothing("bob")
    task = write_task({"one": {"outputs": ["out"], "run": "hostname > out"}})
    said = artel("run", task, "--hosts", "bob,nobody@cat,ann", *fleet.ssh).stderr
    assert contents() == {"out": "ann\n"}
    assert re.search("cannot use cat: .*Permission denied", said)

    said = artel("run", task, "--hosts", "ann", "--dir", "noexec", *fleet.ssh, expect=3).stderr
    assert "noexec; choose another --dir" in said
    assert list((fleet.home / "noexec").iterdir()) == []
    wide = write_task({"wide": {"cores": 4, "run": "true"}})
    assert "no agent fits wide" in artel("run", wide, "--hosts", "2/ann", *fleet.ssh, expect=2).stderr
    fleet.wait_until_nothing_is_left()


def test_a_server_that_forwards_no_port_is_explained(island):
    settings = island.start_ssh_hosts("ann", server_options="-o AllowTcpForwarding=no")
    said = artel("run", "--hosts", "ann", "-F", settings, "--", "true", expect=3).stderr
    assert "cannot use ann: its sshd forwards no port" in said


def test_a_colon_is_this_machine_and_old_folders_are_swept(tmp_path):
    for name, age in ((".artel-run-crashed", 1), (".artel-run-live", None)):
        (tmp_path / name).mkdir()
        os.utime(tmp_path / name, age and (age, age))
    assert artel("run", "--hosts", "2/:", "--", "echo", "here").stdout == "here\n"
    assert [path.name for path in tmp_path.glob(".artel-run-*")] == [".artel-run-live"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--hosts", ","], "name at least one"),
        (["--hosts", "ann,-oProxyCommand=id"], "is not a host"),
        (["--hosts", "2/-oX"], "is not a host"),
        (["--hosts", "0/ann"], "--hosts"),
        (["--hosts", "hosts.txt"], "$(cat FILE)"),
        (["--hosts", "ann:22"], "ssh://HOST:PORT"),
        (["--hosts", "node[1-3]"], "name each"),
        (["--hosts", "ann", "-o", "Port=22"], "--ssh-option Port=22"),
        (["--hosts", ",".join(f"h{number}" for number in range(257))], "up to 256"),
        (["--hosts", "ann", "--agents", "2"], "drop it, or --hosts"),
        (["--hosts", "ann", "--pool", "user.pool"], "drop it, or --pool"),
        (["--dir", "there"], "needs --hosts"),
    ],
)
def test_mistakes_are_refused_before_any_host_is_dialled(words, cause):
    assert cause in artel("run", *words, "--", "true", expect=2).stderr
