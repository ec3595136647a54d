#!/usr/bin/env bash
# Runs a command beside a throwaway PostgreSQL, whose address it finds in WALKON_TEST_POSTGRES.
#   scripts/with_postgres.sh pytest tests/storage tests/service
set -euo pipefail

if [ $# -eq 0 ]; then
    echo "Usage: $0 COMMAND..." >&2
    exit 2
fi

find_binaries() {
    local folder
    for folder in "$(dirname "$(command -v initdb || echo /none/initdb)")" \
        $(printf '%s\n' /usr/lib/postgresql/*/bin | sort -rV); do
        if [ -x "$folder/initdb" ] && [ -x "$folder/postgres" ]; then
            echo "$folder"
            return
        fi
    done
    return 1
}

if ! bin=$(find_binaries); then
    if ! command -v apt-get >/dev/null; then
        echo "Install PostgreSQL, and put its initdb on PATH." >&2
        exit 1
    fi
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" -eq 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends postgresql >&2
    bin=$(find_binaries)
fi

home=$(mktemp -d /tmp/walkon-postgres.XXXXXX)

# PostgreSQL refuses to run as root.
server() (
    cd "$home"
    if [ "$(id -u)" -eq 0 ]; then runuser -u nobody -- "$bin/$1" "${@:2}"; else "$bin/$1" "${@:2}"; fi
)

clean_up() {
    server pg_ctl -D data -m immediate stop >/dev/null 2>&1 || true
    rm -rf "$home"
}
trap clean_up EXIT

password=$(python3 -c 'import secrets; print(secrets.token_hex(12))')
echo "$password" >"$home/password"
[ "$(id -u)" -ne 0 ] || chown -R nobody "$home"
server initdb -D data -U walkon --auth=scram-sha-256 --pwfile=password -E UTF8 --no-locale --no-sync >/dev/null

# Another program may take the port between finding it and listening on it.
for try in 1 2 3; do
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    options="-p $port -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off -c max_connections=300"
    server pg_ctl -D data -l log -w -o "$options" start >/dev/null && break
    if [ "$try" -eq 3 ]; then
        cat "$home/log" >&2
        exit 1
    fi
done

WALKON_TEST_POSTGRES="postgresql://walkon:$password@127.0.0.1:$port/postgres" "$@"
