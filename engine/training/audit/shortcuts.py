"""Labels that can be told from a file's type or size, without looking at the eye."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.training.audit.fingerprints import Fingerprint

_GAP = 0.7  # the trait's share among images with the label, less its share among the others
_EVIDENCE = 16  # chi-squared; chance reaches it about once in 16,000 tries
_COMMON = 5  # a rarer type or size could match a label by luck
_SHOWN = 3

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Shortcut:
    label: str
    trait: str  # "file type" or "image size"
    rule: str  # such as ".jpeg files"
    share: float  # of the images with the label, those that the rule picks
    share_of_others: float
    paths: tuple[Path, ...]  # the images with the label that the rule picks


def find_shortcuts(
    labels: Sequence[str],
    targets: NDArray[np.float32],
    paths: Sequence[Path],
    prints: Sequence[Fingerprint],
) -> Iterator[Shortcut]:
    """The best rule for each label and trait, where it is good. `targets` is (paths, labels)."""
    all_types = np.array([path.suffix or "no extension" for path in paths])
    all_sizes = np.array([f"{p.width} × {p.height}" for p in prints])
    all_sides = np.array([max(p.width, p.height) for p in prints])
    for label, column in zip(labels, targets.T, strict=True):
        graded = np.flatnonzero(~np.isnan(column))
        has = column[graded] == 1
        if has.all() or not has.any():
            continue
        types, of_type = _typical_values(all_types[graded], has)
        sizes, of_size = _typical_values(all_sizes[graded], has)
        rules = {
            "file type": [(f"{types} files", of_type)],
            "image size": [(f"{sizes} pixels", of_size), _size_limit(all_sides[graded], has)],
        }
        for trait, candidates in rules.items():
            rule, picked = max(candidates, key=lambda c: c[1][has].mean() - c[1][~has].mean())
            share, of_others = float(picked[has].mean()), float(picked[~has].mean())
            if share - of_others >= _GAP and _chi_squared(picked, has) >= _EVIDENCE:
                shown = tuple(paths[index] for index in graded[picked & has])
                yield Shortcut(label, trait, rule, share, of_others, shown)


def _shares(values: NDArray, has: Mask) -> tuple[NDArray, NDArray, NDArray]:
    """Each distinct value in order, its count, and how much commoner it is with the label."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    with_label = np.bincount(codes, weights=has)
    return distinct, counts, with_label / has.sum() - (counts - with_label) / (~has).sum()


def _typical_values(values: NDArray, has: Mask) -> tuple[str, Mask]:
    distinct, counts, excess = _shares(values, has)
    typical = [distinct[i] for i in np.argsort(-excess) if excess[i] > 0 and counts[i] >= _COMMON]
    more = f" or {len(typical) - _SHOWN} more kinds of" if len(typical) > _SHOWN else ""
    return " or ".join(typical[:_SHOWN]) + more, np.isin(values, typical)


def _size_limit(sides: NDArray, has: Mask) -> tuple[str, Mask]:
    distinct, _, excess = _shares(sides, has)
    below = np.cumsum(excess)
    best = np.abs(below).argmax()
    if below[best] > 0:
        return f"at most {distinct[best]} pixels across", sides <= distinct[best]
    return f"over {distinct[best]} pixels across", sides > distinct[best]


def _chi_squared(picked: Mask, has: Mask) -> float:
    return float(len(has) * np.corrcoef(picked, has)[0, 1] ** 2)
