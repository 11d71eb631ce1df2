"""A model's reasoning is not for saying."""

import re

_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<reasoning>": "</reasoning>", "<!--": "-->"}
_OPENER = re.compile(f"(?<!`)(?ai:{'|'.join(_TAGS)})")  # after a backtick, a tag is being talked about
_LONGEST_TAG = max(map(len, _TAGS.values()))


class WithoutThinking:
    """Drops <think>...</think> and its like from a stream, even where a tag is split between chunks.

    A tag that follows words on its line and is never closed was only mentioned, and the end gives back what it took.
    """

    def __init__(self) -> None:
        self._before = " "
        self._unread = ""
        self._closer = ""
        self._follows_words = False
        self._taken: list[str] = []

    def feed(self, chunk: str) -> str:
        text, at, kept = self._before + self._unread + chunk, 1, []
        while tag := (re.compile(self._closer, re.A | re.I) if self._closer else _OPENER).search(text, at):
            kept.append(self._kept(text[at : tag.start()]))
            at, self._closer = tag.end(), "" if self._closer else _TAGS[tag[0].lower()]
            self._taken = [f"{tag[0].strip('<!->')} "]
        tags = [self._closer] if self._closer else _TAGS
        starts = (n for n in range(max(len(text) - _LONGEST_TAG, at), len(text)) if text[n] in "<-")
        clear = next((n for n in starts if any(tag.startswith(text[n:].lower()) for tag in tags)), len(text))
        self._before, self._unread = text[clear - 1], text[clear:]
        return "".join(kept) + self._kept(text[at:clear])

    @property
    def takes_the_rest(self) -> bool:
        """Whether a tag that opened a line is still open."""
        return bool(self._closer) and not self._follows_words

    def finish(self) -> str:
        taken, unread, self._taken, self._unread = self._taken, self._unread, [], ""
        if not self._closer:
            return unread
        return "".join([*taken, unread]) if self._follows_words else ""

    def _kept(self, text: str) -> str:
        if self._closer:
            self._taken += [text] * self._follows_words
            return ""
        _, breaks, line = text.rpartition("\n")
        self._follows_words = (self._follows_words and not breaks) or any(map(str.isalnum, line))
        return text
