"""Whether speech stays in its own language: `languages.py FOLDER --english FOLDER`.

FOLDER has recordings whose names begin with their language's code, such as `fr-003.flac`, and their words in
`utterances.tsv`. They are transcribed whole, cut to their first 1.2 s, and joined in pairs of languages.
"""

import argparse
import csv
import json
import random
import tempfile
import time
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import jiwer
import numpy as np
import soundfile
from rapidfuzz import fuzz

from talk.audio.capture.pipeline import AudioFrame
from talk.audio.capture.vad import VoiceActivityDetector
from talk.audio.files import read_audio
from talk.audio.samples import FRAME, FRAME_S, RATE, Samples, silence
from talk.cancel import Cancel
from talk.models.cache import EngineCache
from talk.service import file_jobs
from talk.service.protocol import TranscribeFile
from talk.settings.load import load_settings
from talk.stt.factory import recognizer_loader
from talk.stt.incremental import IncrementalTranscript
from talk.stt.second_pass.reviser import second_pass_for
from talk.text.language_detection import language_of
from talk.text.words import words

SHORT_S = 1.2
PAIR_SHAPES = [(2.5, 0.0), (2.5, 0.4), (5.0, 0.4)]  # the seconds of each language, and of the pause between them
LETTERS_PER_S = 8  # of a recording's text, that surely fall within its first seconds
CHINESE_CHARACTERS_PER_S = 3
LEAST_LIKENESS = 65  # of 100, between those letters and some stretch of the transcript
ROOM_NOISE = 2e-4


class Recording(NamedTuple):
    name: str
    language: str
    audio: Samples  # from just before the first voice
    text: str


def frames_of(audio):
    detector = VoiceActivityDetector(0.5)
    for count in range(len(audio) // FRAME):
        samples = audio[count * FRAME : (count + 1) * FRAME]
        voiced = detector.voiced(samples)
        yield AudioFrame((count + 1) * FRAME_S, samples, voiced, detector.probability, gain=detector.gain)


def recordings(folder, language=""):
    """Reads a folder. Without `utterances.tsv`, the recordings' words are taken to be unknown."""
    texts = dict.fromkeys(sorted(path.name for path in folder.glob("*.flac")), "")
    if (folder / "utterances.tsv").exists():
        with (folder / "utterances.tsv").open(encoding="utf-8") as file:
            texts = {row["path"]: row["text"] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)}
    for name, text in texts.items():
        audio = read_audio(folder / name, RATE)
        onset_s = next((frame.at for frame in frames_of(audio) if frame.voiced), 0)
        yield Recording(name, language or name.partition("-")[0], audio[round(max(onset_s - 0.15, 0) * RATE) :], text)


