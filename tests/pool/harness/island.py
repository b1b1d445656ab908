"""A network of the test's own, with real ssh and Slurm servers that touch nothing of this machine's."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness.hosts import TOOLS_PATH, Hosts
from harness.processes import PATIENCE, wait_until

GUEST = 23456  # A user whom only the ssh servers know.


def output_of(*command: object) -> str:
    ended = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert ended.returncode == 0, f"{command} exited with {ended.returncode}:\n{ended.stdout}{ended.stderr}"
    return ended.stdout


def require(*programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program, path=TOOLS_PATH)]:
        pytest.skip(f"{', '.join(missing)} is missing; run scripts/setup --tests")


def accepts(address: str, port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((address, port)) == 0


class Island:
    def __init__(self, folder: Path) -> None:
        self.hosts = Hosts()  # Slurm resolves even 127.0.0.1 only on a machine that has some other address.
        folder.mkdir()
        self.folder = folder
        self._machines: list[subprocess.Popen[bytes]] = []

    def boot(self, name: str, script: str) -> None:
        """Runs a script with a host name, mounts and processes of its own, all of which end with the test."""
        network = self.hosts.wrapper(name) if name in self.hosts else []
        apart = [*network, "unshare", "--uts", "--pid", "--mount-proc", "--kill-child"]
        script = f"hostname {name}; mount -t tmpfs none /run; {script} & wait"
        with (self.folder / f"{name}.log").open("w") as log:
            where = {"cwd": self.folder, "env": os.environ | {"PATH": TOOLS_PATH}}
            self._machines.append(subprocess.Popen([*apart, "sh", "-ec", script], stdout=log, stderr=log, **where))

    def start_ssh_hosts(self, *names: str, settings_first: str = "", server_options: str = "") -> Path:
        """They share the guest's home folder, which is `home` here and /mnt to them. Gives the client's settings.

        One that is among `hosts` has that network, and the others have addresses on our loopback.
        """
        require("sshd", "ssh", "ssh-keygen")
        for key in ("host", "guest"):
            output_of("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key)
        home = self.folder / "home"
        home.mkdir(mode=0o700)
        shutil.copy(self.folder / "guest.pub", home)
        (home / "noexec").mkdir()
        for path in (home, home / "guest.pub", home / "noexec"):
            os.chown(path, GUEST, GUEST)
        (self.folder / "passwd").write_text(f"{Path('/etc/passwd').read_text()}guest:*:{GUEST}:{GUEST}::/mnt:/bin/sh\n")
        (self.folder / "known").write_text(f"* {(self.folder / 'host.pub').read_text()}")
        settings = f"{settings_first}\nHost *\nUser guest\n"
        settings += f'IdentityFile "{self.folder}/guest"\nUserKnownHostsFile "{self.folder}/known"\n'
        addresses = {name: f"127.0.1.{number}" for number, name in enumerate(names, start=1)}
        for name in names:
            is_apart = name in self.hosts
            address = "0.0.0.0" if is_apart else addresses[name]
            settings += f"Host {name} {name}-alias\nHostName {self.hosts.address(name) if is_apart else address}\n"
            self.boot(
                name,
                "mkdir /run/sshd; mount --bind passwd /etc/passwd; mount --bind home /mnt; "
                "mount --bind -o noexec home/noexec /mnt/noexec; "
                f'"$(command -v sshd)" -De -f /dev/null -h "$PWD/host" -o ListenAddress={address} '
                f"-o AuthorizedKeysFile=guest.pub {server_options}",
            )
        logs = [self.folder / f"{name}.log" for name in names]
        wait_until(lambda: all("Server listening" in log.read_text() for log in logs), "the ssh servers listen")
        (self.folder / "ssh_config").write_text(settings)
        return self.folder / "ssh_config"

    def start_slurm(self, *nodes: str) -> None:
        """Each node claims 4 cores, 4 GiB and 2 GPUs. SLURM_CONF must name `slurm.conf` here."""
        require("munged", "mungekey", "slurmctld", "slurmd", "sbatch")
        here = self.folder
        settings = f"""
            ClusterName=island
            SlurmctldHost=head(127.0.0.1)
            SlurmUser=root
            AuthInfo=socket={here}/munge
            StateSaveLocation={here}/state
            SlurmdSpoolDir={here}/spool-%n
            MailProg=/bin/true
            ProctrackType=proctrack/linuxproc
            SelectType=select/cons_tres
            SelectTypeParameters=CR_Core_Memory
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            SlurmdParameters=config_overrides
            MessageTimeout=60
            DefMemPerCPU=100
            GresTypes=gpu
            PartitionName=all Nodes=ALL Default=YES
        """
        for port, node in enumerate(nodes, start=7001):
            settings += f"NodeName={node} NodeAddr=127.0.0.1 Port={port} CPUs=4 RealMemory=4096 Gres=gpu:2\n"
        (here / "slurm.conf").write_text(settings)
        (here / "gres.conf").write_text(f"Name=gpu File={here}/gpu[0-1]\n")
        for number in range(2):
            (here / f"gpu{number}").symlink_to("/dev/null")
        self.boot(
            "munge", "mungekey -k key; munged -Ff --key-file=key -S $PWD/munge --pid-file=/run/p --seed-file=/run/s"
        )
        wait_until((here / "munge").exists, "munged listens")
        self.boot("head", "slurmctld -D")
        wait_until(lambda: accepts("127.0.0.1", 6817), "slurmctld listens")
        for node in nodes:
            self.boot(node, f"slurmd -D -N {node}")
        wait_until(lambda: output_of("sinfo", "-hNo%T").split() == ["idle"] * len(nodes), "the nodes are idle")

    def close(self) -> None:
        for machine in self._machines:
            machine.kill()
            machine.wait()
        self.hosts.close()
