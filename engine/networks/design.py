"""What a network is made of, as plain values: enough to build it, and to name it in a cache."""

from dataclasses import dataclass

from engine.networks.backbones import Backbone


@dataclass(frozen=True)
class EncoderDesign:
    backbone: Backbone
    size: int
    pooling: str = "class"  # "class", "mean", or "all": class, mean and max together
    depth: int = 0  # blocks of a ViT to keep; 0 keeps all
    skip_corners: bool = False  # leave out the patches outside a round field
    tuning: str = "frozen"  # "frozen", "lora" or "full"
    frozen_blocks: int = 0
    lora_rank: int = 8
    lora_targets: str = "wide"  # or "query-value"
    residual: bool = True  # RHT-Net's two ablations
    transformer: bool = True

    @property
    def width(self) -> int:
        """Of the feature vector."""
        vit, convolutions_only = self.backbone.family == "vit", self.backbone.family == "rht"
        channels = 512 if convolutions_only and not self.transformer else self.backbone.width
        return channels * (2 + vit if self.pooling == "all" else 1)


@dataclass(frozen=True)
class HeadDesign:
    outputs: int
    kind: str = "linear"  # "linear", "mlp", or "shared": each stream mapped to one small space
    hidden: int = 256
    dropout: float = 0.0
    shared: int = 8
