"""What training minimises."""

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from engine.models.settings import Settings

RIDGE = 1e-2


class Loss(nn.Module):
    """Cross-entropy, optionally weighted and focal, less a reward for correlated streams."""

    weights: Tensor

    def __init__(self, settings: Settings, targets: NDArray, multi_label: bool) -> None:
        super().__init__()
        self.settings, self.multi_label = settings, multi_label
        positives = torch.from_numpy(targets == 1).sum(0).clamp(min=1)
        others = torch.from_numpy(targets == 0).sum(0) if multi_label else positives.float().mean()
        balanced = (others / positives).clamp(min=1 if multi_label else 0)
        self.register_buffer("weights", balanced if settings.class_weights else balanced**0)

    def forward(
        self, logits: Tensor, targets: Tensor, mapped: list[Tensor], present: Tensor
    ) -> Tensor:
        loss = self.classification(logits, targets)
        whole = present.all(1)
        # With few pairs for its dimensions, every canonical correlation is 1 whatever the
        # features. So a small batch correlates only the first dimensions of the shared space.
        dimensions = int(whole.sum()) // 2
        if self.settings.dcca_weight and len(mapped) == 2 and dimensions >= 2:
            first, second = (view[whole, :dimensions] for view in mapped)
            correlation = canonical_correlations(first, second)
            loss = loss - self.settings.dcca_weight * correlation.mean().to(loss)
        return loss

    def classification(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Targets may be soft, and NaN where a finding was not graded."""
        logits, graded = logits.float(), ~targets.isnan()
        targets = targets.nan_to_num()
        if not self.multi_label:
            return (self.weights * targets * self._surprise(logits.log_softmax(1))).sum(1).mean()
        present = self.weights * targets * self._surprise(nn.functional.logsigmoid(logits))
        absent = (1 - targets) * self._surprise(nn.functional.logsigmoid(-logits))
        return ((present + absent) * graded).sum() / graded.sum().clamp(min=1)

    def errors(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Each example's widest gap between a probability and its target."""
        logits = logits.detach().float()
        chances = logits.sigmoid() if self.multi_label else logits.softmax(1)
        return (chances - targets).abs().nan_to_num().amax(1)

    def _surprise(self, log_probability: Tensor) -> Tensor:
        doubt = (1 - log_probability.exp()).clamp(min=1e-6)
        return -log_probability * doubt**self.settings.focal_gamma


def canonical_correlations(first: Tensor, second: Tensor, ridge: float = RIDGE) -> Tensor:
    """Of two (examples, dimensions) views, largest first. In float64, which MPS lacks."""

    def whitened(view: Tensor) -> Tensor:
        view = view.cpu().double()
        centred = (view - view.mean(0)) / (len(view) - 1) ** 0.5
        covariance = centred.T @ centred + ridge * torch.eye(view.shape[1])
        return torch.linalg.solve_triangular(
            torch.linalg.cholesky(covariance), centred.T, upper=False
        )

    return torch.linalg.svdvals(whitened(first) @ whitened(second).T)
