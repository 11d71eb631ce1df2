"""The undo log, and the words that call a turn off."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.assistant.builtin_commands import undo_command
from talk.assistant.undo import Store, UndoLog
from talk.errors import TalkError


def store_of(items):
    def write(new):
        items[:] = new

    return Store(lambda: items, write)


def refuse(*_):
    raise TalkError("the disk has failed", "Mend it.")


@given(st.lists(st.integers(0, 4)), st.lists(st.lists(st.integers(0, 4))))
def test_any_series_of_changes_is_undone_whole_and_in_order(first, later):
    items = list(first)
    log = UndoLog([store_of(items)])
    for content in later:
        with log.recording():
            items[:] = content
    log.undo()
    assert items == first


def test_what_others_have_changed_since_stays():
    items = ["forgotten", "kept", "deleted"]
    log = UndoLog([store_of(items)])
    with log.recording():
        items[:] = ["kept", "deleted", "remembered"]
    items[:] = ["kept", "remembered", "added"]
    log.undo()
    assert items == ["forgotten", "kept", "added"]


def test_an_action_that_fails_halfway_is_undone_despite_stores_that_fail():
    items = []
    log = UndoLog([Store(refuse, refuse), store_of(items), Store(lambda: items, refuse)])

    def act():
        with log.recording():
            items.append("half")
            refuse()

    with pytest.raises(TalkError):
        act()
    with pytest.raises(TalkError):
        log.undo()
    assert items == []


def test_only_a_bare_calling_off_undoes_a_turn():
    calling_off = ["No wait, don't.", "Oh, don’t do that!", "Never mind.", "Sorry, undo that, please.", "Wait, no."]
    others = ["No.", "Stop.", "Don't forget the milk.", "No wait, make it ten.", "Never mind the timer."]
    assert [text for text in calling_off + others if undo_command(text, UndoLog([]))] == calling_off
    assert undo_command("No wait, don't.", None) is None
