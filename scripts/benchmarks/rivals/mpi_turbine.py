"""The gas turbine on mpi4py, with a rank for each component.

usage: mpi_turbine.py MODEL STEPS
"""

import runpy
import sys
from array import array
from pathlib import Path

from mpi4py import MPI

script, steps = sys.argv[1], int(sys.argv[2])
model = runpy.run_path(script)

world = MPI.COMM_WORLD
history = [model["DESIGN"]]
component, states = history[0]._fields[world.rank], array("d", history[0])
for step in range(1, steps + 1):
    world.Allgather(array("d", [model["advance"](component, step, history[-1])]), states)
    history.append(model["Engine"](*states))
if world.rank == 0:
    Path("turbine.csv").write_text(model["as_table"](history))
    Path("turbine.svg").write_text(model["as_plot"](history))
