"""What a set of images looks like, so that another kind of image can be turned away."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Profile:
    centres: NDArray[np.float32]  # (clusters, width) unit vectors, each a mean of many images
    floor: float  # an image of this set is at least this similar to one of them

    def similarity(self, appearance: NDArray) -> NDArray:
        """Of (..., width) unit vectors, the cosine to the nearest centre."""
        return (appearance @ self.centres.T).max(-1)

    def to_json(self) -> dict[str, object]:
        return {"centres": self.centres.astype(float).round(4).tolist(), "floor": self.floor}

    @classmethod
    def from_json(cls, saved: dict) -> "Profile":
        return cls(np.array(saved["centres"], np.float32), float(saved["floor"]))
