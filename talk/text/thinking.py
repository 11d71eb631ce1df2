"""Removes a chat model's reasoning, which is not to be said, from a stream of text."""

import re

# Each opening tag, with its closing one.
_TAGS = {"<think>": "</think>", "<thinking>": "</thinking>", "<reasoning>": "</reasoning>", "<!--": "-->"}
_OPENER = re.compile(f"(?<!`)(?ai:{'|'.join(_TAGS)})")  # after a backtick, a tag is being talked about
_LONGEST_TAG = max(map(len, _TAGS.values()))


class WithoutThinking:
    """Drops <think>...</think> and its like from a stream, even where a tag is split between chunks.

    A tag that follows words on its line and is never closed was only mentioned, and the end gives back what it took.
    So were two tags that are each a word of a sentence, as in "strip <think> and </think> from it".
    """

    def __init__(self) -> None:
        self._last_character = " "  # of the text already read, as it may be a backtick
        self._unread = ""  # what may be the start of a tag
        self._closer = ""  # the closing tag that is awaited
        self._follows_words = False  # the line has had words, outside any tag
        self._is_in_sentence = False  # the latest of them has no punctuation after it
        self._taken: list[str] = []  # what to give back if the open tag was only mentioned

    def feed(self, chunk: str) -> str:
        """Returns as much of the text as is now known to be outside the tags."""
        text = self._last_character + self._unread + chunk
        position = 1
        kept = []
        while tag := self._next_tag(text, position):
            kept.append(self._filter(text[position : tag.start()]))
            position = tag.end()
            name = tag[0].strip("</!->")
            if self._closer:
                kept.append(self._close(name))
            else:
                self._closer = _TAGS[tag[0].lower()]
                self._taken = [f"{name} "]
        end = self._start_of_partial_tag(text, position)
        kept.append(self._filter(text[position:end]))
        self._last_character = text[end - 1]
        self._unread = text[end:]
        return "".join(kept)

    @property
    def takes_the_rest(self) -> bool:
        """Returns whether a tag that opened a line is still open."""
        return bool(self._closer) and not self._follows_words

    def finish(self) -> str:
        """Returns what was held back, at the end of the stream."""
        if not self._closer:
            rest = self._unread
        elif self._follows_words:
            rest = "".join(self._taken) + self._unread
        else:
            rest = ""
        self._taken = []
        self._unread = ""
        return rest

    def _close(self, name: str) -> str:
        """Ends what the tags enclose. Returns all of it if they were only mentioned, and otherwise ""."""
        opener, *parts = self._taken
        enclosed = "".join(parts)
        self._closer = ""
        self._taken = []
        are_tags_words = self._is_in_sentence and enclosed.startswith((" ", ",", ".")) and enclosed.endswith(" ")
        return f"{opener}{enclosed}{name}" if name and are_tags_words else ""

    def _next_tag(self, text: str, position: int) -> re.Match[str] | None:
        """Finds the closing tag that is awaited, or any opening tag if none is."""
        pattern = re.compile(self._closer, re.ASCII | re.IGNORECASE) if self._closer else _OPENER
        return pattern.search(text, position)

    def _start_of_partial_tag(self, text: str, position: int) -> int:
        """Returns where a tag that the next chunk may complete begins, or the text's length if there is none."""
        tags = [self._closer] if self._closer else _TAGS
        for start in range(max(len(text) - _LONGEST_TAG, position), len(text)):
            if text[start] in "<-" and any(tag.startswith(text[start:].lower()) for tag in tags):
                return start
        return len(text)

    def _filter(self, text: str) -> str:
        """Returns text that holds no tag as it is, or "" if it lies inside one."""
        if self._closer:
            if self._follows_words:
                self._taken.append(text)
            return ""
        _, line_break, last_line = text.rpartition("\n")
        if line_break:
            self._follows_words = False
            self._is_in_sentence = False
        if visible := last_line.rstrip():
            self._is_in_sentence = visible[-1].isalnum()
        if not self._follows_words:
            self._follows_words = any(map(str.isalnum, last_line))
        return text
