"""`talk mcp`, with the official Python client."""

import os

from tests.support.commands import TALK
from tests.support.mcp_client import McpClient


def test_two_agents_exchange_text(tmp_path):
    with (tmp_path / "log").open("w") as log, McpClient([*TALK, "mcp"], os.environ, log) as client:
        assert [tool.name for tool in client.tools()] == ["listen", "speak", "stop", "bus_post", "bus_read"]
        client.call("bus_post", text="Please review.", agent="iris")
        assert client.call("bus_read").content[0].text == "[talk] from iris on the bus\nPlease review."
        assert client.call("bus_read").structured_content["outcome"] == "empty"
