"""TaskVine's manager. Files between steps are temporary ones, which go from worker to worker."""

import json
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from ndcctools import taskvine


def run(manager: Any, steps: list[dict[str, Any]]) -> None:
    files = {
        name: manager.declare_file(name) if step["is_result"] else manager.declare_temp()
        for step in steps
        for name in step["outputs"]
    }
    unmade = {step["name"]: len(step["inputs"]) for step in steps}
    readers = defaultdict(list)

    def submit_if_ready(step: dict[str, Any]) -> None:
        if unmade[step["name"]] > 0:
            return
        task = taskvine.Task(step["command"], cores=1, tag=step["name"])
        if step["worker"]:
            task.add_feature(step["worker"])
        for add, names in ((task.add_input, step["inputs"]), (task.add_output, step["outputs"])):
            for name in names:
                add(files[name], name)
        manager.submit(task)

    for step in steps:
        submit_if_ready(step)
        for name in step["inputs"]:
            readers[name].append(step)
    while not manager.empty():
        if ended := manager.wait(5):
            if not ended.successful():
                raise RuntimeError(f"{ended.tag}: {ended.result}, exit status {ended.exit_code}")
            for reader in readers[ended.tag]:
                unmade[reader["name"]] -= 1
                submit_if_ready(reader)


job = json.loads(Path("job.json").read_text())
manager = taskvine.Manager(job["port"])
run(manager, job["warm_up"])
start = time.time()
run(manager, job["steps"])
Path("times.json").write_text(json.dumps([start, time.time()]))
