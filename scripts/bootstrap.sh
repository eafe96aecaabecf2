# Sourced by the scripts beside it, from the repository's root.

# Put uv on PATH, installing it into .tools if the machine has none.
find_uv() {
    PATH="$PATH:$PWD/.tools/bin"
    uv --version >/dev/null 2>&1 && return
    PATH="$PWD/.tools/bin:$PATH"
    uv --version >/dev/null 2>&1 && return
    echo "Installing uv into .tools" >&2
    python3 -m pip install --quiet --upgrade --only-binary :all: --target .tools uv >&2 ||
        curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL="$PWD/.tools/bin" sh >&2 ||
        true
    hash -r
    uv --version >/dev/null 2>&1 && return
    echo "uv could not be installed; check the network, or install pip, curl or uv itself." >&2
    exit 1
}

# Bring .venv up to date with the lock, and put it on PATH.
set_up() {
    local stamp=.venv/footwork.stamp wanted
    wanted="$PWD $(cat .python-version pyproject.toml requirements.lock | cksum)"
    if [ ! -x .venv/bin/python ] || [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        find_uv
        # uv fetches the Python of .python-version if the machine has none.
        .venv/bin/python -V 2>/dev/null | grep -qF " $(cat .python-version)." || uv venv --clear .venv
        uv pip install --python .venv --require-hashes --requirements requirements.lock
        uv pip install --python .venv --no-deps --editable .
        echo "$wanted" >"$stamp"
    fi
    PATH="$PWD/.venv/bin:$PATH"
}

# Install Chromium if there is none: Debian's where that needs no password, or else Playwright's.
set_up_browser() {
    python -c 'from footwork.web.browser.chromium import on_path; exit(not on_path())' && return
    if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
        apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
            --no-install-recommends chromium-headless-shell fonts-dejavu-core >&2 && return
        playwright install-deps chromium >&2
    fi
    playwright install chromium >&2
}

# Install WebArena-Verified's scorer apart, since it pins an older Pydantic.
set_up_verifier() {
    local folder=.tools/verifier
    if [ ! -x $folder/bin/webarena-verified ]; then
        find_uv
        uv venv --quiet --clear --python 3.14 $folder
        uv pip install --quiet --python $folder webarena-verified==1.2.3
    fi
    PATH="$PATH:$PWD/$folder/bin"
}
