"""Reads the fitted weights of the end-of-turn model."""

import json
from copy import replace
from functools import cache
from pathlib import Path

from talk.text.languages import language_code
from talk.turn.end_of_turn import Weights

PATH = Path(__file__).parent.parent / "turn/end_of_turn.json"


@cache
def load_weights(language: str) -> Weights:
    weights = Weights(**json.loads(PATH.read_bytes())["weights"])
    return weights if language_code(language) == "en" else replace(weights, last_words={})
