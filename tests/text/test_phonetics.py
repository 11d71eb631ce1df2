"""The phonetic key, which both agents' names and the project's terms are matched by."""

import pytest

from talk.text.addressing import without_address
from talk.text.phonetics import sound


@pytest.mark.parametrize(
    ("heard", "name"),
    [("Clawed", "claude"), ("Cloud", "claude"), ("Codecs", "codex"), ("Eliza", "elisa"), ("Sara", "sarah")],
)
def test_names_and_terms_agree_on_what_sounds_the_same(heard, name):
    assert sound(heard) == sound(name)
    assert without_address(f"{heard} run the tests.", name) == "run the tests."


def test_the_letters_c_and_z_stay_apart():
    assert sound("see") != sound("zee")


def test_a_name_can_be_called_after_a_hesitation():
    assert without_address("Um, so Iris, .env is missing.", "iris") == ".env is missing."


def test_a_name_of_silent_letters_can_be_called():
    assert without_address("H, run the tests.", "h") == "run the tests."


@pytest.mark.parametrize(("name", "text"), [("cline", "Clean the build folder."), ("kate", "Cat the log file.")])
def test_a_verb_with_another_vowel_is_not_a_name(name, text):
    assert without_address(text, name) is None
    assert without_address(f"{name} {text}", name) == text
