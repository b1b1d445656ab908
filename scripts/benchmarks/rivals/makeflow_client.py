"""Makeflow, on TaskVine's workers. Those can join only a flow that runs, so the warm-up is part of the flow."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

job = json.loads(Path("job.json").read_text())
warm = [name for step in job["warm_up"] for name in step["outputs"]]
gate = [{"command": "echo > gate", "inputs": warm, "outputs": ["gate"]}] if warm else []


def rule_of(step: dict[str, Any], after: list[str]) -> dict[str, Any]:
    inputs = step["inputs"] or after
    return {"command": step["command"], "inputs": inputs, "outputs": step["outputs"], "resources": {"cores": 1}}


before = [rule_of(step, []) for step in job["warm_up"] + gate]
rules = before + [rule_of(step, ["gate"] if gate else []) for step in job["steps"]]
Path("flow.json").write_text(json.dumps({"rules": rules}))
makeflow = Path(sys.executable).with_name("makeflow")
subprocess.run([makeflow, "-T", "vine", "-p", str(job["port"]), "--json", "flow.json"], check=True)

# A line of its log is a time in microseconds, a rule, and that rule's new state.
COMPLETE = "2"
log = [line.split() for line in Path("flow.json.makeflowlog").read_text().splitlines() if not line.startswith("#")]
ends = [int(line[0]) / 1e6 for line in log if line[2] == COMPLETE]
Path("times.json").write_text(json.dumps([ends[len(before) - 1], ends[-1]]))
