"""Writes Resemblyzer's speaker encoder as an ONNX file, for TALK_SPEAKER_ENCODER_MODEL.

It stands in for WeSpeaker where the model hub does not offer that. It needs PyTorch and onnx, and the makers' weights:

    pip download --no-deps resemblyzer
    python benchmarks/resemblyzer_encoder.py Resemblyzer-0.1.4-py3-none-any.whl resemblyzer.onnx
"""

import argparse
import io
import zipfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from talk.audio.mel import WINDOW_SAMPLES, mel_filters

BANDS = 40
LAYERS = 3
INPUT_RMS = 10 ** (-30 / 20)
THRESHOLDS = {"same": "0.78", "doubtful": "0.67", "different": "0.58"}  # set on spontaneous turns
GRAPH = """<ir_version: 9, opset_import: ["" : 18]>
resemblyzer (float[1, samples] audio) => (float[1, 256] embedding) {
    squares = Mul(audio, audio)
    mean_square = ReduceMean(squares)
    level = Sqrt(mean_square)
    gain = Div(input_rms, level)
    scaled = Mul(audio, gain)
    channel = Unsqueeze(scaled, axis_0)
    real = Conv<strides = [160]>(channel, cosines)
    imaginary = Conv<strides = [160]>(channel, sines)
    real_power = Mul(real, real)
    imaginary_power = Mul(imaginary, imaginary)
    power = Add(real_power, imaginary_power)
    mel = MatMul(filters, power)
    x0 = Transpose<perm = [2, 0, 1]>(mel)
    y0 = LSTM<hidden_size = 256>(x0, input_0, hidden_0, bias_0)
    x1 = Squeeze(y0, axis_1)
    y1 = LSTM<hidden_size = 256>(x1, input_1, hidden_1, bias_1)
    x2 = Squeeze(y1, axis_1)
    y2, last = LSTM<hidden_size = 256>(x2, input_2, hidden_2, bias_2)
    state = Squeeze(last, axis_0)
    projected = Gemm<transB = 1>(state, linear_weight, linear_bias)
    embedding = Relu(projected)
}"""


def in_onnx_order(tensor):
    """PyTorch stacks an LSTM's gates in another order than ONNX does."""
    entry, forget, cell, output = np.split(tensor, 4)
    return np.concatenate([entry, output, forget, cell])


def constants(weights):
    window = np.hanning(WINDOW_SAMPLES + 1)[:-1]
    transform = np.fft.rfft(np.diag(window), axis=0)[:, None]
    floats = {
        "input_rms": np.array(INPUT_RMS),
        "cosines": transform.real,
        "sines": transform.imag,
        "filters": mel_filters(BANDS),
        "linear_weight": weights["linear.weight"],
        "linear_bias": weights["linear.bias"],
    }
    for layer in range(LAYERS):
        biases = [in_onnx_order(weights[f"lstm.bias_{kind}_l{layer}"]) for kind in ("ih", "hh")]
        floats[f"input_{layer}"] = in_onnx_order(weights[f"lstm.weight_ih_l{layer}"])[None]
        floats[f"hidden_{layer}"] = in_onnx_order(weights[f"lstm.weight_hh_l{layer}"])[None]
        floats[f"bias_{layer}"] = np.concatenate(biases)[None]
    axes = {"axis_0": np.array([0], np.int64), "axis_1": np.array([1], np.int64)}
    return {name: array.astype(np.float32) for name, array in floats.items()} | axes


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    checkpoint = io.BytesIO(zipfile.ZipFile(args.wheel).read("resemblyzer/pretrained.pt"))
    # PyTorch reads a file of this age only as a full pickle, so give it no wheel but the makers'.
    state = torch.load(checkpoint, map_location="cpu", weights_only=False)["model_state"]
    weights = {name: tensor.numpy() for name, tensor in state.items()}
    model = onnx.parser.parse_model(GRAPH)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in constants(weights).items())
    onnx.helper.set_model_props(model, THRESHOLDS)
    onnx.save(model, args.output)


if __name__ == "__main__":
    main()
