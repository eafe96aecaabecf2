# Sourced by each example's `run`, from that example's folder.
#
#   .state/login.env   the admin's name and password
#   .state/seed/       the app's data as seeded; never served
#   .state/live/       the copy that `run` serves

app=${PWD##*/}
mkdir -p .state
STATE=$(cd .state && pwd -P)
export STATE PYTHONPATH=${PWD%/*}

fail() {
    echo "$1" >&2
    exit 1
}

# need PROGRAM REMEDY
need() {
    command -v "$1" >/dev/null || fail "$1 is missing; $2."
}

# begin DEFAULT_PORT ADMIN: claim the example and its port, and load the admin's login.
begin() {
    export PORT=${PORT:-$1}
    [[ $PORT =~ ^[1-9][0-9]{0,4}$ ]] && ((PORT < 65536)) ||
        fail "PORT is '$PORT'; give a number from 1 to 65535."
    need python3 "install Python 3.14 or newer"
    # The server inherits the lock: a second `run` would replace the data under it.
    exec 9>>"$STATE/running"
    python3 -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX | fcntl.LOCK_NB)' 2>/dev/null ||
        fail "The $app is already running from this folder; stop it first."
    python3 -c 'import socket, sys; socket.create_server(("127.0.0.1", int(sys.argv[1])))' \
        "$PORT" 2>/dev/null || fail "Port $PORT cannot be opened; set PORT to a free one."
    # `reset` runs the interpreter itself: a version manager's shim takes longer than the work.
    ln -sf "$(python3 -c 'import sys; print(sys.executable)')" "$STATE/python"

    local prefix
    prefix=$(echo "$app" | tr '[:lower:]' '[:upper:]')
    if [ ! -s "$STATE/login.env" ]; then
        rm -f "$STATE/seed.stamp"
        (
            umask 077
            random_text >"$STATE/secret"
            printf 'export %s_USER=%s\nexport %s_PASSWORD=%s\n' \
                "$prefix" "$2" "$prefix" "$(random_text)" >"$STATE/login.env"
        )
    fi
    source "$STATE/login.env"
}

random_text() {
    "$STATE/python" -c 'import secrets; print(secrets.token_hex(16))'
}

# when_changed STEP FILE...: run the function STEP, unless it has already run on these files.
when_changed() {
    local step=$1 stamp=$STATE/$1.stamp wanted
    shift
    wanted="$STATE $(cat "$@" | cksum)"
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
    rm -f "$stamp"
    "$step"
    echo "$wanted" >"$stamp"
}

# seed_once FILE...: fill .state/seed with the function `fill`, which finds it in $DATA.
seed_once() {
    when_changed seed "$@" run ../common/people.py
}

seed() {
    echo "Seeding the $app" >&2
    rm -rf "$STATE/seed"
    mkdir -m 700 "$STATE/seed"
    DATA=$STATE/seed fill
}

# Make .state/live a new copy of the seed, and name it in $DATA.
go_live() {
    export DATA=$STATE/live
    rm -rf "$DATA"
    cp -Rp "$STATE/seed" "$DATA"
}

announce() {
    echo "Serving the $app at http://127.0.0.1:$PORT/"
    printf 'To load its login: source %q\n' "$PWD/.state/login.env"
}
