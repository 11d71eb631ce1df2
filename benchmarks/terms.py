"""Errors on a project's terms, with and without telling the recognizer of them: `terms.py --recordings FOLDER`."""

import argparse
import csv
import json
import re
import tempfile
import time
from pathlib import Path

import jiwer
import numpy as np
import yaml
from measure import words

from talk.audio.files import read_audio
from talk.audio.samples import RATE
from talk.cancel import Cancel
from talk.settings import Settings
from talk.stt.recognizer import Transcript
from talk.tts.sample import spoken
from tests.support import engines
from tests.support.engines import configured

MARKED = re.compile(r"\{([^|}]*)\|?([^}]*)\}")
VOICES = ["en_US-bryce-medium", "en_GB-cori-high", "en_US-ljspeech-medium"]


def holds(text, term):
    return bool(re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text))


def heard(recognizer, clips):
    """The transcripts, and the processor time that each took."""
    texts, times = [], []
    for audio in clips:
        began = time.process_time()
        texts.append(recognizer.transcribe(audio, Transcript(), Cancel()).text)
        times.append(time.process_time() - began)
    return texts, np.array(times)


def cost(before, after):
    return {"cpu_ms": [round(1000 * times.mean()) for times in (before, after)]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=["held_out", "tuning"], default="held_out")
    parser.add_argument("--voices", nargs="*", default=VOICES)
    parser.add_argument("--recordings", type=Path, help="ordinary speech, with its words in utterances.tsv")
    parser.add_argument("--repository", type=Path, help="add the names in this repository")
    parser.add_argument("--as-dependencies", action="store_true", help="put the terms in a manifest, not the settings")
    parser.add_argument("--beams", action="store_true", help="decode as `listen --file` does")
    parser.add_argument("--show", action="store_true", help="print each sentence that was missed or wrongly changed")
    args = parser.parse_args()
    data = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())[args.set]
    wanted = [[term for term, _ in MARKED.findall(sentence)] for sentence in data["sentences"]]
    terms = [term for each in wanted for term in each] + data["also"]
    plain = Settings(threads=1, seed=1)
    for voice in args.voices:
        engines.synthesizer(configured(plain, voice=voice))
    engines.recognizer(plain)
    with tempfile.TemporaryDirectory() as folder:
        told = configured(
            plain, words="|".join(terms), folder=str(args.repository.resolve() if args.repository else "")
        )
        if args.as_dependencies:
            Path(folder, ".git").mkdir()
            Path(folder, "requirements.txt").write_text("\n".join(terms))
            told = configured(plain, folder=folder)
        pair = [engines.recognizer(settings, args.beams)() for settings in (plain, told)]

    for voice in args.voices:
        synthesizer = engines.synthesizer(configured(plain, voice=voice))()
        said = [MARKED.sub(lambda term: term[2] or term[1], sentence) for sentence in data["sentences"]]
        clips = [np.pad(spoken(synthesizer, text, RATE), RATE // 3) for text in said + data["ordinary"]]
        (before, took), (after, takes) = (heard(recognizer, clips) for recognizer in pair)
        count = len(said)
        missed = [
            [text for text, each in zip(texts[:count], wanted, strict=True) for term in each if not holds(text, term)]
            for texts in (before, after)
        ]
        misspelt = [
            sum(
                not holds(text.lower(), term.lower())
                for text, each in zip(texts, wanted, strict=False)
                for term in each
            )
            for texts in (before, after)
        ]
        rewritten = [texts for texts in zip(before[count:], after[count:], strict=True) if len(set(texts)) > 1]
        result = {"voice": voice, "terms": sum(map(len, wanted)), "errors": [len(each) for each in missed]}
        result |= {"errors_ignoring_case": misspelt, **cost(took[:count], takes[:count])}
        print(json.dumps(result | {"ordinary": len(clips) - count, "rewritten": len(rewritten)}), flush=True)
        if args.show:
            print(*missed[1], *rewritten, sep="\n")

    if args.recordings:
        with (args.recordings / "utterances.tsv").open() as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        clips = [read_audio(args.recordings / row["path"], RATE) for row in rows]
        (before, took), (after, takes) = (heard(recognizer, clips) for recognizer in pair)
        truth = [row["text"] for row in rows]
        errors = [round(jiwer.wer(truth, [" ".join(words(text)) for text in texts]), 4) for texts in (before, after)]
        rewritten = [texts for texts in zip(before, after, strict=True) if len(set(texts)) > 1]
        print(
            json.dumps(
                {"recordings": len(rows), "word_errors": errors, "rewritten": len(rewritten), **cost(took, takes)}
            )
        )
        if args.show:
            print(*rewritten, sep="\n")


if __name__ == "__main__":
    main()
