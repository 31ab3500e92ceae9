"""How far `fundus` moves from float32 torch: as it is scored here, and in imitated bf16.

python -m benchmarks.precision DATA [PHOTOS]
"""

import copy
import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from timm.layers import LayerScale
from timm.models.vision_transformer import Block
from torch import Tensor, nn

from engine.imaging.reading import read_image
from engine.models.library import Library
from engine.scoring.predictor import SMALLEST_DECODE, Predictor
from engine.scoring.runtime import Runtime
from engine.training.layouts import open_dataset


def rounded(tensor: Tensor) -> Tensor:
    return tensor.bfloat16().float()


def in_bf16(encoder: nn.Module) -> nn.Module:
    """Weights, and what passes between layers, are rounded. Sums stay wide, as in hardware."""
    encoder = copy.deepcopy(encoder)
    for layer in encoder.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d):
            layer.weight.data = rounded(layer.weight)
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.LayerNorm | nn.GELU | LayerScale | Block):
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].copy_(rounded(inputs[0])))
            layer.register_forward_hook(lambda _, inputs, output: rounded(output))
    return encoder


def main(data: Path, count: int = 500) -> None:
    predictor = Predictor(Library().get("fundus"), Runtime("cpu"))
    validation, (encoder,) = open_dataset(data / "odir").part("val"), predictor.network.branches
    samples = validation.samples[:: max(1, len(validation.samples) // count)][:count]
    rough, found = in_bf16(encoder), []
    for sample in samples:
        views = predictor.views({"photo": read_image(sample.path, SMALLEST_DECODE)})
        batch = torch.tensor(views[0])[None]
        found.append([encoder(batch)[0], predictor.features(views), rough(batch)[0]])
    exact, *others = np.array(found).swapaxes(0, 1)
    truth = np.array([sample.targets for sample in samples])

    def chances(features: np.ndarray) -> np.ndarray:
        return np.array([predictor.probabilities(row) for row in features])

    def auroc(features: np.ndarray) -> float:
        graded = ~np.isnan(truth).any(1)
        return roc_auc_score(truth[graded], chances(features)[graded])

    for title, features in zip(("As scored here", "Imitated bf16"), others, strict=True):
        gaps = abs(chances(features) - chances(exact))
        print(
            f"{title}, {len(samples)} photos: 99% within {np.quantile(gaps, 0.99):.5f}, "
            f"all within {gaps.max():.5f}; AUROC {auroc(features) - auroc(exact):+.4f}; "
            f"features off by {abs(features - exact).mean() / exact.std():.5f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
