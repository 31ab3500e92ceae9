"""Which parts of an encoder learn: none, all, or LoRA adapters."""

import re

import torch
from torch import Tensor, nn

from engine.errors import ModelError
from engine.networks.design import EncoderDesign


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
    blocks = [name for name, _ in encoder.named_modules() if re.search(r"blocks\.\d+$", name)]
    learning = blocks[design.frozen_blocks :]
    encoder.requires_grad_(design.tuning == "full" and not design.frozen_blocks)
    if design.tuning == "full":
        for name in (*learning, "top"):
            encoder.get_submodule(name).requires_grad_(True)
    elif design.tuning == "lora":
        _add_adapters(encoder, learning, design)


def merge_adapters(network: nn.Module) -> None:
    """Fold the adapters into the weights, so that scoring pays nothing for them."""
    for name, layer in list(network.named_modules()):
        if hasattr(layer, "lora_A"):
            layer.merge()  # type: ignore[operator]
            network.set_submodule(name, layer.get_submodule("base_layer"))


def _add_adapters(encoder: nn.Module, blocks: list[str], design: EncoderDesign) -> None:
    from peft import LoraConfig, inject_adapter_in_model

    wanted = design.backbone.lora_targets
    if design.lora_targets == "query-value":
        wanted = ("q", "v")
        for name, layer in list(encoder.named_modules()):
            if name.endswith(".qkv") and isinstance(layer, nn.Linear):
                encoder.set_submodule(name, SplitQKV(layer))
    targets = [
        name
        for block in blocks
        for name, _ in encoder.get_submodule(block).named_modules(prefix=block)
        if name.rpartition(".")[2] in wanted
    ]
    if not targets:
        raise ModelError(
            f"{design.backbone.name} has no {design.lora_targets} layers to adapt after "
            f"{design.frozen_blocks} frozen blocks. Freeze fewer, or choose other LoRA targets."
        )
    rank = design.lora_rank
    inject_adapter_in_model(
        LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets), encoder
    )
