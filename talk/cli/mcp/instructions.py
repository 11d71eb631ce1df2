"""Turns what the skill and the `[talk]` lines say of commands into words about tools."""

import re

from talk.hosts.install import skill

# The skill's paragraphs about the shell begin so. An example that follows one of them goes with it.
ABOUT_THE_SHELL = ("**Quote safely", "**Let it run")
SHELL_FROM = "## Other uses"
INTRODUCTION = (
    "Use these tools when the user asks to talk by voice or to hear something read aloud. "
    "Where you are told to run a talk command such as listen or speak, call the tool of that name."
)
_TOOL_COMMAND = r"talk (listen|speak|stop)(?: --stay)?"


def instructions() -> str:
    """Returns the skill without its advice on the shell. The steps come first, since a client may cut the end off."""
    _, _, body = skill.main_text().partition("\n# ")
    _title, *blocks = body.partition(SHELL_FROM)[0].strip().split("\n\n")
    kept = [INTRODUCTION]
    is_about_shell = False
    for block in blocks:
        is_about_shell = block.startswith(ABOUT_THE_SHELL) or (is_about_shell and block.startswith("```"))
        if not is_about_shell:
            kept.append(in_tool_words(_example_as_call(block)))
    return "\n\n".join(kept)


def _example_as_call(block: str) -> str:
    example = re.fullmatch(rf"( *)```sh\n *{_TOOL_COMMAND}(?: '(.*)')?\n *```", block)
    if not example:
        return block
    indent, tool, text = example.groups()
    return f'{indent}{tool}(text="{text}")' if text else f"{indent}{tool}()"


def in_tool_words(text: str) -> str:
    """Turns "run `talk listen --stay`" into "call `listen`"."""
    text = re.sub(
        r"\b[Rr]un(?= `talk (?:listen|speak|stop)\b)", lambda run: "Call" if run[0] == "Run" else "call", text
    )
    text = re.sub(r"`talk bus (?:wait|read)`", "`bus_read`", text)
    return re.sub(rf"`{_TOOL_COMMAND}`", r"`\1`", text)
