"""The timeline's file."""

import pytest

from talk.diagnostics.timeline import Timeline
from talk.errors import TalkError


def test_a_page_is_replaced_in_one_step_and_no_other_file_is(tmp_path):
    page = tmp_path / "turns.html"
    Timeline(page)
    (tmp_path / "earlier.html").hardlink_to(page)
    Timeline(page)
    assert not page.samefile(tmp_path / "earlier.html")
    page.write_text("<h1>Mine</h1>")
    with pytest.raises(TalkError, match="not a timeline"):
        Timeline(page)
