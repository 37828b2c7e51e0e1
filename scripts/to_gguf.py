"""Converts a GPT-2 or Llama model in transformers' layout to a GGUF file that llama.cpp runs.

    pip install gguf safetensors huggingface_hub
    python scripts/to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct smollm2-135m-q4_0.gguf Q4_0

Every matrix gets the named type (F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0 or Q5_1), the embeddings too.
"""

import argparse
import json
from pathlib import Path

import gguf
import numpy as np
import safetensors

Type = gguf.GGMLQuantizationType


def read_weights(folder):
    tensors = dict(safetensors.deserialize((folder / "model.safetensors").read_bytes()))
    # Of a tied pair, a file may hold the head alone.
    if not any(name.endswith(("wte.weight", "embed_tokens.weight")) for name in tensors):
        tensors["model.embed_tokens.weight"] = tensors.pop("lm_head.weight")
    for name, stored in sorted(tensors.items()):
        values = gguf.dequantize(np.frombuffer(stored["data"], np.uint8), Type[stored["dtype"]])
        yield name, values.reshape(stored["shape"])


def describe_gpt2(writer, config):
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_positions"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(config.get("n_inner") or 4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])
    return config["n_layer"]


def describe_llama(writer, config):
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if rope.get("rope_type", "default") != "default":
        raise SystemExit(f"rope scaling is not converted: {rope}")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(rope.get("rope_theta") or config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_vocab_size(config["vocab_size"])
    return config["num_hidden_layers"]


def describe_tokenizer(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    types = [gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens]
    if tokenizer["model"].get("byte_fallback"):
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(rank) for rank in range(len(tokens))])
        for byte in range(256):
            types[ids[f"<0x{byte:02X}>"]] = gguf.TokenType.BYTE
    else:
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("smollm" if "Digits" in json.dumps(tokenizer["pre_tokenizer"]) else "gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    specials = gguf.SpecialVocab(folder, load_merges=not tokenizer["model"].get("byte_fallback"))
    # transformers prefers the template's own file, and the gguf package the one in tokenizer_config.json.
    if (template := folder / "chat_template.jinja").exists():
        specials.chat_template = template.read_text("utf-8-sig")
    specials.add_to_gguf(writer)


def arrange(name, values, config):
    """GGUF keeps each matrix as [outputs, inputs], and the two halves of a rotary head interleaved."""
    if ".c_" in name:
        return values.T
    if name.endswith(("q_proj.weight", "k_proj.weight")):
        heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
        return values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    return values


def convert(folder, output, matrix_type):
    config = json.loads((folder / "config.json").read_text("utf-8"))
    family = config["model_type"]
    writer = gguf.GGUFWriter(output, family)
    layers = {"gpt2": describe_gpt2, "llama": describe_llama}[family](writer, config)
    writer.add_file_type(gguf.LlamaFileType["ALL_F32" if matrix_type == "F32" else f"MOSTLY_{matrix_type}"])
    if not config.get("is_causal", True):
        writer.add_causal_attention(False)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    describe_tokenizer(writer, folder)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[family.upper()], layers)
    for name, values in read_weights(folder):
        if name.endswith((".attn.bias", ".attn.masked_bias")):
            continue
        stored_type = Type[matrix_type] if values.ndim == 2 and "wpe" not in name else Type.F32
        data = gguf.quantize(np.ascontiguousarray(arrange(name, values, config)), stored_type)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), data, raw_dtype=stored_type)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="a folder, or a Hugging Face id")
    parser.add_argument("output")
    parser.add_argument("type", nargs="?", default="Q4_0")
    arguments = parser.parse_args()
    source = Path(arguments.model)
    if not source.is_dir():
        from huggingface_hub import snapshot_download

        wanted = ["config.json", "tokenizer*.json", "chat_template.jinja", "model.safetensors"]
        source = Path(snapshot_download(arguments.model, allow_patterns=wanted))
    convert(source, arguments.output, arguments.type)
