#!/usr/bin/env bash
# Clones the committed tree by URL, and runs the main job from `make install` and from `make dist`,
# in an empty folder with no Go or Node on PATH. Needs curl and python3, whose web server is the job's target.
set -euo pipefail
work=$(mktemp -d)
pids=()
trap 'kill "${pids[@]}" 2>/dev/null; rm -rf "$work"' EXIT

git clone --quiet "file://$(git -C "$(dirname "$0")" rev-parse --show-toplevel)" "$work/clone"
make -C "$work/clone" install dist PREFIX="$work/prefix" >"$work/build.log"
tar -C "$work" -xzf "$work"/clone/dist/*.tar.gz
rm -rf "$work/clone"
grep -q riverqueue "$work"/belfry-*/THIRD_PARTY_NOTICES.txt

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }
await() { curl --silent --fail --retry 30 --retry-all-errors --retry-delay 1 "$1"; }
target=$(free_port)
echo 'It arrived.' >"$work/page.txt"
python3 -m http.server --bind 127.0.0.1 --directory "$work" "$target" 2>/dev/null >&2 &
pids+=($!)
await "http://127.0.0.1:$target/page.txt" >/dev/null

for binary in "$work/prefix/bin/belfry" "$work"/belfry-*/belfry; do
  cd "$(mktemp -d -p "$work")"
  address=127.0.0.1:$(free_port)
  bare=(env -i PATH=/nowhere BELFRY_LISTEN="$address" BELFRY_URL="http://$address")
  "${bare[@]}" "$binary" serve >serve.log 2>&1 &
  pids+=($!)
  await "http://$address/scheduler" | grep -q '<script'
  "${bare[@]}" "$binary" user create --email admin@example.com --name Admin --admin
  bare+=(BELFRY_TOKEN="$("${bare[@]}" "$binary" token create --email admin@example.com --name install)")
  "${bare[@]}" "$binary" apply -f - <<YAML
schedules:
  - name: First
    trigger: {cron: {expression: daily}}
    target: {handler: {name: http, config: {url: "http://127.0.0.1:$target/page.txt", method: GET}}}
YAML
  "${bare[@]}" "$binary" schedule run --wait First | grep 'It arrived.'
  "${bare[@]}" "$binary" demo >/dev/null
  "${bare[@]}" "$binary" schedule run --wait 'Demo: weekly dashboard' | grep Revenue
done
echo 'Both installations work.'
