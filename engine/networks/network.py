"""Every recipe's network: one encoder per branch, and a head on their joined features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from engine.networks.design import HeadDesign
from engine.networks.encoder import Encoder


class Head(nn.Module):
    """(batch, sum of widths) to (batch, outputs) logits. A missing image's features are zeros."""

    def __init__(self, design: HeadDesign, widths: Sequence[int]) -> None:
        super().__init__()
        self.widths = list(widths)
        self.maps = nn.ModuleList()
        width = sum(widths)
        if design.kind == "shared":
            self.maps.extend(_mlp(each, design.shared, design, standardise=True) for each in widths)
            self.classifier: nn.Module = nn.Linear(design.shared * len(widths), design.outputs)
        elif design.kind == "mlp":
            self.classifier = _mlp(width, design.outputs, design)
        else:
            self.classifier = nn.Sequential(
                Standardise(width), nn.Dropout(design.dropout), nn.Linear(width, design.outputs)
            )

    def forward(self, features: Tensor) -> Tensor:
        return self.classifier(torch.cat(self.mapped(features), 1))

    @property
    def last(self) -> nn.Linear:
        return [layer for layer in self.classifier.modules() if isinstance(layer, nn.Linear)][-1]

    @torch.no_grad()
    def start_at(self, prevalence: Sequence[float], multi_label: bool) -> None:
        """Begin by answering each label's base rate, rather than by unlearning noise."""
        share = torch.tensor(prevalence).clamp(1e-3, 1 - 1e-3)
        self.last.bias.copy_(share.logit() if multi_label else share.log())
        if not self.maps:  # a shared space needs the classes' pull from the start, against DCCA's
            self.last.weight.mul_(0.1)

    def mapped(self, features: Tensor) -> list[Tensor]:
        """Each branch's features, in the shared space if there is one."""
        parts = features.split(self.widths, 1)
        if not self.maps:
            return list(parts)
        return [
            to_shared(part) * _present(part)
            for to_shared, part in zip(self.maps, parts, strict=True)
        ]


class Standardise(nn.BatchNorm1d):
    """Max-pooled features sit far from zero. Rows of missing images stay out of the statistics."""

    def __init__(self, width: int) -> None:
        super().__init__(width, affine=False, momentum=0.05)

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input)
        present = _present(input)[:, 0] > 0
        if present.sum() < 4:  # too few to have statistics of their own
            return nn.functional.batch_norm(input, self.running_mean, self.running_var)
        return input.index_put((present,), super().forward(input[present]).to(input.dtype))


class Network(nn.Module):
    def __init__(self, encoders: Sequence[Encoder], head: HeadDesign) -> None:
        super().__init__()
        self.branches = list(encoders)
        self.encoders = nn.ModuleList(encoders)
        self.head = Head(head, [encoder.design.width for encoder in encoders])

    def forward(self, images: Sequence[Tensor], present: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Logits and mapped features. `present` is (batch, branches): which images to look at."""
        parts = []
        for encoder, batch, rows in zip(self.branches, images, present.T, strict=True):
            features = batch.new_zeros(len(batch), encoder.design.width, dtype=torch.float32)
            if rows.any():
                features = features.index_put((rows,), encoder(batch[rows]).float())
            parts.append(features)
        mapped = self.head.mapped(torch.cat(parts, 1))
        return self.head.classifier(torch.cat(mapped, 1)), mapped


def _present(features: Tensor) -> Tensor:
    return (features.detach().abs().amax(1, keepdim=True) > 0).to(features.dtype)


def _mlp(inputs: int, outputs: int, design: HeadDesign, standardise: bool = False) -> nn.Module:
    return nn.Sequential(
        Standardise(inputs) if standardise else nn.Identity(),
        nn.Linear(inputs, design.hidden),
        nn.ReLU(),
        nn.Dropout(design.dropout),
        nn.Linear(design.hidden, outputs),
    )
