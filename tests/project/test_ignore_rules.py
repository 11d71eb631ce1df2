"""The ignore rules and folder listings that the term scan and `--knowledge` share."""

import sys

import pytest

from talk.ignore_rules import IgnoreRules, list_folder


def test_the_nearest_file_with_a_rule_decides(tmp_path):
    outer = IgnoreRules().extended(tmp_path, ["*.log", "!", "out/"])
    rules = outer.extended(tmp_path / "api", ["!keep.log", "/top.py"])
    names = ["a.log", "keep.log", "top.py", "sub/top.py", "out"]
    assert [name for name in names if rules.ignores(tmp_path / "api" / name, is_folder=False)] == ["a.log", "top.py"]
    assert rules.ignores(tmp_path / "api/out", is_folder=True)
    assert outer.ignores(tmp_path / "api/keep.log", is_folder=False)


def test_a_folders_rules_do_not_apply_to_itself(tmp_path):
    assert not IgnoreRules().extended(tmp_path, ["*"]).ignores(tmp_path, is_folder=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_listing_is_sorted_and_limited_and_takes_no_link_for_a_folder(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "c").touch()
    (folder / "a").mkdir()
    (folder / "b").symlink_to(folder / "a")
    entries = [(entry.path.name, entry.is_folder, entry.is_link) for entry in list_folder(folder)]
    assert entries == [("a", True, False), ("b", False, True), ("c", False, False)]
    assert len(list_folder(folder, 2)) == 2
