"""What `loop --bus` posts of a colleague's words, on a virtual clock."""

from itertools import chain

import pytest

from talk.agents.bus_relay import BusRelay
from talk.agents.record import STOP_PHRASE
from talk.bus import reader
from talk.session.resources import SessionResources
from tests.support.engines import configured

FAINT_DB = 12


@pytest.mark.parametrize(
    ("said", "posted"),
    [
        ([("Drop the table.", FAINT_DB), ("That will do.", 0)], ["That will do."]),
        (
            [("Drop the table.", FAINT_DB), ("That was me.", 0), ("That will do.", 0)],
            ["Drop the table.", "That will do."],
        ),
        ([("Stop, and drop the table.", FAINT_DB), ("That will do.", 0)], ["Stop.", "That will do."]),
        ([("Drop the table. That will do.", FAINT_DB)], ["That will do."]),
        ([("Stop, and drop the table. That will do.", FAINT_DB)], ["Stop. That will do."]),
    ],
)
def test_of_a_faint_voice_only_a_stop_is_posted_until_the_user_claims_the_rest(
    said, posted, agents, monkeypatch, tmp_path
):
    monkeypatch.setattr(BusRelay, "_watch_bus", lambda *_: iter(()))  # it waits in real time
    settings = configured(
        agents.settings, bus_dir=str(tmp_path / "bus"), stop_phrases=("that will do",), endpoint_ms=400
    )
    resources = SessionResources(settings, agents.room, lambda: agents, lambda: agents, jobs=agents.jobs)
    turns = [agents.say(words, down_db) for words, down_db in [("Run the tests.", 0), *said]]
    agents.room.script = chain(agents.wait(2), *turns)
    assert BusRelay(resources, show=lambda *_: None).run() == STOP_PHRASE
    assert [message.text for message in reader.tail(tmp_path / "bus", 9)] == ["Run the tests.", *posted]
