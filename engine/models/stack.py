"""A stack of scikit-learn classifiers over several backbones, saved without pickle."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import skops.io
from numpy.typing import NDArray

from engine.errors import ModelError

# Beyond skops's own list, the only types that a stack's file may ask for.
TRUSTED = [
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.tree._tree.Tree",
]


@dataclass(frozen=True)
class Stack:
    members: list[Any]  # a fitted classifier for each backbone
    meta_learner: Any

    def predict_proba(self, features: NDArray) -> NDArray:
        """(cases, the backbones' widths together) to (cases, classes)."""
        edges = np.cumsum([member.n_features_in_ for member in self.members])[:-1]
        parts = zip(self.members, np.split(features, edges, 1), strict=True)
        opinions = [member.predict_proba(part) for member, part in parts]
        return self.meta_learner.predict_proba(np.hstack(opinions))

    def logits(self, features: NDArray) -> NDArray:
        return np.log(self.predict_proba(features) + 1e-3)  # a forest can answer exactly zero

    def to_bytes(self) -> bytes:
        return skops.io.dumps([self.members, self.meta_learner])

    @classmethod
    def from_bytes(cls, saved: bytes, source: Path) -> "Stack":
        try:
            return cls(*skops.io.loads(saved, trusted=TRUSTED))
        except Exception as error:  # skops raises whatever the damage leads it into
            raise ModelError(
                f"The stack in {source} is damaged, or holds something other than classifiers. "
                "Export the model again."
            ) from error
