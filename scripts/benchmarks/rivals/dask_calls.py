"""The tiny calls on Dask."""

import json
from pathlib import Path

from ..tiny_calls import WORKERS, measure
from .dask_cluster import started_dask

with started_dask(WORKERS) as client:
    Path("result").write_text(json.dumps(measure(client.submit, client.gather)))
