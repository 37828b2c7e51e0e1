"""Converts a GPT-2, Llama, Qwen2, Qwen3 or Gemma 3 model in transformers' layout to a GGUF file that llama.cpp runs.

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


def head_size(config):
    return config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]


def describe_rotation(writer, config, rope):
    kind = rope.get("rope_type") or rope.get("type", "default")
    known = {"rope_type", "type", "rope_theta", "factor", "original_max_position_embeddings"}
    if kind not in ("default", "linear", "yarn") or set(rope) - known:
        raise SystemExit(f"rope scaling is not converted: {rope}")
    writer.add_rope_freq_base(rope.get("rope_theta") or config["rope_theta"])
    writer.add_rope_dimension_count(head_size(config))
    if kind != "default":
        writer.add_rope_scaling_type(gguf.RopeScalingType(kind))
        writer.add_rope_scaling_factor(rope["factor"])
    if "original_max_position_embeddings" in rope:
        writer.add_rope_scaling_orig_ctx_len(rope["original_max_position_embeddings"])


def describe_llama(writer, config, rope=None):
    if config.get("use_sliding_window"):
        raise SystemExit("GGUF has no sliding window for this architecture")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    describe_rotation(writer, config, rope or config.get("rope_scaling") or config.get("rope_parameters") or {})
    if head_size(config) * config["num_attention_heads"] != config["hidden_size"]:
        writer.add_key_length(head_size(config))
        writer.add_value_length(head_size(config))
    writer.add_vocab_size(config["vocab_size"])
    return config["num_hidden_layers"]


def describe_gemma3(writer, config):
    ropes = config.get("rope_parameters") or {}
    layers = describe_llama(writer, config, ropes.get("full_attention", {}) | (config.get("rope_scaling") or {}))
    local = ropes.get("sliding_attention") or {"rope_theta": config["rope_local_base_freq"]}
    if local.get("rope_type", "default") != "default":
        raise SystemExit(f"rope scaling within a window is not converted: {local}")
    writer.add_rope_freq_base_swa(local["rope_theta"])
    writer.add_sliding_window(config["sliding_window"])
    period = config.get("sliding_window_pattern", 6)
    if "layer_types" in config:
        slides = [kind == "sliding_attention" for kind in config["layer_types"]]
        period = [*slides, False].index(False) + 1
        if slides != [(layer + 1) % period > 0 for layer in range(layers)]:
            raise SystemExit("layer_types without a period are not converted")
    if period != 6:
        writer.add_sliding_window_pattern(period)
    if config.get("final_logit_softcapping"):
        writer.add_final_logit_softcapping(config["final_logit_softcapping"])
    return layers


ARCHITECTURES = {
    "gpt2": ("gpt2", describe_gpt2),
    "llama": ("llama", describe_llama),
    "qwen2": ("qwen2", describe_llama),
    "qwen3": ("qwen3", describe_llama),
    "gemma3_text": ("gemma3", describe_gemma3),
}


def describe_tokenizer(writer, folder, config):
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    added = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    types = [gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens]
    # A table of embeddings may have more rows than there are tokens.
    spare = range(len(tokens), config["vocab_size"])
    tokens += [f"[PAD{index}]" for index in spare]
    types += [gguf.TokenType.UNUSED] * len(spare)
    if tokenizer["model"].get("byte_fallback"):
        writer.add_tokenizer_model("llama")
        writer.add_token_scores([-float(rank) for rank in range(len(tokens))])
        for byte in range(256):
            types[ids[f"<0x{byte:02X}>"]] = gguf.TokenType.BYTE
        if writer.arch == "gemma3":
            writer.add_add_space_prefix(False)
    else:
        writer.add_tokenizer_model("gpt2")
        rule = "smollm" if "Digits" in json.dumps(tokenizer["pre_tokenizer"]) else "gpt-2"
        writer.add_tokenizer_pre("qwen2" if writer.arch.startswith("qwen") else rule)
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    specials = gguf.SpecialVocab(folder, load_merges=not tokenizer["model"].get("byte_fallback"))
    # transformers prefers the template's own file, and the gguf package the one in tokenizer_config.json.
    if (template := folder / "chat_template.jinja").exists():
        specials.chat_template = template.read_text("utf-8-sig")
    specials.add_to_gguf(writer)


def gemma_gain(name, values, config):
    """GGUF has each gain with its 1 added, and no scale for the scores: what llama.cpp's lacks goes into the queries."""
    if not name.endswith("q_norm.weight"):
        return values + 1
    is_27b = config["num_hidden_layers"] == 62
    assumed = config["hidden_size"] // config["num_attention_heads"] if is_27b else head_size(config)
    return (values + 1) * (assumed / config["query_pre_attn_scalar"]) ** 0.5


def arrange(name, values, config):
    """GGUF keeps each matrix as [outputs, inputs], and the two halves of Llama's rotary heads interleaved."""
    if ".c_" in name:
        return values.T
    if config["model_type"] == "gemma3_text" and name.endswith("norm.weight"):
        return gemma_gain(name, values, config)
    if config["model_type"] == "llama" and name.endswith(("q_proj.weight", "k_proj.weight")):
        heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
        return values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    return values


def convert(folder, output, matrix_type):
    config = json.loads((folder / "config.json").read_text("utf-8"))
    family, describe = ARCHITECTURES[config["model_type"]]
    writer = gguf.GGUFWriter(output, family)
    layers = describe(writer, config)
    writer.add_file_type(gguf.LlamaFileType["ALL_F32" if matrix_type == "F32" else f"MOSTLY_{matrix_type}"])
    if not config.get("is_causal", True):
        writer.add_causal_attention(False)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    describe_tokenizer(writer, folder, config)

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
