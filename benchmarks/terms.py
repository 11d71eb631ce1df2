"""Errors on terms, with and without telling the recognizer of them: `terms.py [--lexicon] [SENTENCES.yaml]`.

The file has the lists `sentences` and `ordinary`, at its top or under the name of a set. In a sentence, `{term}` marks
a term, and `{term|sound}` one that the voice is to say as `sound`.
"""

import argparse
import csv
import hashlib
import json
import re
import tempfile
import time
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import jiwer
import numpy as np
import yaml
from measure import words

from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.cancel import Cancel
from talk.models.cache import EngineCache
from talk.settings import Settings
from talk.stt.factory import unbiased_loader
from talk.stt.recognizer import Recognizer, Transcript
from talk.stt.registry import chosen_recognizers
from talk.stt.terms.lexicon import lexicon
from talk.tts.sample import spoken
from tests.support import engines
from tests.support.engines import configured

MARKED = re.compile(r"\{([^|}]*)\|?([^}]*)\}")
VOICES = ["en_US-bryce-medium", "en_GB-cori-high", "en_US-ljspeech-medium"]
PLAIN = Settings(threads=1, seed=1)


class Heard(NamedTuple):
    """A clip's text without the terms and with them, and the processor time that they added."""

    before: str
    after: str
    added_ms: float


class Replaying(Recognizer):
    """Gives the same decoding again, so that each clip is decoded once and the terms' own cost can be timed."""

    def __init__(self, recognizer):
        self.recognizer = recognizer
        self.decoding = None

    def has_word(self, word):
        return self.recognizer.has_word(word)

    def transcribe(self, audio, draft, cancel):
        self.decoding = self.recognizer.decode(audio, draft, cancel)
        return self.decoding.transcript

    def decode(self, audio, draft, cancel):
        return self.decoding


class Listener:
    """One recognizer, with and without the terms."""

    def __init__(self, settings, is_for_files):
        choice, *_ = chosen_recognizers(settings)
        self._plain = Replaying(unbiased_loader(choice, EngineCache(), is_for_files)())
        self._biased = self._plain.with_terms(settings)
        lexicon()

    def hear(self, audio):
        before = self._plain.transcribe(audio, Transcript(), Cancel()).text
        began = time.process_time()
        after = self._biased.transcribe(audio, Transcript(), Cancel()).text
        return Heard(before, after, 1000 * (time.process_time() - began))


def clips(voice, sentences, cache):
    """Yields each sentence in that voice, from the cache's folder if it is there."""
    load = engines.synthesizer(configured(PLAIN, voice=voice))
    for sentence in sentences:
        said = MARKED.sub(lambda term: term[2] or term[1], sentence)
        path = cache / f"{voice}-{hashlib.sha256(said.encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            np.save(path, np.pad(spoken(load(), said, RATE), RATE // 3))
        yield np.load(path)


def terms_in(sentence):
    return [term for term, _ in MARKED.findall(sentence)]


def missed(sentence, text, flags=re.IGNORECASE):
    """Returns the sentence's terms that the text lacks."""
    return [term for term in terms_in(sentence) if not re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text, flags)]


def word_errors(truth, text):
    counts = jiwer.process_words(" ".join(words(truth)), " ".join(words(text)))
    return counts.substitutions + counts.deletions + counts.insertions


def cost(heard):
    times = [each.added_ms for each in heard]
    return {"added_cpu_ms": {"median": round(median(times), 1), "mean": round(fmean(times), 1)}}


def on_terms(sentences, heard, show):
    """Counts the terms that are wrong, without and with."""
    pairs = list(zip(sentences, heard, strict=True))
    result = {"terms": sum(len(terms_in(sentence)) for sentence in sentences)}
    for name, flags in (("wrong", re.IGNORECASE), ("wrong_or_in_other_case", re.NOFLAG)):
        before = sum(len(missed(sentence, each.before, flags)) for sentence, each in pairs)
        after = sum(len(missed(sentence, each.after, flags)) for sentence, each in pairs)
        result[name] = [before, after]
    for sentence, each in pairs:
        if show and missed(sentence, each.after):
            print(missed(sentence, each.after), each.after)
    return result | cost(heard)


