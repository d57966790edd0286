#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image. It expects Ubuntu 22.04 or later.
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}
umask 022

python=python3
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    python=python3.11
fi
if ! { "$python" -c 'import ensurepip' && command -v git && command -v setpriv; } >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y git util-linux "$python" "$python-venv"
fi

"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --no-cache-dir -r "$root/source/requirements.txt"
