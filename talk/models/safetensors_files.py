"""Published weights come as one safetensors file, or as shards with an index beside them."""

import json
from collections.abc import Callable
from pathlib import Path

from talk.errors import TalkError

WHOLE = "model.safetensors"
INDEX = "model.safetensors.index.json"


def fetch_weights(fetch: Callable[[str], Path]) -> Path:
    """Gets all the weights with `fetch`, and returns the path of the one file or of the index."""
    try:
        return fetch(WHOLE)
    except TalkError as error:
        try:
            index = fetch(INDEX)
        except TalkError:
            raise error from None
    for shard in weight_files(index):
        fetch(shard.name)
    return index


def weight_files(weights: Path) -> list[Path]:
    """Returns the files that hold the tensors, given what `fetch_weights` returns."""
    if weights.name != INDEX:
        return [weights]
    names = set(json.loads(weights.read_bytes())["weight_map"].values())
    return [weights.with_name(name) for name in sorted(names)]
