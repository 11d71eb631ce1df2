"""Writes an ONNX graph node by node, from the layers in a model's published weights."""

from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from talk.models.safetensors_files import weight_files

# These are onnxruntime's own, and not in the ONNX standard.
CONTRIB_OPERATORS = {"DynamicQuantizeMatMul", "FusedMatMul", "Gelu", "MatMulNBits", "MultiHeadAttention"}
OMITTED = ""  # stands for an optional input of an operator that is not given

# Seven bits: on AVX2 the products of unsigned and signed bytes are summed in pairs, and would overflow with eight.
LARGEST_7_BIT_WEIGHT = 63
LARGEST_8_BIT_WEIGHT = 127
UINT8_ZERO_POINT = 128
WEIGHTS_PER_SCALE = 128  # divides the width of every model here
COMPUTE_IN_INT8 = 4  # an `accuracy_level` of MatMulNBits
LEAST_PEAK = 1e-9  # so that weights which are all zero do not get a scale of zero


class GraphBuilder:
    """A graph under construction. Its methods add nodes, and take and return values by their names in the graph."""

    def __init__(self, weights: Path, prefix: str = "") -> None:
        """`weights` is a safetensors file or the index of several. Every tensor's name starts with the `prefix`."""
        files: list[Any] = [safe_open(path, "numpy") for path in weight_files(weights)]
        self._file_of_tensor = {name: file for file in files for name in file.keys()}  # noqa: SIM118 (not a dict)
        self._prefix = prefix
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self._model = helper.make_model(helper.make_graph([], "talk", [], []), opset_imports=opsets, ir_version=9)
        self._graph = self._model.graph

    def save(self, path: Path) -> None:
        onnx.save(self._model, path)

    def save_with_weights_apart(self, path: Path) -> None:
        """Saves the weights in a second file. A large graph then takes about half the memory while it loads."""
        onnx.save(self._model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def input(self, name: str, element_type: int, *shape: int | str) -> str:
        """Declares an input of the graph. A dimension that is given as a name may have any size."""
        self._graph.input.append(helper.make_tensor_value_info(name, element_type, shape))
        return name

    def output(self, name: str, element_type: int = TensorProto.FLOAT) -> str:
        """Declares the value of that name to be the graph's next output."""
        self._graph.output.append(helper.make_tensor_value_info(name, element_type, None))
        return name

    def op(
        self, operator: str, *inputs: str | npt.NDArray[Any], outputs: list[str] | None = None, **attributes: Any
    ) -> str:
        """Adds a node and returns its first output. An input that is an array is stored as a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        outputs = outputs or [f"value{len(self._graph.node)}"]
        domain = "com.microsoft" if operator in CONTRIB_OPERATORS else ""
        self._graph.node.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs[0]

    def _constant(self, array: npt.NDArray[Any]) -> str:
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, name: str) -> npt.NDArray[np.float32]:
        """Reads one tensor from the published weights."""
        full_name = f"{self._prefix}{name}"
        return np.asarray(self._file_of_tensor[full_name].get_tensor(full_name), np.float32)

    def weight_and_bias(self, name: str) -> list[npt.NDArray[np.float32]]:
        """Reads a layer's weight, and its bias if it has one."""
        tensors = [self.weight(f"{name}.weight")]
        if f"{self._prefix}{name}.bias" in self._file_of_tensor:
            tensors.append(self.weight(f"{name}.bias"))
        return tensors

    def layer_norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.weight_and_bias(name))

    def float_linear(self, x: str, name: str) -> str:
        """Adds a linear layer that is not quantized."""
        weight, bias = self.weight_and_bias(name)
        return self.op("Add", self.op("MatMul", x, weight.T), bias)

    def linear(self, x: str, name: str) -> str:
        """Adds a linear layer whose weights are quantized to seven bits, with a scale for each output."""
        return self.quantized_product(x, *self.weight_and_bias(name))

    def quantized_product(self, x: str, weight: npt.NDArray[np.float32], *bias: npt.NDArray[np.float32]) -> str:
        """Does what `linear` does, for weights that the caller has worked out. It overwrites them."""
        peaks = np.maximum(weight.max(axis=1), -weight.min(axis=1))
        scales = np.maximum(peaks, LEAST_PEAK) / LARGEST_7_BIT_WEIGHT
        weight /= scales[:, None]
        quantized = np.rint(weight, out=weight).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, quantized.T, scales, OMITTED, *bias)

    def finely_quantized_linear(self, x: str, name: str, output: str) -> None:
        """Adds a linear layer with weights of eight bits, and a scale for each group of inputs to each output.

        It is for the output layer, whose rounding is what most often changes a word.
        """
        weight = self.weight(f"{name}.weight")
        rows, width = weight.shape
        groups = weight.reshape(rows, -1, WEIGHTS_PER_SCALE)
        peaks = np.abs(groups).max(axis=2, keepdims=True)
        scales = np.maximum(peaks, LEAST_PEAK) / LARGEST_8_BIT_WEIGHT
        quantized = (np.rint(groups / scales) + UINT8_ZERO_POINT).astype(np.uint8)
        layout = {"K": width, "N": rows, "bits": 8, "block_size": WEIGHTS_PER_SCALE, "accuracy_level": COMPUTE_IN_INT8}
        self.op("MatMulNBits", x, quantized, scales.ravel(), outputs=[output], **layout)


def integers(*values: int) -> npt.NDArray[np.int64]:
    """Returns a constant for an operator that takes shapes, axes or indexes."""
    return np.array(values, np.int64)
