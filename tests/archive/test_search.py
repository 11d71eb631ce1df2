"""`talk archive search`, on an archive that an earlier release wrote."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.archive.search import search
from tests.support.commands import assert_fails, run


@pytest.fixture
def session(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored/0.1.0/archive", tmp_path / "archive")
    return tmp_path / "archive/first"


def hits(*words):
    return json.loads(run("archive", "search", "--json", *words).stdout)["hits"]


def test_each_hit_has_all_the_words_and_its_own_clip(session):
    (question,) = hits("FRANCÉ", "capit")
    (answer,) = hits("paris", "--in", "first")
    assert (question["speaker"], Path(question["clip"])) == ("user", *session.glob("*heard*"))
    assert (answer["text"], Path(answer["clip"])) == ("Paris.", *session.glob("*spoken*"))
    assert hits("paris", "france") == hits("aris") == []


def test_text_stays_text_and_a_lost_clip_is_explained(session):
    with (session / "transcript.txt").open("ab") as transcript:
        transcript.write(b"2027-01-05T10:00:00Z iris: [bold]One\x1b[2J \xff\n    line in Paris.\n")
    shown = run("archive", "search", "paris").stdout.splitlines()
    assert (shown[1].endswith("Paris."), shown[2].endswith("[bold]One \ufffd line in Paris.")) == (True, True)
    assert_fails(run("archive", "search", "paris", "--play", "2"), "is gone")
    assert_fails(run("archive", "search", "paris", "--play", "3"), "no hit 3")
    assert_fails(run("archive", "search", "?"), "no word")


def test_a_hit_is_played(session, room):
    assert "capital" in room.run("archive", "search", "france", "--play", "1").stdout
    assert len(room.sounding(0)) > 20


PIECES = ["2027-01-05T10:00:00Z ", "2027-13-45T10:00:00Z ", "user", ": ", "word", "\n", "    ", "\r", "\0"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_damaged_transcript_hides_no_later_entry(damage):
    with TemporaryDirectory() as folder:
        Path(folder, "transcript.txt").write_text(f"{damage}\n2027-01-06T10:00:00Z user: Found: it.\n")
        assert [hit.text for hit in search([Path(folder)], "found")] == ["Found: it."]
