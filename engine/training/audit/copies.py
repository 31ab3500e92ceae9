"""Find the files that show one photograph, and the samples that must share a split."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from engine.jobs import Job, Progress
from engine.training.audit.fingerprints import Fingerprint
from engine.training.audit.likeness import Detail, same_photograph
from engine.training.dataset import Dataset, Sample

_CANDIDATE = 0.35  # summaries this alike earn a closer look
_CANDIDATES = 4  # at most so many for each image, which bounds the work
_BLOCK = 256  # images compared with all earlier ones at a time, which bounds the memory


class _Clusters:
    """Disjoint sets of names, each known by its least member."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}

    def root(self, name: str) -> str:
        while (parent := self._parents.get(name, name)) != name:
            self._parents[name] = self._parents.get(parent, parent)
            name = parent
        return name

    def join(self, names: Iterable[str]) -> None:
        roots = {self.root(name) for name in names}
        self._parents.update(dict.fromkeys(roots, min(roots)))


def match_copies(
    prints: Mapping[Path, Fingerprint], detail: Callable[[str], Detail]
) -> Job[dict[Path, str]]:
    """Name each file's photograph: copies get the same name, wherever they lie."""
    by_digest = {print_.digest: print_.summary for print_ in prints.values()}
    digests = sorted(by_digest)
    summaries = np.array([by_digest[digest] for digest in digests], np.float32)
    clusters, detail = _Clusters(), lru_cache(_BLOCK)(detail)
    for start in range(0, len(digests), _BLOCK):
        yield Progress("Looking for copies", start, len(digests))
        block = summaries[start : start + _BLOCK] @ summaries[: start + _BLOCK].T
        for index, scores in enumerate(block, start):
            near = np.flatnonzero(scores[:index] > _CANDIDATE)
            for other in near[np.argsort(-scores[near])[:_CANDIDATES]]:
                pair = digests[index], digests[other]
                apart = clusters.root(pair[0]) != clusters.root(pair[1])
                if apart and same_photograph(detail(pair[0]), detail(pair[1])):
                    clusters.join(pair)
    return {path: clusters.root(print_.digest) for path, print_ in prints.items()}


def with_groups(dataset: Dataset, photographs: Mapping[Path, str]) -> Dataset:
    """Give each sample a group, shared with its patient's other images and all copies of them."""
    clusters = _Clusters()
    for sample in dataset.all_samples:
        # "~" sorts after every digest, so that a group is never named for its patient.
        patient = [f"~{sample.patient.casefold()}"] if sample.patient else []
        clusters.join([*(photographs[file] for file in sample.files), *patient])
    return dataset.changed(lambda s: replace(s, group=clusters.root(photographs[s.path])[:16]))


def conflicts(samples: Sequence[Sample], photographs: Mapping[Path, str]) -> list[list[Sample]]:
    """Sets of samples that show the same thing, and say both yes and no to some label."""
    alike = defaultdict(list)
    for sample in samples:
        alike[tuple(photographs[file] for file in sample.files)].append(sample)
    return [
        copies
        for copies in alike.values()
        if len(copies) > 1
        and any(0 in said and 1 in said for said in zip(*(c.targets for c in copies), strict=True))
    ]
