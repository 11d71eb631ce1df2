#!/bin/sh
# Runs the tests against the real agent hosts, where nothing but loopback can be reached. Arguments go to pytest.
# Each host gets an empty home and no account or key, and one that is not on PATH is skipped.
# It needs Linux with unshare, ip, bubblewrap, socat and ripgrep, and Node.js 26. Prepare it once:
#
#   ./setup.sh test tests/hosts/test_install.py
#   ./setup.sh models pull
#   npm install -g --allow-scripts=opencode-ai,openclaw @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 \
#     opencode-ai@1.19.6 openclaw@2026.9.6 @google/gemini-cli@0.72.0 @github/copilot@1.0.102 @modelcontextprotocol/client
#   npm install -g --allow-scripts=@opencode/cli --prefix ~/opencode2 @opencode/cli@2.2.5  # it has an `opencode` too
#   pipx install 'hermes-agent[mcp]==0.19.0'
#   export PATH=$PATH:~/opencode2/bin NODE_PATH=$(npm root --global)
cd "$(dirname "$0")/../.." || exit
[ "$(id -u)" = 0 ] || as_root=--map-root-user
export TALK_TEST_HOSTS=1
exec unshare --net $as_root sh -c 'ip link set lo up && exec "$@"' sh "${PYTHON:-.venv/bin/python}" -m pytest \
  tests/hosts/test_real_hosts*.py tests/cli/test_mcp_in_the_room.py "$@"