def on_ordinary(truths, heard, show):
    """Counts the transcripts whose words the terms changed, and the word errors that this added."""
    changed = [
        (truth, each) for truth, each in zip(truths, heard, strict=True) if words(each.before) != words(each.after)
    ]
    added = [word_errors(truth, each.after) - word_errors(truth, each.before) for truth, each in changed if truth]
    for _, each in changed if show else ():
        print(each.before, "=>", each.after)
    return {"ordinary": len(heard), "changed": len(changed), "added_errors": sum(max(n, 0) for n in added)} | cost(
        heard
    )


def recorded_words(folder):
    """Returns the words of each recording, by its path. They are empty where the folder does not list them."""
    listing = folder / "utterances.tsv"
    if not listing.exists():
        return dict.fromkeys(sorted(folder.glob("*.flac")), "")
    with listing.open() as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {folder / row["path"]: row.get("text") or "" for row in rows}


def settings_for(args, data, scratch):
    """Returns the settings that give the recognizer the lexicon alone, or else the sentences' terms alone."""
    folder = str(args.repository.resolve()) if args.repository else ""
    settings = configured(PLAIN, stt=args.stt, stt_model=args.stt_model, stt_url=args.stt_url, folder=folder)
    if args.lexicon:
        return settings
    terms = [term for sentence in data["sentences"] for term in terms_in(sentence)] + data.get("also", [])
    if not args.as_dependencies:
        return configured(settings, words="|".join(terms), programming_words=False)
    (scratch / ".git").mkdir()
    (scratch / "requirements.txt").write_text("\n".join(terms))
    return configured(settings, folder=str(scratch), programming_words=False)


def arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="?", type=Path, help="unset: terms.yaml, or programming_words.yaml")
    parser.add_argument("--lexicon", action="store_true", help="measure the built-in lexicon, and list no terms")
    parser.add_argument("--set", default="held_out", help="which of the file's sets, if it has several")
    parser.add_argument("--stt", default="local")
    parser.add_argument("--stt-model", default="")
    parser.add_argument("--stt-url", default="")
    parser.add_argument("--voices", nargs="*", default=VOICES)
    parser.add_argument("--recordings", nargs="*", type=Path, default=[], help="folders of ordinary speech")
    parser.add_argument("--repository", type=Path, help="add the names in this repository")
    parser.add_argument("--as-dependencies", action="store_true", help="put the terms in a manifest, not the settings")
    parser.add_argument("--beams", action="store_true", help="decode as `listen --file` does")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the synthesized sentences")
    parser.add_argument("--show", action="store_true", help="print each sentence that was missed or wrongly changed")
    return parser.parse_args()


def main(scratch):
    args = arguments()
    path = args.sentences or Path(__file__).with_name("programming_words.yaml" if args.lexicon else "terms.yaml")
    data = yaml.safe_load(path.read_bytes())
    data = data.get(args.set, data)
    listener = Listener(settings_for(args, data, scratch), args.beams)
    cache = args.cache or scratch
    cache.mkdir(parents=True, exist_ok=True)

    for voice in args.voices:
        for key, count in (("sentences", on_terms), ("ordinary", on_ordinary)):
            if sentences := data.get(key):
                heard = [listener.hear(audio) for audio in clips(voice, sentences, cache)]
                print(json.dumps({"voice": voice} | count(sentences, heard, args.show)), flush=True)
    for folder in args.recordings:
        truths = recorded_words(folder)
        heard = [listener.hear(read_audio(path, RATE)[: 30 * RATE]) for path in truths]
        print(json.dumps({"recordings": folder.name} | on_ordinary(truths.values(), heard, args.show)), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
