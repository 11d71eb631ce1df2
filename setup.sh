#!/bin/sh
# Installs what is missing, then runs talk with these arguments; `./setup.sh test` runs the checks instead.
# With no arguments, it puts `talk` on PATH and installs the skill for the coding agents that it finds.
# Any Python from 3.8 on can start it. talk itself runs on the one in .python-version, which it finds or downloads.
root=$(dirname "$0")
version=$(tr -d '\r' <"$root/.python-version")
where='import sys; sys.exit(1) if sys.version_info < (3, 8) else print(sys.executable)'
for name in "${PYTHON:-python3}" python3 python "python$version" \
  python3.15 python3.13 python3.12 python3.11 python3.10 python3.9 python3.8 uv; do
  if [ "$name" = uv ]; then name=$(cd / && uv python find --no-python-downloads 2>/dev/null) || continue; fi
  # Asked outside the checkout too: in it, pyenv runs no Python at all unless it has the one in .python-version.
  if python=$("$name" -c "$where" 2>/dev/null || (cd / && "$name" -c "$where" 2>/dev/null)); then
    exec "$python" "$root/tools/set_up.py" "$@"
  fi
done
echo "[talk] error: no Python of 3.8 or later was found. Install Python $version, or set PYTHON to the path of one." >&2
exit 1
