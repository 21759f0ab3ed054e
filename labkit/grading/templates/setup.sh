#!/usr/bin/env bash
# Gradescope runs this once, to build the autograder's image.
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"
umask 022

usable() { "$1" -c 'import sys, ensurepip; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; }
python=python3
if ! usable "$python"; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install -y python3-venv
    if ! usable "$python"; then  # Ubuntu 22.04's own Python is 3.10
        apt-get install -y python3.11 python3.11-venv
        python=python3.11
    fi
fi

"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --no-cache-dir "$root"/source/labkit_course-*.whl
# If the lab needs other packages, install them here in the same way.
