"""Estimates the statistics that Kokoro's vocoder would measure over a clause, so that it can voice a part of one.

The vocoder normalizes each layer by its mean and variance over the whole clause. Those depend mostly on the voice and
on the clause's length, which sets both the style and the share of silence. So they are measured once for each voice,
on clauses of several lengths, and interpolated.
"""

from pathlib import Path

import numpy as np

from talk.audio.samples import Samples
from talk.tts.kokoro.network import Network, Statistics

# In phonemes, from the shortest to the longest. They serve every language.
CLAUSES = (
    "nˈaɪs.",  # Nice.
    "ʃˈʊɹ, θˈæŋk juː.",  # Sure, thank you.
    "ðə jˈɛloʊ bˈoʊt wʌz mˈuːvɪŋ fˈæst.",  # The yellow boat was moving fast.
    # She usually walks along the beach in the morning, just to enjoy the view before her shop gets crowded.
    "ʃiː jˈuːʒuːəli wˈɔːks ɐlˈɔŋ ðə bˈiːtʃ ɪnðə mˈɔːɹnɪŋ, dʒˈʌst tʊ ɛndʒˈɔɪ ðə vjˈuː bᵻfˌɔːɹ hɜː ʃˈɑːp ɡɛts kɹˈaʊdᵻd.",
)


def calibrate(network: Network, styles: Samples, path: Path) -> None:
    """Voices each of the clauses whole, and writes what the vocoder measured to the file."""
    lengths = []
    measured = []
    for phonemes in CLAUSES:
        ids = network.ids(phonemes)[: len(styles) - 1]
        style = styles[len(ids)]
        _, statistics = network.vocode_whole(network.plan(ids, style), style)
        lengths.append(len(ids))
        measured.append(statistics)
    by_name = {name: np.stack([statistics[name] for statistics in measured]) for name in measured[0]}
    np.savez(path, allow_pickle=False, lengths=lengths, **by_name)


class Calibration:
    """What `calibrate` has measured for one voice."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as file:
            self._measured = dict(file)
        self._log_lengths = np.log(self._measured.pop("lengths"))

    def statistics(self, phoneme_count: int) -> Statistics:
        """Returns the estimate for a clause of that length. The style is interpolated too, or they would not match."""
        each_clause_alone = np.eye(len(self._log_lengths))
        weights = [np.interp(np.log(phoneme_count), self._log_lengths, row) for row in each_clause_alone]
        return {name: np.tensordot(np.array(weights, np.float32), values, 1) for name, values in self._measured.items()}
