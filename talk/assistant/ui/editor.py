"""The prompt line: prompt_toolkit's line editor, with the live transcript as a suggestion."""

import os
import signal
import sys
import time

from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from wcwidth import grapheme_boundary_before, strip_sequences

from talk.assistant.ui.protocol import Key, OnKey
from talk.notices import notice, printable

MOST_CHARACTERS = 8000
TAKE_SUGGESTION_KEYS = ("right", "end", "c-e")
HUSH_KEYS = ("escape", "backspace", "delete", "tab", "left", "home", "c-w")
SUSPEND_S = 0.1


class Editor:
    """Holds the line that is being typed, and tells `on_key` what each key means."""

    def __init__(self, on_key: OnKey) -> None:
        self._on_key = on_key
        self.suggestion = ""
        self.buffer = Buffer(multiline=False, on_text_changed=self._changed)
        self._is_typing = False
        self._in_escape_sequence = False
        self.bindings = KeyBindings()
        self._bind_keys()

    def _bind_keys(self) -> None:
        """Binds the keys. Of two bindings that apply to a key, the later one counts."""
        bind = self.bindings.add
        on_key = self._on_key
        empty = Condition(lambda: not self.buffer.text)
        for key in ("enter", "c-j"):
            bind(key)(self._send)
        for key in TAKE_SUGGESTION_KEYS:
            bind(key, filter=empty)(self._take_suggestion)
        bind("backspace")(self._backspace)
        bind("tab")(lambda _: None)
        for key in HUSH_KEYS:
            bind(key, filter=empty)(lambda _: on_key(Key.HUSH))
        bind("c-u")(self._clear)
        bind("c-t")(lambda _: on_key(Key.TALK))
        bind("c-o")(lambda _: on_key(Key.MUTE))
        bind("c-d", filter=empty)(lambda _: on_key(Key.QUIT))
        bind("c-c")(lambda _: signal.raise_signal(signal.SIGINT))  # raw mode has turned the terminal's own off
        bind("c-z", filter=sys.platform != "win32")(lambda _: run_in_terminal(_suspend))
        bind("c-q")(lambda _: None)  # it would insert the next key raw
        bind(Keys.BracketedPaste)(lambda event: self._insert(event.data))
        bind(Keys.Any)(self._character)
        bind("escape", Keys.Any)(self._escape)

    def _changed(self, _: Buffer) -> None:
        has_text = bool(self.buffer.text)
        if self._is_typing != has_text:
            self._is_typing = has_text
            self.suggestion = ""
            self._on_key(Key.TYPING if self._is_typing else Key.CLEARED)

    def _send(self, _: KeyPressEvent) -> None:
        line = " ".join(printable(self.buffer.text).split())
        if not self.buffer.text:
            self._on_key(Key.ENTER)
        self.buffer.reset(append_to_history=bool(line))
        self._changed(self.buffer)
        if line:
            self._on_key(line)

    def _take_suggestion(self, _: KeyPressEvent) -> None:
        if self.suggestion:
            self.buffer.insert_text(self.suggestion)
        else:
            self._on_key(Key.HUSH)

    def _clear(self, _: KeyPressEvent) -> None:
        if not self.buffer.text:  # then it is the suggestion that is cleared
            self._on_key(Key.TYPING)
            self._on_key(Key.CLEARED)
        self.buffer.text = ""

    def _backspace(self, _: KeyPressEvent) -> None:
        """Deletes a whole grapheme: a letter with its accents, or a flag or a family emoji as one."""
        if cursor := self.buffer.cursor_position:
            start = grapheme_boundary_before(self.buffer.text, cursor)
            self.buffer.delete_before_cursor(cursor - start)

    def _escape(self, event: KeyPressEvent) -> None:
        """Starts to skip a sequence that prompt_toolkit does not know, and that so arrives as its characters."""
        self._in_escape_sequence = event.data in ("[", "O")

    def _character(self, event: KeyPressEvent) -> None:
        if self._in_escape_sequence:
            self._in_escape_sequence = " " <= event.data < "@"  # a parameter, so the final character is yet to come
        elif not isinstance(event.key_sequence[0].key, Keys):
            self._insert(event.data)

    def _insert(self, text: str) -> None:
        text = printable(strip_sequences(text).replace("\r\n", "\n"))
        text = text.encode(errors="replace").decode()  # replaces lone surrogates
        if len(self.buffer.text) + len(text) <= MOST_CHARACTERS:
            self.buffer.insert_text(text)
        elif len(text) > 1:  # pasted
            notice(f"a line holds {MOST_CHARACTERS:,} characters at most. Give longer text to --knowledge as a file.")


def _suspend() -> None:
    if sys.platform != "win32":
        os.kill(0, signal.SIGTSTP)
    # Another thread takes the signal, and this one must not make the terminal raw again before that.
    time.sleep(SUSPEND_S)
