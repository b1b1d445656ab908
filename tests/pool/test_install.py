"""Each way to install gives a program that runs heat, far from the checkout. All install into the test's folder."""

import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import artel
from harness.hosts import TOOLS_PATH
from harness.island import output_of, require
from harness.processes import ARTEL, ROOT

BUILD = ARTEL.parent
OWN_ENVIRONMENT = dict(os.environ)  # With the HOME in which ccache keeps the build's objects.
SMALL_PLATE = ["--set", "steps=3", "--set", "sweeps=2", "--set", "width=32", "--set", "height=24"]
LIBRARIES = re.compile(r"lib(zmq|sodium|crypto|pgm|norm|SQLiteCpp|sqlite3|yaml|fmt|spdlog|stdc\+\+)[-.]")

needs_packages = pytest.mark.skipif(not (BUILD / "CPackConfig.cmake").exists(), reason="this build is not portable")


def pack(generator, pattern):
    output_of("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", Path("packages").absolute())
    return next(Path("packages").glob(pattern))


def check_installation(prefix, wrapper=()):
    task = prefix / "share/doc/artel/examples/heat/task.yaml"
    output_of(*wrapper, prefix / "bin/artel", "run", task, "--agents", 2, *SMALL_PLATE)
    assert Path("results/heat.png").read_bytes().startswith(b"\x89PNG")
    assert output_of("zcat", prefix / "share/man/man1/artel.1.gz") == artel("--man-page").stdout
    assert (prefix / "share/bash-completion/completions/artel").read_text() == artel("--bash-completion").stdout


@needs_packages
def test_the_deb_installs_runs_and_is_removed(monkeypatch):
    monkeypatch.setenv("PATH", TOOLS_PATH)
    require("dpkg")
    root = Path("root").absolute()
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", "--force-not-root", "--log=/dev/null"]
    output_of(*dpkg, "--install", pack("DEB", "artel_*.deb"))
    check_installation(root / "usr")
    output_of(*dpkg, "--purge", "artel")
    assert not (root / "usr").exists()


@needs_packages
def test_the_tarball_needs_none_of_our_libraries():
    require("bwrap")
    if subprocess.run(["bwrap", "--bind", "/", "/", "true"], check=False).returncode != 0:
        pytest.skip("this user cannot make a mount namespace")
    with tarfile.open(pack("TGZ", "artel-*.tar.gz")) as tarball:
        tarball.extractall("unpacked")
    [prefix] = Path("unpacked").absolute().iterdir()
    assert output_of("bwrap", "--ro-bind", prefix, "/", "/bin/artel", "--version") == artel("--version").stdout

    # Heat itself wants a shell and a C compiler, so here the root is this machine's, less the libraries.
    hidden = {path.resolve() for path in Path("/usr/lib").glob("*/lib*.so*") if LIBRARIES.match(path.name)}
    assert any("libzmq" in path.name for path in hidden)
    masks = [word for path in hidden for word in ("--ro-bind", "/dev/null", path)]
    check_installation(prefix, ["bwrap", "--dev-bind", "/", "/", *masks, "--tmpfs", ROOT / "examples"])


@needs_packages
def test_a_clone_builds_and_installs():
    require("git", "ccache")
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    output_of("git", "clone", ROOT.as_uri(), "clone")
    # With the same choices as the build under test, ccache already has every object.
    cache = (BUILD / "CMakeCache.txt").read_text()
    choices = re.findall(r"^(?:ARTEL_\w+|CMAKE_BUILD_TYPE|CMAKE_CXX_COMPILER|CMAKE_CXX_FLAGS):.*", cache, re.MULTILINE)
    for words in (
        ["-S", "clone", "-B", "clone/build", "-G", "Ninja", *(f"-D{choice}" for choice in choices)],
        ["--build", "clone/build", "--target", "installable", "--parallel", str(len(os.sched_getaffinity(0)))],
        ["--install", "clone/build", "--prefix", Path("prefix").absolute()],
    ):
        subprocess.run(["cmake", *words], env=OWN_ENVIRONMENT, check=True)
    output_of("rm", "-rf", "clone")
    check_installation(Path("prefix").absolute())


def test_the_man_page_is_well_formed_and_has_every_option():
    require("groff")
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    page = subprocess.run(groff, input=artel("--man-page").stdout, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    for command in ("run", "agent", "launch ssh"):
        section = re.findall(rf"^   artel {command}\n(.*?)Example:", page.stdout, re.MULTILINE | re.DOTALL)[0]
        options = set(re.findall(r"--[a-z-]+", artel(*command.split(), "--help").stdout)) - {"--help"}
        assert [option for option in options if option not in section] == []
    assert "launch here" not in page.stdout


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sub", ["submit"]),
        ("launch s", ["ssh", "slurm", "systemd"]),
        ("launch ", ["ssh", "slurm", "systemd"]),
        ("launch ssh ann --st", ["--stop"]),
        ("run task.yaml --ag", ["--agents"]),
        ("run --pool ", []),
    ],
)
def test_bash_completes(typed, offered):
    ask = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _artel; echo "${COMPREPLY[@]}"'
    script = artel("--bash-completion").stdout + ask
    assert output_of("bash", "-c", script, "bash", "artel", *typed.split(" ")).split() == offered
