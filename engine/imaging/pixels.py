"""Names for the arrays that pass through the engine."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]  # (height, width, 3) uint8, RGB
Plane: TypeAlias = NDArray[Any]  # (height, width) float32
