#!/usr/bin/env bash
# Starts a small market on this machine, posts three tasks to it, and removes it again.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
# $ARTEL, or else the one that is installed, or else this checkout's.
artel=$(PATH=$PATH:$here/../../build command -v "${ARTEL:-artel}") || { echo "build artel, or set ARTEL" >&2 && exit 2; }
artel=$(realpath "$artel")
folder=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$folder"' EXIT
cd "$folder"

# Below the ports that the kernel hands out.
"$artel" init keys --board "127.0.0.1:${PORT:-$((20000 + RANDOM % 10000))}" >/dev/null
"$artel" invite keys --role user --name ann -o ann.pool >/dev/null
"$artel" board --dir board --pool keys/board.pool 2>board.log &
export ARTEL_POOL=$PWD/ann.pool

agent() { "$artel" agent --dir "$1" --name "$1" --pool keys/agent.pool "${@:2}" 2>"$1.log" & }
agent campus-1 --cores 1 --speed 0.1 --cluster campus --price 0.2
agent cloud-1 --cores 2 --speed 1 --cluster cloud --price 3
agent cloud-2 --cores 2 --speed 1 --cluster cloud --price 3
agent university --cores 0 --role provider --serves campus --price-rules "$here/rules.yaml"
agent company --cores 0 --role provider --serves cloud --pricing adaptive
agent broker --cores 0 --role broker --policy deadline
for _ in {1..300}; do
  (($("$artel" nodes 2>/dev/null | wc -l) > 6)) && break
  sleep 0.1
done

post() {
  printf '\n== %s\n' "$1"
  local task
  task=$("$artel" submit "$here/task.yaml" "${@:2}")
  "$artel" wait "$task" >/dev/null 2>&1 || true
  "$artel" status "$task" | grep -E '^(state|reason|budget|award)'
  "$artel" explain "$task" | sed -n '/^PROVIDER/,/^$/p'
}
post "With ten minutes, the cheap cluster will do"
post "With two, only the dear one is in time" --set deadline=2m
post "With two and a budget of 50, neither will" --set deadline=2m --set budget=50

printf '\n== The accounts\n'
"$artel" accounts
