"""Other people's checkpoints, read without running code and renamed to timm's names."""

import re
from argparse import Namespace
from pathlib import Path

import torch
from safetensors.torch import load_file

from engine.errors import ModelError

State = dict[str, torch.Tensor]

# Pre-training leaves a decoder in RETFound's files, and fine-tuning leaves a classifier.
NOT_ENCODER = re.compile(r"decoder_|mask_token|head\.|classifier\.")
TRANSFORMERS_NAMES = (
    ("vit.embeddings.cls_token", "cls_token"),
    ("vit.embeddings.position_embeddings", "pos_embed"),
    ("vit.embeddings.patch_embeddings.projection", "patch_embed.proj"),
    ("vit.encoder.layer", "blocks"),
    ("vit.layernorm", "norm"),
    ("layernorm_before", "norm1"),
    ("layernorm_after", "norm2"),
    ("attention.attention", "attn"),
    ("attention.output.dense", "attn.proj"),
    ("intermediate.dense", "mlp.fc1"),
    ("output.dense", "mlp.fc2"),
)


def read_checkpoint(path: Path) -> State:
    try:
        if path.suffix.lower() == ".safetensors":
            state = load_file(path)
        else:
            with torch.serialization.safe_globals([Namespace]):  # RETFound keeps its options
                saved = torch.load(path, map_location="cpu", weights_only=True)
            state = saved.get("model", saved)
    except Exception as error:  # an unpickler fails on bad bytes with errors of every type
        raise ModelError(
            f"{path} is not a checkpoint that can be read safely. Choose a whole .safetensors "
            "file, or a .pth file that holds only weights."
        ) from error
    if "register_tokens" in state:  # DINOv2's own file, which timm knows by its mask token
        return state
    state = {
        name.replace("fc_norm.", "norm."): tensor
        for name, tensor in state.items()
        if not NOT_ENCODER.match(name)
    }
    return _from_transformers(state) if "vit.embeddings.cls_token" in state else state


def _from_transformers(state: State) -> State:
    renamed = {}
    for name, tensor in state.items():
        for theirs, ours in TRANSFORMERS_NAMES:
            name = name.replace(theirs, ours)
        renamed[name] = tensor
    for name in [name for name in renamed if ".query." in name]:
        parts = [renamed.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        renamed[name.replace("query", "qkv")] = torch.cat(parts)
    return renamed
