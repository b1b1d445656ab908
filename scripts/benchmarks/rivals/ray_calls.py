"""The tiny calls on Ray, with both cores in one node."""

import json
from pathlib import Path

from ..tiny_calls import WORKERS, measure
from .ray_cluster import started_ray

with started_ray(1, WORKERS) as ray:
    add = ray.remote(lambda one, other: one + other)
    Path("result").write_text(json.dumps(measure(lambda _, *arguments: add.remote(*arguments), ray.get)))
