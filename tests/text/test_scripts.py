import pytest

from talk.text.scripts import fits_language


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Send the café’s menu to Zoë — 5 µs, 20 °C, €3.", "en"),
        ("Abre un pull request en la rama main.", "es"),
        ("Vale, gracias.", "es"),
        ("请运行 pytest。", "zh-CN"),
        ("テストを実行してください。サーバーも。", "ja"),
        ("git status", "ru"),
        ("Kör alla tester, så är vi klara.", "sv"),
        ("Det er ikke i orden.", "da"),
        ("Да", ""),
    ],
)
def test_a_text_fits_its_own_language(text, language):
    assert fits_language(text, language)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("That was just 好 she was", "en"),
        ("What would \N{REPLACEMENT CHARACTER} happen", "en"),
        ("Стоп.", "en"),
        ("I don't really feel like I'm doing a lot of things", "fr"),
        ("The bridge was finished in August.", "zh"),
        ("Il a ajouté que ce ne serait pas pour nous.", "en"),
    ],
)
def test_a_text_in_another_script_or_language_does_not_fit(text, language):
    assert not fits_language(text, language)