class Listener:
    """Transcribes audio as `listen --file` does, or as the end of a live turn in a new conversation."""

    def __init__(self, args):
        self.seed = args.seed
        self._args = args
        self._cache = EngineCache()
        self._folder = tempfile.TemporaryDirectory()

    def __call__(self, audio, languages):
        padded = np.pad(audio, RATE // 2)
        noisy = padded + np.random.default_rng(0).normal(0, ROOM_NOISE, len(padded)).astype(np.float32)
        lang = ",".join(languages) if self._args.listed else None
        settings = load_settings({"lang": lang, "stt_model": self._args.stt_model, "repository_words": False})
        return self._live(noisy, settings) if self._args.live else self._from_file(noisy, settings)

    def _from_file(self, audio, settings):
        path = Path(self._folder.name, "speech.wav")
        soundfile.write(path, audio, RATE)
        return file_jobs.run(TranscribeFile(str(path)), settings, self._cache).text

    def _live(self, audio, settings):
        recognizer = recognizer_loader(settings, self._cache)()
        second_pass = second_pass_for(settings, self._cache)

        def revise(parts, cancel):
            if not second_pass:
                return parts
            second_pass.expect(parts)
            second_pass.load()
            return second_pass.revise(parts, cancel)

        transcript = IncrementalTranscript(frames_of(audio), revise)
        # Whisper would otherwise expect the language of the recording before this one.
        with mock.patch("talk.stt.whisper.language.REMEMBERED_S", 0):
            transcript.transcribe(recognizer, Cancel())
        return transcript.revised_text(Cancel())


def opening(recording, seconds):
    return recording.audio[: round(seconds * RATE)]


def has_opening(heard, recording, seconds):
    """Tells whether the recording's first words are in the transcript, however misspelt."""
    per_s = CHINESE_CHARACTERS_PER_S if recording.language == "zh" else LETTERS_PER_S
    said = "".join(words(recording.text))[: round(per_s * seconds)]
    if recording.language == "zh":  # the same sound has many characters
        return language_of("".join(filter(lambda character: not character.isascii(), heard))) == "zh"
    letters = "".join(words(heard))
    compare = fuzz.partial_ratio if len(letters) >= len(said) else fuzz.ratio
    return compare(said, letters) >= LEAST_LIKENESS


def word_errors(pairs):
    said, heard = ([" ".join(words(text)) for text in texts] for texts in zip(*pairs, strict=True))
    return round(jiwer.wer(said, heard), 3)


def whole(foreign, english, listen, show):
    pairs = defaultdict(list)
    for each in foreign:
        heard = listen(each.audio, ["en", each.language])
        pairs[each.language].append((each.text, heard))
        show(each.name, heard, language_of(heard) != each.language)
    in_english = sum(language_of(heard) == "en" for each in pairs.values() for _, heard in each)
    errors = {language: word_errors(each) for language, each in pairs.items()}
    return {"n": len(foreign), "in_english": in_english, "word_errors": errors}


def short(foreign, english, listen, show):
    """A text this short seldom tells its language, so `--show` is the way to see what became of those missing."""
    counts = Counter(missing=0, in_english=0)
    for each in foreign:
        heard = listen(opening(each, SHORT_S), ["en", each.language])
        is_missing = not has_opening(heard, each, SHORT_S)
        counts.update(missing=is_missing, in_english=language_of(heard) == "en")
        show(each.name, heard, is_missing)
    return {"n": len(foreign), **counts}


def pairs(foreign, english, listen, show):
    by_language = defaultdict(list)
    for each in foreign + english:
        if len(each.audio) >= RATE * max(seconds for seconds, _ in PAIR_SHAPES):
            by_language[each.language].append(each)
    choose = random.Random(listen.seed).choice
    counts = Counter(parts=0, missing=0)
    for languages in permutations(by_language, 2):
        for seconds, pause_s in PAIR_SHAPES:
            first, second = (choose(by_language[language]) for language in languages)
            audio = np.concatenate([opening(first, seconds), silence(round(pause_s * RATE)), opening(second, seconds)])
            heard = listen(audio, sorted(languages, key=lambda language: language != "en"))
            missing = [each.name for each in (first, second) if not has_opening(heard, each, seconds)]
            counts.update(parts=2, missing=len(missing))
            show(f"{first.name} + {second.name}, {seconds} s, missing {missing}", heard, missing)
    return dict(counts)


def english_alone(foreign, english, listen, show):
    texts = []
    for each in english:
        texts.append(listen(each.audio, ["en", "es"]))
        show(each.name, texts[-1], is_foreign(texts[-1]))
    known = [(each.text, heard) for each, heard in zip(english, texts, strict=True) if each.text]
    errors = word_errors(known) if known else None
    return {"n": len(english), "not_english": sum(map(is_foreign, texts)), "word_errors": errors}


def is_foreign(text):
    has_foreign_letter = any(character.isalpha() and not character.isascii() for character in text)
    return has_foreign_letter or language_of(text) not in ("", "en")


CASES = {"whole": whole, "short": short, "pairs": pairs, "english": english_alone}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--english", type=Path, help="English recordings, for the pairs and for the case `english`")
    parser.add_argument("--cases", nargs="*", choices=CASES, default=["whole", "short", "pairs"])
    parser.add_argument("--live", action="store_true", help="as a live turn, rather than as a file")
    parser.add_argument("--listed", action="store_true", help="name the two languages, as `--lang en,es` does")
    parser.add_argument("--stt-model")
    parser.add_argument("--seed", type=int, default=0, help="picks the recordings that are paired")
    parser.add_argument("--show", choices=["wrong", "all"], help="print those transcripts")
    args = parser.parse_args()

    def show(name, heard, is_wrong):
        if args.show == "all" or (args.show and is_wrong):
            print(f"  {name}: {heard}", flush=True)

    foreign = list(recordings(args.folder))
    english = list(recordings(args.english, "en")) if args.english else []
    listen = Listener(args)
    listen(foreign[0].audio[:RATE], ["en"])  # which loads the models
    for name in args.cases:
        began = time.process_time()
        result = CASES[name](foreign, english, listen, show)
        print(json.dumps({"case": name, **result, "cpu_s": round(time.process_time() - began, 1)}), flush=True)


if __name__ == "__main__":
    main()
