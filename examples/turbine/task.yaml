# yaml-language-server: $schema=../../docs/task.schema.json
# The components of a gas turbine take implicit steps side by side, and read each other's states after each.
name: turbine

params:
  steps: 500    # of 20 ms. More reuses those that were run
  components: [compressor, combustor, turbine, shaft, governor]

subtasks:
  init:
    foreach: {c: $components}
    inputs: [turbine.py]
    outputs: [state/0/0/$c]
    worker: python3 turbine.py worker

  step:
    foreach: {t: 1..$steps, c: $components}
    inputs: [turbine.py, state/$(((t-1)/100))/$((t-1))/*]
    outputs: [state/$((t/100))/$t/$c]
    worker: python3 turbine.py worker

  # Each hundred steps become one file, so that the agents need not keep thousands until the end.
  record:
    foreach: {h: 0..$((steps/100))}
    inputs: [turbine.py, state/$h/*/*]
    outputs: [history/$h]
    run: python3 turbine.py record $h > history/$h

  plot:
    inputs: [turbine.py, history/*]
    outputs: [turbine.csv, turbine.svg]
    run: python3 turbine.py plot

  check:
    inputs: [turbine.py, turbine.csv]
    run: python3 turbine.py whole $steps | cmp - turbine.csv

results: [turbine.csv, turbine.svg]
