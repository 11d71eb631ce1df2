#!/bin/sh
# Installs what is missing, then runs talk with these arguments; `./setup.sh test` runs the checks instead.
# With no arguments, it puts `talk` on PATH and installs the skill for the coding agents that it finds.
for python in "${PYTHON:-python3}" python3.14 python3.13 python3.12 python3.11 python; do
  if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    exec "$python" "$(dirname "$0")/tools/bootstrap.py" "$@"
  fi
done
echo "[talk] error: Python 3.11 or later was not found. Install it, or set PYTHON to its path." >&2
exit 1
