#!/usr/bin/env bash
# Runs tests/live against a real llama.cpp server with a tiny model, setting both up on first use.
#
#   scripts/real_model.sh [PYTEST ARGUMENTS]    start the server, run the tests, stop it
#   scripts/real_model.sh --serve               only serve, until interrupted
#
# WALKON_LLAMA_DIR holds the server (env/) and the model (smol.gguf). A llama-server on PATH is used as it is.
set -euo pipefail
cd "$(dirname "$0")/.."

python=${PYTHON:-.venv/bin/python}
cache=${WALKON_LLAMA_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/walkon/llama}
mkdir -p "$cache"

server=$(command -v llama-server || echo "$cache/env/bin/llama-server")
if [[ ! -x $server ]]; then
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "Put llama-server on PATH, or install micromamba so that this script can fetch it." >&2
        exit 1
    }
    "$installer" create --yes --prefix "$cache/env" --channel conda-forge 'llama.cpp=*=cpu*'
fi

if [[ ! -f $cache/smol.gguf ]]; then
    "$python" -m venv "$cache/converter"
    "$cache/converter/bin/pip" install --quiet gguf huggingface-hub ml-dtypes safetensors
    "$cache/converter/bin/python" scripts/make_gguf.py "$cache/smol.gguf"
fi

port=$("$python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
log=$cache/server-$port.log
"$server" --model "$cache/smol.gguf" --alias smollm2 --host 127.0.0.1 --port "$port" \
    --ctx-size 2048 --parallel 1 --threads 1 --jinja >"$log" 2>&1 &
pid=$!
trap 'kill "$pid" 2>/dev/null || true; wait "$pid" 2>/dev/null || true; rm -f "$log"' EXIT

deadline=$((SECONDS + 120))
until curl --silent --fail --noproxy '*' --output /dev/null "http://127.0.0.1:$port/health"; do
    if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
        echo "llama-server did not start:" >&2
        tail -n 20 "$log" >&2
        exit 1
    fi
    sleep 0.5
done

export WALKON_LIVE_MODEL_URL=http://127.0.0.1:$port/v1
if [[ ${1:-} == --serve ]]; then
    echo "model: {base_url: \"$WALKON_LIVE_MODEL_URL\", name: smollm2, context_tokens: 2048}"
    wait "$pid"
else
    "$python" -m pytest tests/live "$@"
fi
