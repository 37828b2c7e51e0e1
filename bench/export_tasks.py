"""Exports a published model for onnxruntime-web: export_tasks.py MODEL_ID FOLDER.

Needs torch, transformers, scipy, onnx and onnxruntime, and for Whisper the program espeak-ng. Each graph is also
written as NAME_int8.onnx, with its products dynamically quantized. A model that writes text becomes an encoder, which
gives the keys and values of cross attention, and one cached step of the decoder, with none of the mask arithmetic that
a general export has. Beside them, job.json says what to write about, and how.
"""

import io
import json
import subprocess
import sys
from pathlib import Path

import scipy
import torch
import torch.nn.functional as F
import transformers
from onnxruntime.quantization import QuantType, quantize_dynamic


SPEECH = (
    "The ferry leaves the harbour at seven, and the crossing takes about two hours. If the wind is from the north, the "
    "captain keeps close to the coast, where the water is calm. Most of the passengers work in the city, and they read "
    "or sleep on the way. In summer there are visitors too, who stand on the deck and look for seals. The last boat "
    "comes back at ten in the evening, and after that the island is quiet until the morning. Nobody there owns a car, "
    "and the only shop closes at noon."
)
ENGLISH = (
    "translate English to German: The boat leaves the port at seven, and the journey takes two hours. Most of the "
    "passengers work in the city, and they read or sleep on the way. In summer there are many visitors."
)


def heads_of(x, heads):
    return x.reshape(1, -1, heads, x.shape[-1] // heads).transpose(1, 2)


def attend(queries, keys, values, bias=None):
    """Keys are kept transposed, as their product wants them."""
    scores = queries @ keys
    return ((scores if bias is None else scores + bias).softmax(-1) @ values).reshape(1, 1, -1)


class Part(torch.nn.Module):
    def __init__(self, model, function):
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs):
        return self.function(*inputs)


def memories(encoded, projections, heads):
    pairs = [
        (heads_of(key(encoded), heads).transpose(2, 3), heads_of(value(encoded), heads)) for key, value in projections
    ]
    return tuple(tensor for pair in pairs for tensor in pair)


def extended(cache, keys, values, heads):
    return torch.cat([cache[0], heads_of(keys, heads).transpose(2, 3)], 3), torch.cat(
        [cache[1], heads_of(values, heads)], 2
    )


def whisper(model):
    decoder, heads = model.model.decoder, model.config.decoder_attention_heads

    def encode(features):
        projections = [(layer.encoder_attn.k_proj, layer.encoder_attn.v_proj) for layer in decoder.layers]
        return memories(model.model.encoder(features).last_hidden_state, projections, heads)

    def step(token, position, states):
        x = decoder.embed_tokens(token) + F.embedding(position, decoder.embed_positions.weight)
        presents = []
        for layer, (cache, memory) in zip(decoder.layers, states):
            own, cross = layer.self_attn, layer.encoder_attn
            normal = layer.self_attn_layer_norm(x)
            presents += extended(cache, own.k_proj(normal), own.v_proj(normal), heads)
            x = x + own.out_proj(attend(heads_of(own.q_proj(normal) * own.scaling, heads), *presents[-2:]))
            queries = cross.q_proj(layer.encoder_attn_layer_norm(x)) * cross.scaling
            x = x + cross.out_proj(attend(heads_of(queries, heads), *memory))
            x = x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
        return model.proj_out(decoder.layer_norm(x)), *presents

    return torch.zeros(1, model.config.num_mel_bins, 3000), encode, step


def t5(model):
    decoder, heads = model.decoder, model.config.num_heads
    length = 512
    biases = decoder.block[0].layer[0].SelfAttention.compute_bias(length, length)[:, :, -1:].detach()

    def encode(ids):
        crosses = [block.layer[1].EncDecAttention for block in decoder.block]
        return memories(model.encoder(ids).last_hidden_state, [(cross.k, cross.v) for cross in crosses], heads)

    def step(token, position, states):
        x = decoder.embed_tokens(token)
        bias = biases[..., length - 1 - position[0, 0] :]
        presents = []
        for block, (cache, memory) in zip(decoder.block, states):
            first, second, feed_forward = block.layer
            own, cross = first.SelfAttention, second.EncDecAttention
            normal = first.layer_norm(x)
            presents += extended(cache, own.k(normal), own.v(normal), heads)
            x = x + own.o(attend(heads_of(own.q(normal), heads), *presents[-2:], bias))
            x = feed_forward(x + cross.o(attend(heads_of(cross.q(second.layer_norm(x)), heads), *memory)))
        return model.lm_head(decoder.final_layer_norm(x) * model.config.d_model**-0.5), *presents

    return torch.ones(1, 9, dtype=torch.int64), encode, step


