#!/bin/sh
# Runs the tests against the real agent hosts, where nothing but loopback can be reached. Arguments go to pytest.
cd "$(dirname "$0")/../.." || exit
[ "$(id -u)" = 0 ] || as_root=--map-root-user
export TALK_TEST_HOSTS=1
exec unshare --net $as_root sh -c 'ip link set lo up && exec "$@"' sh "${PYTHON:-.venv/bin/python}" -m pytest \
  tests/hosts/test_real_hosts*.py tests/cli/test_mcp_in_the_room.py "$@"
