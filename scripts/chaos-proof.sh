#!/usr/bin/env bash
# Builds Belfry without one guard at a time, and passes only if the chaos test then fails for that reason.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# without WHAT COMPLAINT SED-SCRIPT FILE...
without() {
  local what=$1 complaint=$2 change=$3 replaced=() file copy
  shift 3
  for file in "$@"; do
    copy="$work/${file//\//_}"
    sed -E "$change" "$file" >"$copy"
    if cmp -s "$file" "$copy"; then echo "$file no longer has what this script takes out." >&2; exit 1; fi
    replaced+=("\"$PWD/$file\": \"$copy\"")
  done
  (IFS=,; echo "{\"Replace\": {${replaced[*]}}}") >"$work/overlay.json"
  go build -overlay "$work/overlay.json" -o "$work/belfry" .
  if go test -count=1 -run TestChaos ./test/chaos -binary="$work/belfry" >"$work/log" 2>&1 || ! grep -q "$complaint" "$work/log"; then
    cat "$work/log"
    echo "Without $what, the chaos test did not say: $complaint" >&2
    exit 1
  fi
  echo "Without $what: $complaint."
}

without 'the unique index' 'a tick has two runs' 's/UNIQUE (INDEX .run_tick)/\1/' ent/migrations/*/00001_initial.sql
without fencing 'an attempt that had lost its lease wrote the result' \
  's/ AND runs.epoch = v.epoch AND runs.finished_at IS NULL//; s/(l|earlier)\.interrupt\(target.ErrLeaseLost\)/_ = target.ErrLeaseLost/' \
  internal/run/end.go internal/engine/lease.go
