"""Exports a network with seeded random weights: export_random.py NAME OUTPUT. Needs torch and onnx."""

import sys
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).parents[1] / "tests/fixtures/onnx"))
from networks import Call, Decoder, Tagger, VisionTransformer, exported, mobile_net

MOBILE_NET_V2 = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
IMAGE = Call((torch.zeros(1, 3, 224, 224),), {"pixels": {0: "batch"}})
SEQUENCE = Call((torch.zeros(1, 8, 128),), {"x": {0: "batch", 1: "steps"}})

# bench/workloads.mjs makes their inputs.
NETWORKS = {
    "mobilenet": lambda: (mobile_net(32, MOBILE_NET_V2, 1280, 1000), IMAGE),
    "vit": lambda: (VisionTransformer(patch=16, grid=14, width=192, heads=3, layers=12, classes=1000), IMAGE),
    "lstm": lambda: (Tagger(width=128, hidden=256, classes=32), SEQUENCE),
    "decoder": lambda: (
        decoder := Decoder(vocabulary=4096, width=384, heads=6, cache_heads=2, hidden=1024, layers=6),
        decoder.call(batch=1, tokens=3, past=2),
    ),
}


def export(name, output):
    torch.manual_seed(0)
    Path(output).write_bytes(exported(*NETWORKS[name]()).SerializeToString())


if __name__ == "__main__":
    export(*sys.argv[1:])
