# Sourced by the other scripts: makes .venv, and installs judou into it with the extras named in $extras.
cd "$(dirname "$0")/.."
python=
for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        python=$candidate
        break
    fi
done
if [ -z "$python" ]; then
    echo "judou needs Python 3.11 or later: install it, or name it in PYTHON" >&2
    exit 1
fi
stamp=".venv/installed$extras"
if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing judou$extras into .venv ..." >&2
    [ -x .venv/bin/pip ] || "$python" -m venv .venv
    .venv/bin/python -m pip install --quiet --disable-pip-version-check --upgrade pip
    .venv/bin/python -m pip install --quiet --editable ".$extras"
    cp pyproject.toml "$stamp"
fi
