"""RHT-Net's body: four residual blocks, then a transformer encoder over their map."""

from itertools import pairwise

import torch
from torch import Tensor, nn

CHANNELS = (3, 64, 128, 256, 512)
WIDTH = 768


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, residual: bool) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1) if residual else None
        self.pool = nn.Sequential(nn.ReLU(), nn.MaxPool2d(2))

    def forward(self, maps: Tensor) -> Tensor:
        changed = self.convolutions(maps)
        return self.pool(changed if self.shortcut is None else changed + self.shortcut(maps))


def convolutions(residual: bool) -> nn.Sequential:
    """(batch, 3, size, size) to (batch, 512, size / 16, size / 16)."""
    steps = pairwise(CHANNELS)
    return nn.Sequential(*(ResidualBlock(inputs, outputs, residual) for inputs, outputs in steps))


class Transformer(nn.Module):
    """(batch, tokens, 512) to (batch, tokens, 768). The paper names no position embedding."""

    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.projection = nn.Linear(CHANNELS[-1], WIDTH)
        self.position = nn.Parameter(0.02 * torch.randn(1, tokens, WIDTH))
        # Normalising first lets the paper's rate of 1e-3 train without a warm-up.
        layers = (
            nn.TransformerEncoderLayer(WIDTH, 8, 2048, 0.1, batch_first=True, norm_first=True)
            for _ in range(3)
        )
        self.layers = nn.Sequential(*layers, nn.LayerNorm(WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.layers(self.projection(tokens) + self.position)