def export(path, part, inputs, outputs, axes=None):
    names = {"input_names": list(inputs), "output_names": outputs, "dynamic_axes": axes}
    torch.onnx.export(part.eval(), tuple(inputs.values()), path, **names, opset_version=17, dynamo=False)
    quantized = path.with_stem(f"{path.stem}_int8")
    quantize_dynamic(
        path, quantized, op_types_to_quantize=["MatMul", "Gemm"], weight_type=QuantType.QInt8, per_channel=True
    )


def export_writer(folder, model, example, encode, step):
    memory = {f"memory.{at}": tensor for at, tensor in enumerate(encode(example))}
    past = {f"past.{at}": tensor.narrow(3 - at % 2, 0, 2) for at, tensor in enumerate(memory.values())}
    axes = {name: {3 - at % 2: name.split(".")[0]} for names in (past, memory) for at, name in enumerate(names)}
    is_text = not example.is_floating_point()
    export(
        folder / "encoder.onnx",
        Part(model, encode),
        {"input": example},
        list(memory),
        {"input": {1: "n"}} if is_text else None,
    )

    def flat_step(token, position, *tensors):
        pairs = list(zip(tensors[::2], tensors[1::2]))
        return step(token, position, zip(pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]))

    inputs = {"token": torch.tensor([[5]]), "position": torch.tensor([[2]]), **past, **memory}
    outputs = ["logits", *(name.replace("past", "present") for name in past)]
    export(folder / "decoder.onnx", Part(model, flat_step), inputs, outputs, axes)


def write_job(folder, model_id, inputs, **job):
    """`inputs` are the encoder's. The job has the `start` tokens, the `answer`'s, and the text of each token."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_id)
    special = set(tokenizer.added_tokens_decoder)
    pieces = ["" if token in special else tokenizer.decode(token) for token in range(len(tokenizer))]
    inputs.numpy().tofile(folder / "input.bin")
    (folder / "job.json").write_text(json.dumps({"shape": inputs.shape, "pieces": pieces, **job}))


def whisper_job(folder, model_id, model):
    settings = model.generation_config
    wav = subprocess.run(["espeak-ng", "-v", "en-us", "-s", "160", "--stdout", SPEECH], capture_output=True, check=True)
    rate, samples = scipy.io.wavfile.read(io.BytesIO(wav.stdout))
    speech = scipy.signal.resample_poly(samples / 2**15, 16000, rate)[: 30 * 16000].astype("f4")
    speech.tofile(folder / "speech.bin")
    extractor = transformers.AutoFeatureExtractor.from_pretrained(model_id)
    features = extractor(speech, sampling_rate=16000, return_tensors="pt").input_features
    start = [settings.decoder_start_token_id, settings.lang_to_id["<|en|>"], settings.task_to_id["transcribe"]]
    start.append(settings.no_timestamps_token_id)
    answer = model.generate(features, language="en", task="transcribe")[0].tolist()
    write_job(folder, model_id, features, start=start, answer=answer, suppressed=settings.suppress_tokens)


def t5_job(folder, model_id, model):
    ids = transformers.AutoTokenizer.from_pretrained(model_id)(ENGLISH, return_tensors="pt").input_ids
    start, *answer, _ = model.generate(ids, max_new_tokens=200)[0].tolist()
    write_job(folder, model_id, ids, text=ENGLISH, start=[start], answer=answer)


WRITERS = {"whisper": (whisper, whisper_job), "t5": (t5, t5_job)}
CLASSES = {
    "whisper": "AutoModelForSpeechSeq2Seq",
    "t5": "AutoModelForSeq2SeqLM",
    "vit": "AutoModelForImageClassification",
}

model_id, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(exist_ok=True)
torch.set_grad_enabled(False)
family = transformers.AutoConfig.from_pretrained(model_id).model_type
model = getattr(transformers, CLASSES[family]).from_pretrained(model_id, attn_implementation="eager")
if family == "vit":
    classify = Part(model, lambda pixels: model(pixels).logits)
    export(folder / "model.onnx", classify, {"pixels": torch.zeros(1, 3, 224, 224)}, ["logits"])
else:
    parts, job = WRITERS[family]
    job(folder, model_id, model)
    export_writer(folder, model, *parts(model))
