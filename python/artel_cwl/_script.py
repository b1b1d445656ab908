"""The shell script of one job. It needs only sh and the tools of BusyBox, since it may run in any image."""

import os
import shlex
from typing import Any

from cwltool.errors import WorkflowException

from ._paths import OUTDIR
from ._staging import Staging

# A tool's own shell text has $root pasted in, so a folder with awkward characters gets a plain second name.
PROLOGUE = """\
work=$(pwd -P)
root=$work/$job
mkdir -p "$root/out" "$root/tmp"
case $root in *[!A-Za-z0-9_./-]*) ln -s "$root" "$TMPDIR/job"; root=$TMPDIR/job ;; esac
"""

# A link must mean the same on another machine, and must not lead through a staged link, which is about to go.
SETTLE_LINKS = """\
work=$1
shift
for link; do
  target=$(readlink -f "$link") || target=
  case $(pwd -P)/${link#./} in "$target"/*) target= ;; esac
  case $target in "$work"/*) [ ! -e "$target" ] || { rm "$link"; ln -s "$target" "$link"; continue; } ;; esac
  printf 'artel-cwl: dropped the link %s, which leads to no input or output\\n' "$link" >&2
  rm "$link"
done"""

EPILOGUE = f"""\
cd "$root/out"
find . ! -type f ! -type d ! -type l -exec rm {{}} +
find . -type l -exec sh -ec {shlex.quote(SETTLE_LINKS)} sh "$work" {{}} +
exec > "$root/manifest"
printf '//exit %s\\n//root %s\\n//root %s\\n' "$status" "$root" "$work/$job"
untouched() {{ if [ -L "$2" ] && [ "$2" -ef "$3" ]; then rm "$2"; echo "//untouched $1"; fi; }}
"""

LIST_FOLDER = "find -L . -exec stat -L -c '//entry %f %s %n' {} +"


def script_for(job: Any, staging: Staging) -> str:
    """It expects $job to name a folder, in which it makes out/ and manifest."""
    word = staging.paths.word
    # Inputs that are still as they were staged would otherwise be stored once more with every job.
    untouched = [f"untouched {n} {word(link.target)} {link.word}" for n, link in enumerate(staging.links)]
    lines = [PROLOGUE, *staging.lines, *run_lines(job, staging), EPILOGUE, *untouched, LIST_FOLDER]
    script = "\n".join(line.removesuffix("\n") for line in lines)
    if "\0" in script:
        raise WorkflowException("an argument, a variable or a name holds a NUL character")
    return script


def run_lines(job: Any, staging: Staging) -> list[str]:
    word = staging.paths.word
    command = [str(each) for each in job.command_line]
    if not command:
        raise WorkflowException("the tool has no command; give it baseCommand or arguments")
    if "=" in command[0]:  # env would take it for a variable.
        command = ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
    variables = [f"{name}={value}" for name, value in sorted(environment_of(job).items())]
    line = " ".join(map(word, ["env", "--", *variables, *command]))
    streams = {"<": job.stdin, ">": job.stdout, "2>": job.stderr}
    files = {sign: os.path.join(OUTDIR, name) for sign, name in streams.items() if name}
    for sign, path in files.items():
        line += " 2>&1" if sign == "2>" and path == files.get(">") else f" {sign} {word(path)}"
    folders = sorted({os.path.dirname(path) for sign, path in files.items() if sign != "<"} - {OUTDIR})
    show_errors = f"tail -n 20 {word(files['2>'])} >&2 || :; " if "2>" in files else ""
    # A failure must fail the subtask too, or Artel would reuse it.
    return [
        *(f"mkdir -p {word(folder)}" for folder in folders),
        'cd "$root/out"',
        "status=0",
        f"{line} || status=$?",
        f"case $status in {'|'.join(map(str, success_codes(job)))}) ;;",
        f"  *) {show_errors}exit $((status ? status : 1)) ;;",
        "esac",
    ]


def environment_of(job: Any) -> dict[str, str]:
    """cwltool adds this machine's PATH. The agent's serves, unless the tool sets one."""
    requirement, _ = job.get_requirement("EnvVarRequirement")
    variables = {name: value for name, value in job.environment.items() if name != "PATH"}
    for each in requirement["envDef"] if requirement else []:
        if each["envName"] == "PATH":
            variables["PATH"] = job.builder.do_eval(each["envValue"])
    return variables


def success_codes(job: Any) -> list[int]:
    zero = [] if 0 in [*job.temporaryFailCodes, *job.permanentFailCodes] else [0]
    return sorted({*job.successCodes, *zero}) or [-1]
