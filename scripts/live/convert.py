"""Downloads a SmolLM2 model from Hugging Face and writes it as an 8-bit GGUF file for llama.cpp.

Usage: convert.py REPOSITORY OUTPUT. It needs numpy, gguf and huggingface_hub, and no PyTorch.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download


def tensors(path):
    """Yields the name and values of each bfloat16 tensor in a safetensors file."""
    data = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(data[:8], "little")
    for name, info in json.loads(bytes(data[8:start])).items():
        if name == "__metadata__":
            continue
        if info["dtype"] != "BF16":
            sys.exit(f"{name} is {info['dtype']}; only BF16 is supported")
        first, last = info["data_offsets"]
        halves = data[start + first : start + last].view(np.uint16)
        yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(info["shape"])


def interleave(weights, heads):
    """Reorders rotary rows from Transformers' two halves to llama.cpp's adjacent pairs."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def describe(writer, config, tokenizer):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def main(repository, output):
    config, tokenizer = (
        json.loads(Path(hf_hub_download(repository, name)).read_bytes()) for name in ("config.json", "tokenizer.json")
    )
    writer = gguf.GGUFWriter(output, "llama")
    describe(writer, config, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in tensors(hf_hub_download(repository, "model.safetensors")):
        if name.endswith("q_proj.weight"):
            values = interleave(values, config["num_attention_heads"])
        if name.endswith("k_proj.weight"):
            values = interleave(values, config["num_key_value_heads"])
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
