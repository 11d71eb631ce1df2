"""The Signal Rail's cells, and the row around them."""

from hypothesis import given
from hypothesis import strategies as st
from wcwidth import width

from talk.assistant.ui import rail
from talk.assistant.ui.protocol import State, Status
from talk.assistant.ui.status_row import StatusRow

# State, ticks since it was entered, level, progress.
SNAPSHOTS = """\
IDLE          0 0 -    [-------------------------]
LISTENING     0 1 -    [--...--------------------]
LISTENING     0 4 -    [.=###=.------------------]
CAPTURED      0 0 -    [-======------------------]
CAPTURED      2 0 -    [------#------------------]
THINKING      2 0 -    [--------->--=------------]
THINKING     13 0 -    [--------->.-=.-=-=-------]
ACTING        1 0 -    [---------=#=-------------]
ACTING        1 0 0.42 [==========>--------------]
SPEAKING     14 1 -    [------------------..>----]
SPEAKING     14 4 -    [------------------.=>-.=>]
WAITING       0 0 -    [..-....-..--.....|-------]
WAITING       4 0 -    [..-....-..--.....!-------]
INTERRUPTED   0 0 -    [==================!------]
INTERRUPTED   3 0 -    [=======!-----------------]
COMPLETE      3 0 -    [-------..==#-------------]
NEEDS_INPUT   6 0 -    [-..=..-|-----------------]
ERROR         0 0 -    [#########################]
ERROR         2 0 -    [                         ]
ERROR         4 0 -    [==---- ==-  X -- ==  -- =]
"""
ZONES = {State.LISTENING: 0, State.CAPTURED: 0, State.THINKING: 1, State.ACTING: 1, State.SPEAKING: 2}


def text(row, columns=80):
    return "".join(fragment for _, fragment in row.fragments(columns))


def test_snapshots():
    for line in SNAPSHOTS.splitlines():
        state, age, level, progress = line.split()[:4]
        moment = rail.Moment(State[state], int(age), 25, int(level), 7, None if progress == "-" else float(progress))
        assert f"{line[:-27]}[{''.join(rail.ASCII_GLYPHS[cell] for cell in rail.draw(moment))}]" == line
    assert {line.split()[0] for line in SNAPSHOTS.splitlines()} == set(State.__members__)


@given(st.sampled_from(list(ZONES)), st.integers(0, 999), st.sampled_from(rail.WIDTHS), st.integers(1, 4))
def test_each_activity_keeps_to_its_zone(state, age, cells, level):
    moment = rail.Moment(state, age, cells, level)
    lit = [place for place, cell in enumerate(rail.draw(moment)) if cell is not rail.Cell.TRACK]
    assert {(place >= moment.side_width) + (place >= moment.output_start) for place in lit} == {ZONES[state]}


def test_the_level_rises_by_two_and_falls_by_one():
    levels = [0]
    for rms in (1, 1, 1, 0, 0.001, 0, 0, 0):
        levels.append(rail.next_level(levels[-1], rms))
    assert levels == [0, 2, 4, 4, 3, 2, 1, 0, 0]


@given(st.sampled_from(State), st.integers(13, 200), st.sampled_from(["", "LOADING", "MUTED"]), st.floats(0, 1))
def test_the_row_fits_the_terminal(state, columns, tag, progress):
    row = StatusRow(ascii_only=False)
    row.status = Status(state, tag, "卵 \x1b" * 30, 0.1, progress)
    row.tick()
    assert width(text(row, columns), control_codes="strict") <= columns
    assert ("[" in text(row, columns)) == (columns >= 40)


def test_flashes_are_shown_in_turn_and_then_what_is_going_on():
    row, labels = StatusRow(ascii_only=True), []
    row.status = Status(State.SPEAKING)
    row.flash(Status(State.CAPTURED))
    row.flash(Status(State.ACTING))
    for _ in range(11):
        row.tick()
        labels.append(text(row).split()[0])
    assert labels == ["CAPTURED"] * 3 + ["ACTING"] * 6 + ["SPEAKING"] * 2
    assert text(row).isascii()
