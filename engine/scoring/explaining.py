"""Grad-CAM for each stream of a model, scaled by the evidence and laid back on the image."""

from collections.abc import Sequence

import numpy as np
import torch
from pytorch_grad_cam import HiResCAM
from torch import Tensor, nn

from engine.errors import ModelError
from engine.imaging.field import WHOLE
from engine.imaging.pixels import Plane
from engine.imaging.preparation import FREQUENCY_VIEWS, restore
from engine.imaging.reading import read_image
from engine.networks.encoder import Encoder
from engine.networks.network import Network
from engine.scoring.predictor import Predictor, decoding_size
from engine.scoring.results import HeatMap, Result

AT_THRESHOLD = 0.55  # the strength of a map whose finding is only just reported
FAINTEST = 0.02  # too little to see, but enough for a saved grey map to keep its shape
STACK_NOTE = "Where the backbones looked. The stack's own classifiers give no gradient."


def explain(
    predictor: Predictor, result: Result, labels: Sequence[str] | None, frame: int | None
) -> list[HeatMap]:
    model, case = predictor.model, result.case
    if unknown := set(labels or ()) - set(model.labels):
        raise ModelError(
            f"{model.name} has no label {', '.join(sorted(unknown))}. "
            f"It has: {', '.join(model.labels)}."
        )
    frame = next(iter(result.deciding_slices), 0) if frame is None else frame
    chances = result.slices[frame] if result.slices else result.probabilities or result.withheld
    if not chances:
        return []
    places = {"photo": (case.path, 0), "scan": (case.paired_path or case.path, frame)}
    size = decoding_size(model.branches)
    images = {s: read_image(places[s][0], size, places[s][1]) for s in result.sources}
    views = predictor.views(images)
    features = torch.tensor(predictor.features(views))
    maps = []
    for label in labels or model.labels:
        grids: dict[str, list[Plane]] = {}
        for index, view in enumerate(views):
            if view is not None:
                tokens = torch.tensor(predictor.encode(index, view).tokens)
                score = BranchScore(predictor.network, index, features, model.multi_label)
                grid = grad_cam(score, tokens, model.labels.index(label))
                grids.setdefault(model.branches[index].stream, []).append(grid)
        peak = strength(chances[label], result.thresholds.get(label, 0.5))
        for stream, found in grids.items():
            index, branch = next(
                each for each in enumerate(model.branches) if each[1].stream == stream
            )
            backdrop = views[index] if stream in FREQUENCY_VIEWS else None
            image = images[branch.source] if backdrop is None else backdrop
            box = branch.preparation.box(image) if backdrop is None else WHOLE
            heat = np.sum([restore(grid, box, image.shape) for grid in found], 0)
            heat = heat / max(heat.max(), 1e-6) * peak
            note = STACK_NOTE if model.settings.head == "stack" else ""
            maps.append(HeatMap(label, stream, *places[branch.source], heat, backdrop, note))
    return maps


def strength(probability: float, threshold: float) -> float:
    """Grad-CAM stretches every map to full scale, which would make a healthy eye glow."""
    if probability < threshold:
        return max(FAINTEST, AT_THRESHOLD * (probability / threshold) ** 3)
    return AT_THRESHOLD + (1 - AT_THRESHOLD) * (probability - threshold) / (1 - threshold)


class BranchScore(nn.Module):
    """Each label's score from one branch's tokens, with the other branches held as they are."""

    def __init__(self, network: Network, index: int, features: Tensor, multi_label: bool) -> None:
        super().__init__()
        self.encoder: Encoder = network.branches[index]
        self.head, self.index, self.multi_label = network.head, index, multi_label
        self.parts = features[None].split(network.head.widths, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        parts = list(self.parts)
        parts[self.index] = self.encoder.crown(tokens)
        logits = self.head(torch.cat(parts, 1))
        # Among classes, only what sets one apart from the others is evidence for it.
        return logits if self.multi_label else logits - logits.mean(1, keepdim=True)


class TokenGradCAM(HiResCAM):
    """Starts from a trunk's tokens instead of an image, and keeps the map at the grid's size.

    HiResCAM is Grad-CAM with each patch weighed by its own gradient. Averaged over the image, the
    gradient would blur small lesions.
    """

    def get_target_width_height(self, input_tensor: Tensor) -> None:
        return None


def grad_cam(score: BranchScore, tokens: Tensor, label: int) -> Plane:
    """(grid, grid), from 0 to 1."""
    layer = score.encoder.get_submodule(score.encoder.cam_layer)
    cam = TokenGradCAM(score, [layer], score.encoder.as_grid)
    try:  # its `with` block would swallow an IndexError
        with torch.enable_grad():
            return cam(tokens[None].requires_grad_(), [lambda scores: scores[label]])[0]
    finally:
        cam.activations_and_grads.release()
