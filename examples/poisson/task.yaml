# yaml-language-server: $schema=../../docs/task.schema.json
# Strips of a grid relax side by side and swap their edges, until the residual over all of them is small.
name: poisson

params:
  size: 64          # points along each side
  strips: 4
  tolerance: 1e-6   # of the residual, over that of the first guess
  cap: 100000       # rounds. Raising it reuses those that were run

until: {t: converged/$t}

subtasks:
  init:
    foreach: {p: 1..$strips}
    inputs: [poisson.py]
    outputs: [u/0/$p, edges/0/$p]
    preload: [numpy]
    run: python3 poisson.py init $size $strips $p

  # A strip reads its own state, and the edges of its two neighbours.
  relax:
    foreach: {t: 1..$cap, p: 1..$strips}
    inputs:
      - poisson.py
      - u/$((t-1))/$p
      - "edges/$((t-1))/$((p > 1 ? p - 1 : p))"
      - "edges/$((t-1))/$((p < strips ? p + 1 : p))"
    outputs: [u/$t/$p, edges/$t/$p]
    preload: [numpy]
    run: python3 poisson.py relax $size $strips $p $t

  # All strips wait for the judge, so it looks only at every tenth round.
  judge:
    foreach: {t: 10..$cap..10}
    inputs: [poisson.py, u/$t/*]
    optional_outputs: [converged/$t]
    preload: [numpy]
    run: python3 poisson.py judge $size $strips $t $tolerance

  # Outside the loop, $t is its last round.
  gather:
    inputs: [poisson.py, u/$t/*]
    outputs: [solution.csv]
    run: python3 poisson.py gather $size $strips $t > solution.csv

  check:
    inputs: [poisson.py, solution.csv]
    run: python3 poisson.py whole $size $strips $tolerance | cmp - solution.csv

results: [solution.csv]
