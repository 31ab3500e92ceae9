import numpy as np
import pytest
import torch
from scipy.linalg import subspace_angles
from torchvision.ops import sigmoid_focal_loss

from engine.models.recipes import RECIPES
from engine.models.settings import Settings
from engine.training.losses import Loss, canonical_correlations


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_canonical_correlations_match_the_angles_between_the_views():
    first = torch.randn(200, 5)
    second = first @ torch.randn(5, 4) + 2 * torch.randn(200, 4)
    angles = subspace_angles(*((view - view.mean(0)).double().numpy() for view in (first, second)))
    found = canonical_correlations(first, second, ridge=0)
    assert found.numpy() == pytest.approx(np.sort(np.cos(angles))[::-1], abs=1e-6)


def test_at_the_papers_batch_the_correlation_is_neither_empty_nor_infinite():
    settings = RECIPES["lora-dcca"].settings
    first, second = torch.randn(2, settings.batch_size, settings.shared, requires_grad=True)
    unrelated = canonical_correlations(first, second).mean()
    assert unrelated < 0.8 < 0.95 < canonical_correlations(first, first).mean()
    (gradient,) = torch.autograd.grad(unrelated, first)
    assert gradient.isfinite().all()
    assert gradient.abs().max() > 0
    assert canonical_correlations(torch.zeros(16, 8), second).isfinite().all()


def test_weighted_cross_entropy_is_torchs():
    classes = torch.tensor([0, 0, 0, 0, 1, 2])
    targets, logits = torch.eye(3)[classes], torch.randn(6, 3)
    loss = Loss(Settings(class_weights=True), targets.numpy(), multi_label=False)
    expected = torch.nn.functional.cross_entropy(logits, classes, 1 / torch.tensor([4.0, 1, 1]))
    assert loss.classification(logits, targets).item() == pytest.approx(expected.item())


def test_focal_loss_is_torchvisions_on_the_graded_cells():
    targets, logits = torch.randint(2, (9, 3)).float(), torch.randn(9, 3)
    targets[::2, 1] = torch.nan
    graded = ~targets.isnan()
    expected = sigmoid_focal_loss(logits[graded], targets[graded], -1, gamma=2, reduction="mean")
    loss = Loss(Settings(focal_gamma=2), targets.numpy(), multi_label=True)
    assert loss.classification(logits, targets).item() == pytest.approx(expected.item())
