# yaml-language-server: $schema=../../docs/task.schema.json
# One small sum for each number, by a worker in Python and by one in C.
name: workers

params:
  last: 999

subtasks:
  python:
    foreach: {n: 1..$last}
    inputs: [collatz.py, artel_worker.py]
    outputs: [python/$n]
    worker: python3 collatz.py

  compile:
    inputs: [collatz.c, artel_worker.h]
    outputs: [collatz]
    run: cc -O2 -o collatz collatz.c -lcjson

  c:
    foreach: {n: 1..$last}
    inputs: [collatz]
    outputs: [c/$n]
    worker: ./collatz

  compare:
    inputs: [python/*, c/*]
    outputs: [longest.txt]
    run: diff -r python c && grep -r . c | sort -t ":" -k2n | tail -1 > longest.txt
