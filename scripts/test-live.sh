#!/usr/bin/env bash
# Runs a model schedule, an agent with a tool and ten sales summaries against a real model.
#
# With BELFRY_LIVE_URL and BELFRY_LIVE_MODEL set it uses that endpoint; BELFRY_LIVE_KIND
# (OPENAI_COMPATIBLE) and BELFRY_LIVE_KEY are optional. Otherwise it serves SmolLM2 on loopback with
# llama.cpp, taken from PATH or installed with micromamba, and keeps both in BELFRY_LIVE_CACHE.
set -euo pipefail
cd "$(dirname "$0")/.."

serve_local_model() {
	local cache=${BELFRY_LIVE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/belfry-live}
	export BELFRY_LIVE_MODEL=SmolLM2-360M-Instruct
	local weights=$cache/$BELFRY_LIVE_MODEL.gguf
	mkdir -p "$cache"

	PATH=$PATH:$cache/env/bin
	if ! command -v llama-server >/dev/null; then
		if ! command -v micromamba >/dev/null; then
			echo "Install llama.cpp or micromamba, or set BELFRY_LIVE_URL and BELFRY_LIVE_MODEL." >&2
			exit 1
		fi
		micromamba create --yes --quiet --prefix "$cache/env" --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
	fi
	if [ ! -f "$weights" ]; then
		python3 -m venv "$cache/venv"
		"$cache/venv/bin/pip" install --quiet numpy gguf huggingface_hub
		"$cache/venv/bin/python" scripts/live/convert.py "HuggingFaceTB/$BELFRY_LIVE_MODEL" "$weights.part"
		mv "$weights.part" "$weights"
	fi

	local port
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	llama-server --model "$weights" --alias "$BELFRY_LIVE_MODEL" --host 127.0.0.1 --port "$port" \
		--ctx-size 4096 --parallel 1 --temp 0 --jinja --chat-template-file scripts/live/chat.jinja >"$cache/server.log" 2>&1 &
	server=$!
	trap 'kill "$server" 2>/dev/null' EXIT
	until curl --silent --fail --output /dev/null "http://127.0.0.1:$port/health"; do
		if ! kill -0 "$server" 2>/dev/null; then
			cat "$cache/server.log" >&2
			exit 1
		fi
		sleep 1
	done
	export BELFRY_LIVE_URL=http://127.0.0.1:$port/v1
}

[ -n "${BELFRY_LIVE_URL:-}" ] || serve_local_model
go test -tags sqlite_fts5,live -count=1 -timeout 30m -v -run '^TestLive' ./internal/app
