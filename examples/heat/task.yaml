# yaml-language-server: $schema=../../docs/task.schema.json
# Torches spiral over a metal plate. The plate is cut into strips, which swap edges with their neighbours at every step.
name: heat

vars:
  n: 8          # strips
  steps: 60
  sweeps: 40    # passes over a strip in one step, and so the rows in an edge: at most height / n
  width: 1280
  height: 800

subtasks:
  compile:
    inputs: [solver.c]
    outputs: [solver]
    run: cc -O2 -ffp-contract=off -o solver solver.c -lm

  init:
    foreach: {p: 1..$n}
    inputs: [solver]
    outputs: [strip/0/$p, top/0/$p, bottom/0/$p]
    run: ./solver init $p strip/0/$p top/0/$p bottom/0/$p

  step:
    foreach: {t: 1..$steps, p: 1..$n}
    inputs:
      - solver
      - bottom/$((t-1))/$(((p+n-2)%n+1))  # of the strip above; the last strip lies above the first
      - strip/$((t-1))/$p
      - top/$((t-1))/$((p%n+1))           # of the strip below
    outputs: [strip/$t/$p, top/$t/$p, bottom/$t/$p]
    run: ./solver step $t $p bottom/*/* strip/*/* top/*/* strip/$t/$p top/$t/$p bottom/$t/$p

  draw:
    inputs: [solver, strip/$steps/*]
    outputs: [heat.txt, heat.png]
    run: ./solver join strip/$steps heat.txt heat.png

results: [heat.png, heat.txt]
