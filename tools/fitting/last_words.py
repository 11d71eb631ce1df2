"""Fits what the last one or two words before a pause say about the end of an English turn."""

import csv
import gzip
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from talk.turn.end_of_turn import endings

SHORTEST_PAUSE_S = 0.25
GOES_ON_WITHIN_S = 3.0
FEWEST_EXAMPLES = 4  # of an ending in each of two corpora, so that no name or topic gets a weight
PENALTY = 2  # which leaves a few hundred endings
WEIGHT_SCALE = 0.25  # of all the examples' weights, and so relative to the penalty
KEPT_CHARACTERS = 100  # of what a speaker said before, which is ample for an ending
LEAST_WEIGHT = 0.1
_SPACE_WITHIN_SENTENCE = re.compile(r"(?<![.?!]) ")
_SHORT_BECAUSE = re.compile(r"'cause\b", re.IGNORECASE)  # which would be taken for the noun
_MARKUP = re.compile(r"<[^>]*>")


class Example(NamedTuple):
    """The words before a pause, and whether the turn ended there."""

    text: str
    is_end: bool


class _Said(NamedTuple):
    start: float
    end: float
    text: str


def corpora(folder: Path) -> dict[str, list[Example]]:
    """Reads the examples of each corpus in the folder."""
    return {
        "AMI": list(_spoken(folder / "ami-words.tsv.gz")),
        "PriMock57": list(_spoken(folder / "primock57.tsv.gz")),
        "prompts": list(_typed(folder / "coding-prompts.txt")),
    }


def _spoken(path: Path) -> Iterator[Example]:
    """Yields an example for each pause in a table of recording, speaker, start, end and text."""
    by_speaker = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        next(rows)
        for recording, speaker, start, end, text in rows:
            written = _SHORT_BECAUSE.sub("because", _MARKUP.sub("", text)).strip()
            by_speaker[recording, speaker].append(_Said(float(start), float(end), written))
    for stretches in by_speaker.values():
        text = ""
        for said, following in pairwise(sorted(stretches)):
            text = f"{text[-KEPT_CHARACTERS:]} {said.text}"
            pause_s = following.start - said.end
            if pause_s > GOES_ON_WITHIN_S:
                if text.endswith((".", "?", "!")):  # or else the speaker was interrupted
                    yield Example(text, is_end=True)
                text = ""
            elif pause_s >= SHORTEST_PAUSE_S:
                yield Example(text, is_end=False)


def _typed(path: Path) -> Iterator[Example]:
    """Yields each prompt whole, and broken off after each word within a sentence, since typing shows no pauses."""
    for prompt in path.read_text("utf-8").splitlines():
        yield Example(prompt, is_end=True)
        for space in _SPACE_WITHIN_SENTENCE.finditer(prompt):
            yield Example(prompt[: space.start()], is_end=False)


def fit(examples_by_corpus: list[list[Example]]) -> dict[str, float]:
    """Returns the log odds that each ending adds, scaled to what they are worth on a corpus that they have not seen."""
    scales = []
    for held_out in examples_by_corpus:
        table = _table([corpus for corpus in examples_by_corpus if corpus is not held_out])
        scores = [[sum(table.get(ending, 0) for ending in endings(example.text))] for example in held_out]
        model = LogisticRegression(class_weight="balanced").fit(scores, [example.is_end for example in held_out])
        scales.append(float(model.coef_[0, 0]))
    scaled = {ending: round(median(scales) * weight, 2) for ending, weight in _table(examples_by_corpus).items()}
    return {ending: weight for ending, weight in scaled.items() if abs(weight) >= LEAST_WEIGHT}


def _table(examples_by_corpus: list[list[Example]]) -> dict[str, float]:
    """Fits a weight to each ending. A corpus counts by the root of its size, and each outcome alike."""
    examples = [example for corpus in examples_by_corpus for example in corpus]
    weights = [weight for corpus in examples_by_corpus for weight in _weights(corpus, len(examples))]
    vectorizer = CountVectorizer(analyzer=endings, vocabulary=_common_endings(examples_by_corpus))
    features = vectorizer.fit_transform([example.text for example in examples])
    model = LogisticRegression(alpha=PENALTY, l1_ratio=1, solver="newton-cd-gram")
    model.fit(features, [example.is_end for example in examples], sample_weight=weights)
    fitted = zip(vectorizer.get_feature_names_out(), model.coef_[0], strict=True)
    return {str(ending): float(weight) for ending, weight in fitted}


def _common_endings(examples_by_corpus: list[list[Example]]) -> list[str]:
    corpus_counts: Counter[str] = Counter()
    for corpus in examples_by_corpus:
        counts = Counter(ending for example in corpus for ending in endings(example.text))
        corpus_counts.update(ending for ending, count in counts.items() if count >= FEWEST_EXAMPLES)
    return sorted(ending for ending, count in corpus_counts.items() if count > 1)


def _weights(corpus: list[Example], total: int) -> list[float]:
    ends = sum(example.is_end for example in corpus)
    counts = {True: ends, False: len(corpus) - ends}
    share = WEIGHT_SCALE * (len(corpus) * total) ** 0.5
    return [share / counts[example.is_end] for example in corpus]
