"""What a model says of itself."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    measure: str
    data: str  # what it was measured on
    value: float
    low: float  # the 95% interval
    high: float


@dataclass(frozen=True)
class Card:
    intended_use: str = ""
    training_data: str = ""  # with credit and terms
    limits: str = ""
    author: str = ""
    figures: tuple[Figure, ...] = ()
