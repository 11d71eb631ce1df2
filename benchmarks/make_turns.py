"""Synthesize user turns for measure.py: `make_turns.py FOLDER`. None of these voices is talk's own."""

import csv
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

from talk.audio.samples import RATE, silence
from talk.cancel import Cancel
from talk.settings import Settings
from talk.stt.recognizer import Transcript
from talk.text.words import words
from talk.tts.sample import spoken
from tests.support import engines

VOICES = ("en_US-kristin-medium", "en_US-norman-medium", "en_GB-cori-high", "en_US-bryce-medium", "en_US-john-medium")
OVER_A_REPLY = ("interruption", "backchannel")
TURNS = {
    "request": [
        "Which package provides this header?",
        "Move the helper into its own module.",
        "Would you summarize yesterday's errors?",
        "When was this line last edited?",
        "Bump the version number and tag it.",
        "Are the staging servers still down?",
        "Look at the three newest bug reports and tell me whether any of them have the same cause.",
        "Format every file in the project.",
        "That error only happens on my laptop.",
        "Set a timer for forty five seconds.",
        "The login page has been slow ever since the upgrade, so profile it and show me the worst query.",
        "Explain how the retry logic works.",
    ],
    "hesitation": [
        "Write an email to |1.4| my manager.",
        "Replace the loop with |1.1| a dictionary lookup.",
        "What happened to the |0.9| nightly build?",
        "I was thinking that |1.2| we could drop the cache.",
        "Copy the report |0.7| into the shared folder.",
        "Restart the server but |1.5| keep the database running.",
        "It crashes because |1.0| the list is empty.",
        "If the tests pass |0.8| deploy it to staging.",
    ],
    "interruption": [
        "Hold on, that is not what I asked.",
        "Skip the summary for now.",
        "Sorry, which file was that?",
        "Never mind, I found it.",
    ],
    "backchannel": ["Sure.", "I see.", "Got it.", "Yep."],
    "pair": [
        "Open the settings file. |0.6| Change the port number.",
        "Is the server running? |0.6| Check the logs too.",
        "The build is broken. |0.6| Find out why.",
        "Delete the old branch. |0.6| Leave the tags alone.",
    ],
}


def speech(voice, text):
    """The text, with `|seconds|` as a pause of exactly that length."""
    parts = []
    for n, part in enumerate(text.split("|")):
        if n % 2:
            parts.append(silence(round(float(part) * RATE)))
        else:
            audio = spoken(voice, part.strip(), RATE)
            parts.append(audio[: np.flatnonzero(np.abs(audio) > 0.03 * np.abs(audio).max())[-1]])
    return np.concatenate(parts)


def opens_clearly(recognizer, audio, text):
    return words(recognizer.transcribe(audio, Transcript(), Cancel()).text)[:1] == words(text)[:1]


def main(folder):
    recognizer = engines.recognizer(Settings())()
    folder.mkdir(parents=True, exist_ok=True)
    voices = cycle([engines.synthesizer(Settings(voice=name, seed=1))() for name in VOICES])
    with (folder / "turns.tsv").open("w", newline="") as file:
        table = csv.writer(file, delimiter="\t")
        table.writerow(["path", "kind", "text"])
        for kind, texts in TURNS.items():
            for n, text in enumerate(texts):
                takes = (speech(next(voices), text) for _ in VOICES)
                # Some voices garble a short text. A clip that is scored on its first word has to say that word.
                take = next(each for each in takes if kind not in OVER_A_REPLY or opens_clearly(recognizer, each, text))
                soundfile.write(folder / f"{kind}-{n:02}.flac", take, RATE)
                table.writerow([f"{kind}-{n:02}.flac", kind, "|".join(text.split("|")[::2])])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
