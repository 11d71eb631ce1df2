"""What a tool call would do. Whatever is not known to be harmless counts as a change."""

import re
import sys
from collections.abc import Mapping

from talk.agents.request import Effect
from talk.hosts.hooks.mcp_calls import own_tool
from talk.hosts.hooks.read_only import is_read_only
from talk.hosts.hooks.shell import TALK_PROGRAMS, Word, simple_commands

# fmt: off
SHELL_TOOLS = (
    "Bash", "PowerShell", "shell", "exec_command", "bash", "exec", "terminal", "run_shell_command", "Shell",
    "run_in_terminal",
)
READING_TOOLS = (
    # Claude Code and Codex
    "Read", "Grep", "Glob", "LS", "LSP", "NotebookRead", "WebFetch", "WebSearch", "ToolSearch", "ListAgents",
    "TaskGet", "TaskList", "TaskOutput", "BashOutput", "ListMcpResourcesTool", "ReadMcpResourceTool",
    "read_file", "list_dir", "grep_files", "view_image", "web_search", "tool_search",
    "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource",
    # OpenCode, OpenClaw and Hermes
    "read", "glob", "grep", "list", "ls", "skill", "webfetch", "websearch", "web_fetch", "memory_search", "memory_get",
    "tool_describe", "search_files", "web_extract", "skill_view", "skills_list",
    # Gemini CLI
    "list_directory", "read_many_files", "grep_search", "google_web_search", "activate_skill", "update_topic",
    "list_background_processes", "read_background_output",
    # Copilot CLI, VS Code and Cursor
    "read_bash", "list_bash", "read_powershell", "list_powershell", "read_agent", "list_agents",
    "file_search", "semantic_search", "get_errors", "get_changed_files", "fetch_webpage", "get_terminal_output",
    "List", "ReadLints", "Fetch",
)
# fmt: on
READING_ACTIONS = ("list", "poll", "log", "wait")  # of `process`, by which OpenClaw and Hermes follow a command
RETURNING_TOOLS = ("SubagentHandback", "StructuredOutput", "complete_task")  # a stopped subagent must still return
TALK_COMMANDS: dict[tuple[str, ...], Effect] = {
    ("speak",): "speaks",
    ("bus", "post"): "speaks",
    ("listen",): "exempt",
    ("stop",): "exempt",
    ("mute",): "exempt",
    ("bus", "read"): "exempt",
    ("bus", "wait"): "exempt",
    ("bus", "tail"): "exempt",
}
_WRITES_FILE = re.compile(r"-o|--output|--timeline")
_DIFFERS_IN_POWERSHELL = re.compile(r"""\\['";|&\s]|[‘’‚‛“”„]""")  # it has other quotes, and another escape


def effect_of(tool: str, given: Mapping[str, object]) -> Effect:
    """Says what a call of that tool would do with the `given` input."""
    if name := own_tool(tool):
        return TALK_COMMANDS[tuple(name.split("_"))]
    if tool in RETURNING_TOOLS:
        return "exempt"
    if tool in READING_TOOLS or (tool == "process" and given.get("action") in READING_ACTIONS):
        return "reads"
    line = given.get("command") or given.get("cmd")
    if tool not in SHELL_TOOLS or not isinstance(line, str):
        return "changes"
    may_be_powershell = tool == "PowerShell" or sys.platform == "win32"
    if may_be_powershell and _DIFFERS_IN_POWERSHELL.search(line):
        return "changes"
    commands = simple_commands(line)
    if not commands:
        return "changes"
    if len(commands) == 1 and commands[0][0].text in TALK_PROGRAMS:
        return _effect_of_talk(commands[0][1:])
    return "reads" if all(map(is_read_only, commands)) else "changes"


def _effect_of_talk(arguments: list[Word]) -> Effect:
    if any(word.may_hide_option or _WRITES_FILE.match(word.text) for word in arguments):
        return "changes"
    texts = tuple(word.text for word in arguments)
    return TALK_COMMANDS.get(texts[:1]) or TALK_COMMANDS.get(texts[:2]) or "changes"
