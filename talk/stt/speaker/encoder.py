"""Runs a speaker encoder's graph, which takes either Kaldi's filter bank features, as WeSpeaker's do, or samples."""

from pathlib import Path

import numpy as np
from kaldi_native_fbank import FbankOptions, OnlineFbank

from talk.audio.samples import RATE, Samples
from talk.models.onnx_runtime import open_graph
from talk.turn.voice_profile import Embedding, Thresholds

WESPEAKER_THRESHOLDS = Thresholds(same=0.5, doubtful=0.25, different=0.15)
FEATURE_BANDS = 80
FEATURES_RANK = 3  # batch, frame and band, where samples have only batch and time
INT16_SCALE = 2**15  # Kaldi's features are of samples in that range


class OnnxSpeakerEncoder:
    """Embeds voices. A graph on another scale than WeSpeaker's gives its own thresholds in its metadata, by name."""

    def __init__(self, folder: Path, threads: int) -> None:
        self._graph = open_graph(folder / "model.onnx", threads)
        (self._input,) = self._graph.get_inputs()
        metadata = self._graph.get_modelmeta().custom_metadata_map
        given = {name: float(metadata[name]) for name in Thresholds._fields if name in metadata}
        self.thresholds = WESPEAKER_THRESHOLDS._replace(**given)

    def embed(self, audio: Samples) -> Embedding:
        takes_features = len(self._input.shape) == FEATURES_RANK
        given = _features(audio) if takes_features else audio
        embedding: Embedding = self._graph.run(None, {self._input.name: given[None]})[0].ravel()
        return embedding / np.linalg.norm(embedding)


def _features(audio: Samples) -> Samples:
    """Returns the log filter bank energies of each frame, less their mean over all the frames."""
    options = FbankOptions()
    options.frame_opts.window_type = "hamming"
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = FEATURE_BANDS
    bank = OnlineFbank(options)
    bank.accept_waveform(RATE, (audio * INT16_SCALE).tolist())
    features: Samples = np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)])
    features -= features.mean(axis=0)
    return features
