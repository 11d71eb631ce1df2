"""The project's words: where they come from, and what they may and may not change."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.cancel import Cancel
from talk.errors import TalkError
from talk.models.cache import EngineCache
from talk.settings import Settings
from talk.stt.factory import recognizer_loader
from talk.stt.files import transcribe_file
from talk.stt.recognizer import Decoding, Recognizer, Transcript
from talk.stt.terms import repository
from talk.stt.terms.biasing import biased
from talk.stt.terms.dependencies import dependencies
from talk.stt.terms.sources import gather
from talk.stt.terms.term import Term, listed_terms
from tests.support.commands import BASE
from tests.support.engines import configured

NO_LEXICON = Settings(programming_words=False)
CONTROLLER = Term("orders_controller.rb", from_repository=True)
PLAIN = "i claim the next one run delete test files open policy dot read me we use pods react well to it"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def found(folder, **settings):
    return {
        term.spelling: term.from_repository for term in gather(configured(Settings(), folder=str(folder), **settings))
    }


class Credulous(Recognizer):
    """A recognizer that doubts what it wrote, and prefers any term that it is offered."""

    def __init__(self, text):
        self.text, self.trials = text, 0

    def has_word(self, word):
        return word in PLAIN.split()

    def transcribe(self, *_):
        return Transcript(self.text, tokens=(1,))

    def decode(self, *_):
        return Decoding(self.transcribe(), [-0.5] * len(self.text), self.odds)

    def odds(self, hint, readings, whole):
        self.trials += 1
        return [0, *[99] * (len(readings) - 1)]


def spelled(text, *terms):
    return biased(Credulous(text), terms, NO_LEXICON).transcribe(None, Transcript(), Cancel()).text


def test_terms_come_from_the_settings_the_project_file_and_the_repository(tmp_path):
    write(tmp_path, {".talk-words": "outside"})
    write(
        root := tmp_path / "shop",
        {
            ".talk-words": "\ufeff# ours\r\nC#\r\n\r\n k8s = kates  # the cluster\r\nstt_model: tiny",
            ".git/HEAD": "ref: refs/heads/fix/quillon",
            ".git/packed-refs": "abc refs/heads/packed\nabc refs/tags/tagged",
            ".git/refs/heads/team/loose": "",
            ".gitignore": "*.log\n/out/\n",
            "api/requirements.txt": "pgvector>=0.3",
            "api/router.py": "",
            **dict.fromkeys(["noise.log", "out/made.py", "node_modules/theirs.js"], ""),
        },
    )
    terms = found(root / "api", words="kubectl")
    assert [name for name, unchosen in terms.items() if not unchosen] == ["kubectl", "C#", "k8s", "stt_model: tiny"]
    assert {"shop", "pgvector", "quillon", "packed", "loose", "router", "router.py"} <= set(terms)
    assert not {"outside", "tagged", "noise", "made", "theirs"} & set(terms)
    assert not any(found(root, repository_words=False).values())
    assert found("") == found(tmp_path / "no repository") == {}


def test_a_worktree_has_its_repositorys_branches(tmp_path):
    files = {"tree/.git": "gitdir: ../main/.git/worktrees/tree\n", "main/.git/refs/heads/trunk": ""}
    write(tmp_path, files | {"main/.git/worktrees/tree/commondir": "../..\n"})
    assert "trunk" in found(tmp_path / "tree")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs pipes and links")
def test_pipes_links_and_size_do_not_hold_up_the_scan(tmp_path, monkeypatch):
    monkeypatch.setattr(repository, "MOST_ENTRIES", 20)
    write(root := tmp_path / "repo", {".git/config": "", ".gitignore": "*a" * 30 + "b\n[\n!\n\\", "a" * 40: ""})
    write(root, {f"many/file{n}": "" for n in range(50)})
    write(tmp_path, {"elsewhere/requirements.txt": "private"})
    for name in ("package.json", ".git/HEAD", ".git/packed-refs"):
        os.mkfifo(root / name)
    (root / "link").symlink_to(tmp_path / "elsewhere")
    (root / "requirements.txt").symlink_to(tmp_path / "elsewhere/requirements.txt")
    assert "private" not in found(root)
    assert 10 < len(found(root)) < 30
    os.mkfifo(root / ".talk-words")
    with pytest.raises(TalkError, match="not a plain file"):
        found(root)


@pytest.mark.parametrize(
    ("content", "cause"),
    [("a".encode("utf-16"), "UTF-8"), ("\x1b[2Ja", "not a term"), ("a\n" * 2001, "2,000"), ("#" * 300_000, "256 kB")],
    ids=range(4),
)
def test_a_bad_project_file_is_named(tmp_path, content, cause):
    write(tmp_path, {".talk-words": content})
    with pytest.raises(TalkError, match=rf"\.talk-words.*{cause}"):
        found(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("pyproject.toml", '[project]\ndependencies = ["one[x]>=1"]\n[project.optional-dependencies]\ndev = ["two"]'),
        ("Cargo.toml", '\ufeff[dependencies]\none = { version = "1" }\n[target.x.dev-dependencies]\ntwo = "2"'),
        ("package.json", '{"name": "own", "devDependencies": {"@one/two": "1"}}'),
        ("requirements-dev.txt", "# none\n-r other.txt\none==1\nhttps://example.com/a.whl\ntwo"),
        ("go.mod", "module a/own\nrequire a.org/b/one v1.0.0\nrequire (\n\ta.org/two/v2 v2.1.0\n)"),
        ("Gemfile", "gem 'one'\n  gem \"two\", '1'"),
    ],
)
def test_manifests(tmp_path, name, content):
    write(tmp_path, {name: content})
    assert dependencies(tmp_path / name) == ["one", "two"]


KEYS = st.sampled_from(["dependencies", "optional-dependencies", "a"])
TREES = st.recursive(
    st.none() | st.text(max_size=5),
    lambda tree: st.lists(tree, max_size=2) | st.dictionaries(KEYS, tree, max_size=2),
    max_leaves=6,
)


@given(TREES.map(json.dumps) | st.text(), st.sampled_from(["package.json", "Cargo.toml", "go.mod"]))
def test_any_manifest_gives_names_or_nothing(tmp_path_factory, content, name):
    write(folder := tmp_path_factory.getbasetemp(), {name: content})
    assert all(each[0].isalpha() and " " not in each for each in dependencies(Path(folder, name)))


@given(st.lists(st.text(max_size=8), max_size=2), st.text())
def test_any_entries_are_refused_or_change_a_transcript_only_into_themselves(entries, text):
    try:
        terms = listed_terms(entries, "here")
    except TalkError as error:
        assert error.cause.startswith("here: ")
    else:
        assert (result := spelled(text, *terms)) == text or any(term.spelling in result for term in terms)


@pytest.mark.parametrize(
    ("heard", "term", "text"),
    [
        ("We use PG Vector's pods.", Term("pgvector"), "We use pgvector's pods."),
        ("Run cube control.", Term("kubectl"), "Run kubectl."),
        ("We use Kates.", Term("k8s", "kates"), "We use k8s."),
        ("We use Pods.", Term("pods"), "We use pods."),
        ("We use C sharp.", Term("C#"), "We use C#."),
        ("Run claim next.", Term("claim-next"), "Run claim-next."),
        ("Open policy dot pie.", Term("policy.py", from_repository=True), "Open policy.py."),
        ("Open orders, controller dot RB.", CONTROLLER, "Open orders_controller.rb."),
        ("Open orders controller, dot R B.", CONTROLLER, "Open orders_controller.rb."),
        ("Open Orders, Controller.rb now.", CONTROLLER, "Open orders_controller.rb now."),
        ("Open the orders, controller and all.", CONTROLLER, None),
        ("We use quillen.", Term("quillon_router", from_repository=True), "We use quillon."),
        ("I claim the next one.", Term("claim-next"), None),
        ("I claim. Next, run it.", Term("claim-next"), None),
        ("We react well to it.", Term("React"), None),
        ("Pedantic!", Term("pydantic"), None),
        ("Delete the widgets.", Term("widget"), None),
        ("Delete the test files.", Term("test_files", from_repository=True), None),
        ("We use night mode.", Term("nitemode", from_repository=True), None),
        ("We use night mode.", Term("nitemode"), "We use nitemode."),
        ("Open the policy.", Term("policy.py", from_repository=True), None),
    ],
)
def test_what_a_term_may_replace(heard, term, text):
    assert spelled(heard, term) == (text or heard)


def test_a_later_transcript_of_the_same_speech_repeats_no_trial():
    whisper = Credulous("Run cube control to delete the")
    recognizer = biased(whisper, [Term("kubectl")], NO_LEXICON)
    draft = recognizer.transcribe(None, Transcript(), Cancel())
    whisper.text += " pods."
    assert recognizer.transcribe(None, draft, Cancel()).text == "Run kubectl to delete the pods."
    assert whisper.trials == 1


def test_each_command_has_its_own_terms_around_one_model(clip, tmp_path):
    path = clip("Use cube control to check on P G vector. I claim the next one.")
    write(tmp_path, {".git/HEAD": "", ".talk-words": "kubectl\nclaim-next", "requirements.txt": "pgvector"})
    cache = EngineCache()
    here = configured(BASE, folder=str(tmp_path))
    plain, told = recognizer_loader(BASE, cache)(), recognizer_loader(here, cache)()
    assert told._recognizer is plain._recognizer
    live = told.transcribe(read_audio(path, RATE), Transcript(), Cancel()).text
    for text in (live, transcribe_file(path, here, cache).text):
        assert {"kubectl", "pgvector"} <= set(text.replace(",", " ").replace(".", " ").split())
        assert text.endswith("I claim the next one.")
