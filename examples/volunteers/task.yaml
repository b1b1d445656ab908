# yaml-language-server: $schema=../../docs/task.schema.json
# Counts the primes up to a limit, and adds up their reciprocals, on machines that nobody trusts.
name: primes
verify: 0.001

params:
  blocks: 40
  size: 25000

subtasks:
  sieve:
    foreach: {b: 1..$blocks}
    outputs: [primes/$b]
    run: seq $(((b - 1) * size + 1)) $((b * size)) | factor | awk 'NF == 2 { print $2 }' > primes/$b

  total:
    inputs: [primes/*]
    outputs: [total.txt]
    run: cat primes/* | awk '{ sum += 1 / $1 } END { printf "%d %.17g\n", NR, sum }' > total.txt
    # The last digits depend on the order in which a volunteer's locale lists the files.
    compare: |
      cat "$ARTEL_A/total.txt" "$ARTEL_B/total.txt" |
        awk 'NR == 1 { count = $1; sum = $2 } END { exit !(NR == 2 && $1 == count && ($2 - sum) ^ 2 < 1e-20) }'
