"""Settings spelled out: for each branch of the network, what it sees and how it is built."""

from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from engine.imaging.cases import Kind
from engine.imaging.preparation import Preparation
from engine.models.settings import Settings
from engine.networks.design import EncoderDesign, HeadDesign


@dataclass(frozen=True)
class Branch:
    preparation: Preparation
    encoder: EncoderDesign
    checkpoint: str  # a local file in place of the backbone's published weights

    @property
    def stream(self) -> str:
        return self.preparation.stream

    @property
    def source(self) -> str:
        """The image of a case that it starts from: "photo" or "scan"."""
        return "scan" if self.stream == "scan" else "photo"

    @property
    def published(self) -> bool:
        """Whether its encoder is a published backbone, unchanged."""
        return self.encoder.tuning == "frozen" and self.borrows_weights

    @property
    def frozen_key(self) -> str:
        """Names this encoder with its weights as they came, in caches."""
        file = Path(self.checkpoint).stat() if self.checkpoint else None
        return f"{self.encoder} {file and (self.checkpoint, file.st_size, file.st_mtime_ns)}"

    @property
    def borrows_weights(self) -> bool:
        """Whether the model file names some of its weights instead of holding them."""
        design = self.encoder
        all_trained = design.tuning == "full" and not design.frozen_blocks
        return bool(design.backbone.repository) and not self.checkpoint and not all_trained


def branches(settings: Settings) -> tuple[Branch, ...]:
    count = max(len(settings.stream_names), len(settings.backbones))
    pairs = zip(range(count), cycle(settings.stream_names), cycle(settings.backbones))
    made = []
    for _, stream, backbone in pairs:
        scan = stream == "scan"
        fundus = settings.kind == Kind.FUNDUS and not scan
        chosen = settings.scan_filter if scan else settings.photo_filter
        size = backbone.stride * round((settings.size or backbone.size) / backbone.stride)
        size = max(size, 2 * backbone.stride)
        preparation = Preparation(
            size,
            stream,
            crop_field=fundus,
            lanczos=settings.lanczos,
            filter="none" if chosen == "flatten" and not fundus else chosen,
        )
        vit = backbone.family == "vit"
        encoder = EncoderDesign(
            backbone,
            size,
            pooling=settings.pooling,
            depth=settings.depth if vit else 0,
            skip_corners=settings.skip_corners and vit and fundus and stream == "photo",
            tuning=settings.tuning,
            frozen_blocks=settings.frozen_blocks,
            lora_rank=settings.lora_rank,
            lora_targets=settings.lora_targets,
            residual=settings.residual,
            transformer=settings.transformer,
        )
        checkpoint = (scan and settings.scan_checkpoint) or settings.checkpoint
        made.append(Branch(preparation, encoder, checkpoint))
    return tuple(made)


def head_design(settings: Settings, outputs: int) -> HeadDesign:
    kind = settings.head if settings.head in ("mlp", "shared") else "linear"
    return HeadDesign(outputs, kind, settings.hidden, settings.dropout, settings.shared)
