# Sourced by the other scripts: makes .venv with the Python of .python-version, and installs judou into it with the
# extras named in $extras.
cd "$(dirname "$0")/.."
wanted=$(cat .python-version)

is_wanted() {
    [ "$("$1" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null)" = "$wanted" ]
}

find_python() {
    if [ -n "${PYTHON:-}" ]; then set -- "$PYTHON"; else set -- "python$wanted" python3; fi
    for python; do
        if is_wanted "$python"; then return; fi
    done
    echo "judou needs Python $wanted: install it, or name it in PYTHON (tried: $*)" >&2
    exit 1
}

if ! is_wanted .venv/bin/python || [ ! -d ".venv/lib/python$wanted" ]; then
    find_python
    echo "Making a new .venv with Python $wanted ..." >&2
    rm -rf .venv
    "$python" -m venv .venv
fi
stamp=".venv/installed$extras"
if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing judou$extras into .venv ..." >&2
    [ -x .venv/bin/pip ] || .venv/bin/python -m ensurepip --default-pip >/dev/null
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --upgrade pip
    .venv/bin/python -m pip install --quiet --editable ".$extras"
    cp pyproject.toml "$stamp"
fi
