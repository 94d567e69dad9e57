"""Converts a small Llama-style model on the hub to GGUF: `python -m benchmarks.convert_to_gguf [NAME]`.

It handles one safetensors file with SmolLM's tokenizer. It fetches
conda-forge's llama-quantize to give the result the usual quantisation.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy

from host import hub, programs

SMALL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# Elsewhere the solver would pick a CUDA build of several gigabytes.
LLAMA_CPP = "llama.cpp" if sys.platform == "darwin" else "llama.cpp * cpu*"


def converted(repository: str = SMALL_MODEL) -> Path:
    """The GGUF file in the download cache, made on first use."""
    weights = hub.fetch_file(repository, "model.safetensors")
    target = weights.with_name(f"{repository.partition('/')[2]}-{hub.USUAL_QUANTISATION}.gguf")
    if not target.exists():
        whole, draft = target.with_suffix(".bf16"), target.with_suffix(".draft")
        _write(repository, weights, whole)
        quantise = programs.fetch([LLAMA_CPP]) / "llama-quantize"
        subprocess.run([quantise, whole, draft, hub.USUAL_QUANTISATION], check=True, capture_output=True)
        whole.unlink()
        draft.rename(target)
    return target


def _write(repository: str, weights: Path, target: Path) -> None:
    config, tokenizer, chat = (
        json.loads(hub.fetch_file(repository, name).read_text(encoding="utf-8"))
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(weights):
        # llama.cpp rotates neighbouring rows of a head; the hub's layout rotates its two halves.
        if count := heads.get(name.split(".")[-2]):
            tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
        kind = gguf.GGMLQuantizationType.BF16 if tensor.ndim > 1 else None
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), tensor, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(path: Path) -> Iterator[tuple[str, Any]]:
    """Matrices stay bfloat16. Vectors must be float32, of which a bfloat16 is the upper half."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = numpy.memmap(file, mode="r", offset=file.tell())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}; only BF16 weights can be converted.")
        halves = data[slice(*entry["data_offsets"])].view("<u2").reshape(entry["shape"])
        yield name, halves if halves.ndim > 1 else (halves.astype("<u4") << 16).view("<f4")


if __name__ == "__main__":
    print(converted(*sys.argv[1:2]))
