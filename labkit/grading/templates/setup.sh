#!/usr/bin/env bash
# Gradescope runs this once, to build the autograder's image.
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"
umask 022

if python3 -c '
import sys, ensurepip
sys.exit(sys.version_info < (3, 11) or sys.version_info.releaselevel != "final")' 2>/dev/null
then
    python3 -m venv "$root/venv"
else
    # Ubuntu 22.04 has Python 3.10, and only a release candidate of 3.11. uv fetches a release.
    if ! python3 -m pip --version >/dev/null 2>&1; then
        apt-get update
        DEBIAN_FRONTEND=noninteractive apt-get install -y python3-pip
    fi
    python3 -m pip install --no-cache-dir --target "$root/uv" uv
    UV_PYTHON_INSTALL_DIR="$root/python" "$root/uv/bin/uv" venv --seed --python 3.13 "$root/venv"
fi

"$root/venv/bin/python" -m pip install --no-cache-dir "$root"/source/labkit_course-*.whl
# If the lab needs other packages, install them here in the same way.

# List the fonts now, and not for each submission.
MPLCONFIGDIR="$root/matplotlib" "$root/venv/bin/python" -c 'import matplotlib.font_manager'
