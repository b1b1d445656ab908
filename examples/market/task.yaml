# yaml-language-server: $schema=../../docs/task.schema.json
name: primes
params: {budget: 100, deadline: 10m}
budget: $budget
deadline: $deadline
subtasks:
  count:
    foreach: {block: 0..3}
    outputs: [counts/$block]
    estimate: 5s
    cache: false
    run: seq $((block * 50000)) $((block * 50000 + 49999)) | factor | awk 'NF == 2' | wc -l > counts/$block
