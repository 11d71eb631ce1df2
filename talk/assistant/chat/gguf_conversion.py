"""Converts a small Llama-family model with SmolLM's tokenizer from safetensors to GGUF, without PyTorch."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import numpy.typing as npt
from safetensors import deserialize

QUANTIZATION = gguf.GGMLQuantizationType.Q8_0


def convert(fetch: Callable[[str], Path], path: Path) -> None:
    """Writes the model to `path`. `fetch` takes the name of a file in the model's repository and downloads it."""
    config = json.loads(fetch("config.json").read_bytes())
    tokenizer = json.loads(fetch("tokenizer.json").read_bytes())
    tokenizer_config = json.loads(fetch("tokenizer_config.json").read_bytes())
    pre_tokenizer = tokenizer["pre_tokenizer"] or {}
    steps = [step["type"] for step in pre_tokenizer.get("pretokenizers", [])]
    if config["model_type"] != "llama" or config.get("rope_scaling") or steps != ["Digits", "ByteLevel"]:
        raise ValueError("it has no GGUF file, and only the SmolLM2 family can be converted")
    writer = gguf.GGUFWriter(path, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(tokenizer_config["chat_template"])
    _add_tensors(writer, config, fetch("model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tensors(writer: gguf.GGUFWriter, config: dict[str, Any], safetensors_file: Path) -> None:
    """Adds the weights under llama.cpp's names, with the matrices quantized."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in deserialize(safetensors_file.read_bytes()):  # type: ignore[no-untyped-call]
        weight = _as_floats(tensor)
        layer_name = name.split(".")[-2]
        if head_count := heads.get(layer_name):
            # llama.cpp rotates neighbouring dimensions; transformers pairs each half of a head with the other.
            weight = weight.reshape(head_count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
        target = names.get_name(name, try_suffixes=(".weight",)) or name
        if weight.ndim == 1:
            writer.add_tensor(target, weight)
        else:
            writer.add_tensor(target, gguf.quantize(weight, QUANTIZATION), raw_dtype=QUANTIZATION)


def _as_floats(tensor: dict[str, Any]) -> npt.NDArray[Any]:
    stored = gguf.GGMLQuantizationType[tensor["dtype"]]
    return gguf.dequantize(np.frombuffer(tensor["data"], np.uint8), stored).reshape(tensor["shape"])


def _describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
