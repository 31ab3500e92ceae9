"""Which parts of an encoder learn: none, all, or LoRA adapters."""

import re

import torch
from torch import Tensor, nn

from engine.errors import ModelError
from engine.networks.design import EncoderDesign

LORA_SCALE = 2  # an adapter adds this multiple of B times A to its layer's weight


class SplitQKV(nn.Module):
    """timm fuses the three projections. Apart, the query and value can be adapted alone."""

    def __init__(self, fused: nn.Linear) -> None:
        super().__init__()
        self.q, self.k, self.v = (nn.Linear(fused.in_features, fused.in_features) for _ in range(3))
        parts = zip(self.children(), fused.weight.chunk(3), fused.bias.chunk(3), strict=True)
        for layer, weight, bias in parts:
            layer.load_state_dict({"weight": weight, "bias": bias})

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.cat([self.q(tokens), self.k(tokens), self.v(tokens)], -1)


def choose_trainable(encoder: nn.Module, design: EncoderDesign) -> None:
    encoder.requires_grad_(design.tuning == "full" and not design.frozen_blocks)
    if design.tuning == "full":
        for name in (*_learning_blocks(encoder, design), "top"):
            encoder.get_submodule(name).requires_grad_(True)
    elif design.tuning == "lora":
        from peft import LoraConfig, inject_adapter_in_model

        rank, targets = design.lora_rank, adapted_layers(encoder, design)
        config = LoraConfig(r=rank, lora_alpha=LORA_SCALE * rank, target_modules=targets)
        inject_adapter_in_model(config, encoder)


def adapted_layers(encoder: nn.Module, design: EncoderDesign) -> list[str]:
    """The names of the layers that get adapters, splitting fused projections where needed."""
    wanted = design.backbone.lora_targets
    if design.lora_targets == "query-value":
        wanted = ("q", "v")
        for name, layer in list(encoder.named_modules()):
            if name.endswith(".qkv") and isinstance(layer, nn.Linear):
                encoder.set_submodule(name, SplitQKV(layer).requires_grad_(False))
    targets = [
        name
        for block in _learning_blocks(encoder, design)
        for name, _ in encoder.get_submodule(block).named_modules(prefix=block)
        if name.rpartition(".")[2] in wanted
    ]
    if not targets:
        raise ModelError(
            f"{design.backbone.name} has no {design.lora_targets} layers to adapt after "
            f"{design.frozen_blocks} frozen blocks. Freeze fewer, or choose other LoRA targets."
        )
    return targets


def _learning_blocks(encoder: nn.Module, design: EncoderDesign) -> list[str]:
    blocks = [name for name, _ in encoder.named_modules() if re.search(r"blocks\.\d+$", name)]
    return blocks[design.frozen_blocks :]
