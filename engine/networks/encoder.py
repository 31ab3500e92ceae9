"""One image to one feature vector, cut in two at the place where Grad-CAM looks."""

import math
from collections import OrderedDict
from importlib import import_module
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from engine.errors import ModelError
from engine.networks import rht
from engine.networks.checkpoints import read_checkpoint
from engine.networks.design import EncoderDesign
from engine.networks.tuning import choose_trainable

UNFUSED_GRID = 16  # patches along a side


class Encoder(nn.Module):
    """`trunk` does nearly all the work. Explaining needs gradients only through `crown`."""

    mean: Tensor
    deviation: Tensor
    cells: Tensor  # the grid cell of each patch token

    def __init__(self, design: EncoderDesign, weights: Path | None) -> None:
        """Without `weights` it starts random, to be trained or loaded whole."""
        super().__init__()
        self.design = design
        self.grid = design.size // design.backbone.stride
        mean, deviation = 255 * torch.tensor(design.backbone.normalisation)
        self.register_buffer("mean", mean, persistent=False)
        self.register_buffer("deviation", deviation, persistent=False)
        self.register_buffer("cells", _cells(self.grid, design.skip_corners), persistent=False)
        self.prefix = 0  # class and register tokens
        self.top = nn.Sequential(OrderedDict(tap=nn.Identity()))
        self.cam_layer = "top.tap"
        match design.backbone.family:
            case "rht":
                self.body: nn.Module = rht.convolutions(design.residual)
                if design.transformer:
                    self.top.add_module("transformer", rht.Transformer(self.grid**2))
            case family:
                self.body = _from_timm(design, weights)
                if family == "vit":
                    self._split_vit()
        choose_trainable(self, design)

    def _split_vit(self) -> None:
        """The last block's output has no patch gradient under class pooling; its input has."""
        body: timm.models.VisionTransformer = self.body  # type: ignore[assignment]
        blocks = body.blocks[: self.design.depth or None]
        self.top = nn.Sequential(OrderedDict(blocks=nn.Sequential(blocks[-1]), norm=body.norm))
        self.cam_layer = "top.blocks.0.norm1"
        self.prefix = body.num_prefix_tokens
        body.blocks, body.norm = blocks[:-1], nn.Identity()
        if self.design.skip_corners:
            kept = torch.cat([torch.arange(self.prefix), self.prefix + self.cells])
            body.set_submodule("patch_drop", KeepTokens(kept))

    def unfuse_attention(self) -> None:
        """On a CPU in bf16, plain matrix products take a third of the fused kernel's time.

        They keep a tokens by tokens map, so large inputs stay fused.
        """
        if self.grid > UNFUSED_GRID:
            return
        for layer in self.modules():
            if isinstance(layer, timm.layers.Attention):
                layer.fused_attn = False  # type: ignore[misc]

    def forward(self, images: Tensor) -> Tensor:
        """(batch, size, size, 3) RGB from 0 to 255, of any type, to (batch, width)."""
        return self.crown(self.trunk(images))

    def trunk(self, images: Tensor) -> Tensor:
        """Images to (batch, tokens, channels)."""
        scaled = ((images.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)
        maps = getattr(self.body, "forward_features", self.body)(scaled)
        if self.design.backbone.family in ("convnet", "rht"):
            maps = maps.permute(0, 2, 3, 1)
        return maps.flatten(1, -2)

    def crown(self, tokens: Tensor) -> Tensor:
        tokens = self.top(tokens)
        patches = tokens[:, self.prefix :]
        if self.design.pooling == "all":
            pooled = [patches.mean(1), patches.amax(1)]
            return torch.cat([tokens[:, 0], *pooled] if self.prefix else pooled, 1)
        return tokens[:, 0] if self.design.pooling == "class" and self.prefix else patches.mean(1)

    def as_grid(self, tokens: Tensor) -> Tensor:
        """(batch, tokens, channels) to (batch, channels, grid, grid), zero in skipped corners."""
        grid = tokens.new_zeros(len(tokens), self.grid**2, tokens.shape[2])
        grid[:, self.cells] = tokens[:, self.prefix :]
        return grid.transpose(1, 2).unflatten(2, (self.grid, self.grid))


class WithTokens(nn.Module):
    """An encoder that also returns its trunk's output, so that explaining need not run it again."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        tokens = self.encoder.trunk(images)
        return self.encoder.crown(tokens), tokens


class KeepTokens(nn.Module):
    kept: Tensor

    def __init__(self, kept: Tensor) -> None:
        super().__init__()
        self.register_buffer("kept", kept, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        return tokens.index_select(1, self.kept)


def _cells(grid: int, skip_corners: bool) -> Tensor:
    middle, radius = (grid - 1) / 2, grid / 2 + 0.2 if skip_corners else grid
    places = (divmod(cell, grid) for cell in range(grid**2))
    return torch.tensor(
        [cell for cell, place in enumerate(places) if math.dist(place, (middle, middle)) <= radius]
    )


def _from_timm(design: EncoderDesign, weights: Path | None) -> nn.Module:
    backbone = design.backbone
    sized: dict[str, Any] = {} if backbone.family == "convnet" else {"img_size": design.size}
    body = timm.create_model(backbone.architecture, **sized)
    body.head = nn.Identity()
    if weights:
        state = read_checkpoint(weights)
        # timm's own loader is not strict once the classifier is gone, so only its filter is
        # used, which resizes position embeddings.
        fitted = import_module(type(body).__module__).checkpoint_filter_fn
        try:
            body.load_state_dict(fitted(state, body), strict=True)
        except (AttributeError, RuntimeError, ValueError) as error:
            raise ModelError(
                f"{weights} does not hold the weights of {backbone.name} ({backbone.architecture})."
                f" Choose the backbone that the file was made for. {str(error)[:300]}"
            ) from error
    return body
