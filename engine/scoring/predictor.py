"""One model, from decoded images to calibrated probabilities."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.errors import ModelError
from engine.imaging.pixels import Pixels
from engine.jobs import Job
from engine.models.branches import Branch
from engine.models.logistic_head import logits_of
from engine.models.model import STACK, Model
from engine.networks.weights import fetch
from engine.scoring.runtime import Runtime

if TYPE_CHECKING:
    from torch import nn

    from engine.models.stack import Stack
    from engine.networks.network import Network

SMALLEST_DECODE = 448  # the quality check needs this much, whatever the network does
REMEMBERED = 32  # recent images, so that an overlay or a second pair costs no second pass


class Encoding(NamedTuple):
    features: NDArray[np.float32]  # (width,)
    tokens: NDArray[np.float32]  # (tokens, channels): the trunk's output, where Grad-CAM starts


def decoding_size(branches: Sequence[Branch]) -> int:
    """The shorter side that an image is read at, in training and in scoring alike."""
    return max(SMALLEST_DECODE, *(branch.preparation.size for branch in branches))


def fetch_backbones(model: Model) -> Job[None]:
    for branch in model.branches:
        if branch.borrows_weights:
            yield from fetch(branch.encoder.backbone)


def encode_frozen(branch: Branch, view: Pixels, runtime: Runtime) -> Encoding:
    """Through a backbone as it was published. All models on it share one compiled copy."""

    def build() -> "nn.Module":
        from engine.models.building import pretrained_encoder
        from engine.networks.encoder import WithTokens

        return WithTokens(pretrained_encoder(branch))

    return Encoding(*runtime.run(branch.frozen_key, build, view))


class Predictor:
    def __init__(self, model: Model, runtime: Runtime) -> None:
        self.model, self.runtime = model, runtime
        self.branches = model.branches
        self._recall = lru_cache(REMEMBERED)(self._encode)

    @cached_property
    def network(self) -> "Network":
        from engine.models.building import trained_network

        return trained_network(self.model)

    def __call__(self, images: Mapping[str, Pixels]) -> NDArray[np.float64]:
        return self.probabilities(self.features(self.views(images)))

    def views(self, images: Mapping[str, Pixels], prefiltered: bool = False) -> list[Pixels | None]:
        """What each branch sees of a "photo" and a "scan", either of which may be missing."""
        return [
            branch.preparation(images[branch.source], prefiltered)
            if branch.source in images
            else None
            for branch in self.branches
        ]

    def features(self, views: Sequence[Pixels | None]) -> NDArray[np.float32]:
        found = {
            i: self.encode(i, view).features for i, view in enumerate(views) if view is not None
        }
        missing = [np.zeros(branch.encoder.width, np.float32) for branch in self.branches]
        return np.concatenate([found.get(index, zeros) for index, zeros in enumerate(missing)])

    def probabilities(self, features: NDArray[np.float32]) -> NDArray[np.float64]:
        if self.model.settings.head == "stack":
            logits = self._stack.logits(features[None])[0]
        elif self.model.settings.head == "logistic":
            logits = logits_of(self._head_weights, features)
        else:
            key = f"{self._identity} head"
            (logits,) = self.runtime.run(key, lambda: self.network.head, features)
        if not np.isfinite(logits).all():
            raise ModelError(f"{self.model.name} gives no usable numbers. Train it again.")
        return self.model.calibration(logits, self.model.multi_label)

    def encode(self, index: int, view: Pixels) -> Encoding:
        return self._recall(index, view.shape, view.tobytes())

    def _encode(self, index: int, shape: tuple[int, ...], content: bytes) -> Encoding:
        branch, view = self.branches[index], np.frombuffer(content, np.uint8).reshape(shape)
        if branch.published:
            return encode_frozen(branch, view, self.runtime)

        def build() -> "nn.Module":
            from engine.networks.encoder import WithTokens

            return WithTokens(self.network.branches[index])

        key = f"{self._identity} {index}"
        return Encoding(*self.runtime.run(key, build, view, self.model.half_precision))

    @cached_property
    def _identity(self) -> str:
        return f"{self.model.id} {self.model.settings}"

    @cached_property
    def _head_weights(self) -> dict[str, NDArray]:
        return {
            name: each for name, each in self.model.weights().items() if name.startswith("head.")
        }

    @cached_property
    def _stack(self) -> "Stack":
        from engine.models.stack import Stack

        return Stack.from_bytes(self.model.contents()[STACK], self.model.file)
