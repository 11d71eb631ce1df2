"""The hooks' judgements on text."""

import re
from collections.abc import Mapping
from difflib import SequenceMatcher

from talk.text.words import words

LONGEST_READ_BACK = 200  # characters
COMPARED_WORDS, SAME = 400, 0.8
_LEAD = r"((oh|ok|okay|hey|please|actually|um|uh|whoa|sorry|but|just|\w+(?= (stop|wait)$)) )*"
_HALT = "stop|wait|hold on|hang on|hold it|halt|pause|cancel|abort|no|nope|don't|do not|never mind|para|espera|alto"
_HALTS = re.compile(rf"{_LEAD}({_HALT})\b(?! (problem|worries|rush|hurry|forget|worry)\b)")
_REFUSES = re.compile(rf"{_LEAD}(i )?(deny|denied|refuse|refused|reject|rejected|decline|nah|negative|not now|never)\b")


def halts(text: str) -> bool:
    """Whether any sentence or clause tells the agent to hold off. A call blocked by mistake is merely tried again."""
    return any(_HALTS.match(" ".join(words(part))) for part in re.split(r"[.!?,;\n]", text))


def refuses(text: str) -> bool:
    return halts(text) or bool(_REFUSES.match(" ".join(words(text))))


def is_same_reply(final: str, spoken: str) -> bool:
    """Whether one is in the other, give or take a few words: agents often add detail on the screen."""
    one, other = words(final)[:COMPARED_WORDS], words(spoken)[:COMPARED_WORDS]
    shared = sum(block.size for block in SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks())
    return shared >= SAME * len(one) or (len(other) >= 6 and shared >= SAME * len(other) and len(one) < 3 * len(other))


def read_back(who: str, tool: str, given: Mapping[str, object]) -> tuple[str, bool]:
    """The permission prompt in words, and whether they tell all that would be allowed."""
    command = given.get("command") or given.get("cmd")
    if command and tool != "apply_patch":
        text = " ".join(map(str, command)) if isinstance(command, list) else str(command)
        # The voice leaves out marks and shortens paths, and in a command either can change everything.
        is_plain = len(text) <= LONGEST_READ_BACK and bool(re.fullmatch(r"[\w .-]+", text))
        more = ", and more that is on the screen" * (len(text) > LONGEST_READ_BACK)
        return f"{who} asks to run: {' '.join(text[:LONGEST_READ_BACK].split())}{more}.", is_plain
    target = next((str(given[key]) for key in ("file_path", "path", "url", "description") if given.get(key)), "")
    action = f"{who} asks to use {tool.replace('__', ' ')}"
    return f"{action}: {target[:LONGEST_READ_BACK]}." if target else f"{action}.", False
