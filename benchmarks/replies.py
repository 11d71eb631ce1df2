"""Whether the meaning of agents' replies survives speech: `replies.py [--text] [REPLIES.yaml]`.

Each reply goes through the voice and back through the recognizer, which are chosen by the environment as usual.
It prints the replies that lack a phrase, then its result as JSON.
"""

import argparse
import hashlib
import json
import re
import tempfile
from copy import replace
from pathlib import Path
from typing import NamedTuple

import yaml

from talk.models.cache import EngineCache
from talk.settings.load import load_settings
from talk.stt.files import transcribe_file
from talk.text.number_words import NUMBERS
from talk.tts.files import write_speech
from tests.support.speech import read

REPLIES = Path(__file__).with_suffix(".yaml")
TENS = "|".join(word for word, number in NUMBERS.items() if number >= 20)
UNITS = "one|two|three|four|five|six|seven|eight|nine|first"
# A recognizer may write these for the words that it heard.
SPELLINGS = (
    (r"(?<![\w)])-(?=\$?\d)", " minus "),
    (r"\+", " plus "),
    (r"%", " percent "),
    (r"=", " equals "),
    (r"/", " slash "),
    (r"_", " underscore "),
    (r"(?<=[a-z])\.(?=[a-z])|(?<= )\.(?=[a-z])", " dot "),
    (r"\b(is|are|was|were)n['’]t", r"\1 not"),
    (r"(?<=\d),(?=\d{3})|(?<=\d)(?:st|nd|rd|th)\b|['’]", ""),
    (r"(?<=\d) point (?=\d)", "."),
    (r"\b19 (?=\d\d\b)", "19"),
    (r"\b20 (?=\d\d\b)", "20"),
    (r"(?<=\d) ?ms\b", " milliseconds"),
    (r"(?<=\d) ?gb\b", " gigabytes"),
    (r"(?<=\d) ?mb\b", " megabytes"),
    (r"(?<=\d) ?kb\b", " kilobytes"),
    (r"\bokay\b", "ok"),
    (r"\b(?:past|passed|passes)\b", "pass"),  # they sound nearly the same
    (r"\b(?:failed|fails)\b", "fail"),
    (r"\bcannot\b", "can not"),
    (r"camelcase", "camel case"),
)
# The words for a pass, a failure, a sign or a negation.
VITAL = re.compile(
    r"pass\w*|ok|done|yes|green|fail\w*|red|warning|blocked|skip\w*|crossed|plus|minus|less|greater|least|most|up|down"
    r"|no|not|never|neither|without|off|(?:did|does|do|has|have|ca|wo|could|would|should)nt"
)


class Reply(NamedTuple):
    text: str
    phrases: list[list[str]]  # each with its variants


def load(path=REPLIES):
    kinds = yaml.safe_load(path.read_text("utf-8")).values()
    return [Reply(text, [each.split("|") for each in heard.split("; ")]) for kind in kinds for text, heard in kind]


def with_digits(text):
    """Writes "one hundred and twenty-eight" as 128, and "point two one" as "point 21"."""
    numbers = NUMBERS | {"first": 1, "third": 3, "fifth": 5}
    text = re.sub(rf"\b({TENS})[ -](?=(?:{UNITS})\b)", r"\1_", text)
    text = re.sub(
        rf"\b({'|'.join(numbers)})(?:_(\w+))?\b", lambda it: str(numbers[it[1]] + numbers.get(it[2], 0)), text
    )
    for word, scale in (("hundred", 100), ("thousand", 1000)):
        pattern = rf"\b(\d+) {word}\b(?:(?: and)? (\d+)\b)?"
        text = re.sub(pattern, lambda it, scale=scale: str(int(it[1]) * scale + int(it[2] or 0)), text)
    return re.sub(r"(?<=point \d) (?=\d\b)", "", text)


def comparable(text):
    """The text's words, with numbers as digits, so that what is heard compares with what is written."""
    text = with_digits(text.lower())
    for written, spoken in SPELLINGS:
        text = re.sub(written, spoken, text)
    return re.findall(r"[^\W\d]+|\d+", text)


def missing(phrases, heard, only_vital=False):
    """The phrases that are not in the text in their order. With `only_vital`, just their vital words count."""

    def words(text):
        return [word for word in comparable(text) if not only_vital or VITAL.fullmatch(word)]

    rest = f" {' '.join(words(heard))} "
    lacking = []
    for variants in phrases:
        wanted = [" ".join(["", *words(each), ""]) for each in variants]
        ends = [rest.index(each) + len(each) - 1 for each in wanted if each in rest]
        if ends:
            rest = rest[min(ends) :]
        else:
            lacking.append(variants[0])
    return lacking


def round_trip(seed, folder):
    """Returns a function that speaks a reply, as `speak -o` does, and transcribes it, as `listen --file` does.

    The sound and the transcript stay in the folder, and are used again while the reply is read in the same words.
    """
    settings = replace(load_settings({}), seed=seed)
    cache = EngineCache()
    folder.mkdir(parents=True, exist_ok=True)

    def hear(text):
        name = hashlib.sha256(f"{settings.voice} {seed} {read(text)}".encode()).hexdigest()[:16]
        sound = folder / f"{name}.wav"
        transcript = folder / f"{name}.txt"
        if not transcript.exists():
            write_speech(text, sound, settings, cache)
            transcript.write_text(transcribe_file(sound, settings, cache).text, "utf-8")
        return transcript.read_text("utf-8")

    return hear


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("replies", nargs="?", type=Path, default=REPLIES)
    parser.add_argument("--text", action="store_true", help="check the words that the voice is given, with no sound")
    parser.add_argument("--keep", type=Path, help="a folder for the sound and transcripts, from which a run goes on")
    parser.add_argument("--seed", type=int, default=1, help="of the voice's randomness")
    args = parser.parse_args()
    replies = load(args.replies)
    hear = read if args.text else round_trip(args.seed, args.keep or Path(tempfile.mkdtemp()))
    whole = 0
    vital_lost = 0
    for reply in replies:
        heard = hear(reply.text)
        lacking = missing(reply.phrases, heard)
        lost = lacking and missing(reply.phrases, heard, only_vital=True)
        whole += not lacking
        vital_lost += bool(lost)
        if lacking:
            print(f"{'LOST' if lost else 'lacks'} {lost or lacking}: {reply.text!r}  ->  {heard}", flush=True)
    print(json.dumps({"n": len(replies), "with_every_phrase": whole, "lost_pass_failure_sign_or_negation": vital_lost}))


if __name__ == "__main__":
    main()
