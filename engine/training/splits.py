"""Stratified splits that keep a patient's images, and all copies of an image, on one side."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from engine.errors import DataError
from engine.training.audit import Audit
from engine.training.audit.copies import conflicts, with_groups
from engine.training.dataset import SPLITS, Dataset, Sample

Fractions = tuple[float, float, float]  # train, val, test
Groups = Mapping[str, list[Sample]]


def split(
    dataset: Dataset,
    audit: Audit,
    fractions: Fractions = (0.7, 0.1, 0.2),
    seed: int = 0,
    by_image: bool = False,
) -> Dataset:
    """Give every usable sample a split and a group.

    A supplied split is kept, and what it lacks is carved from its training part. Where it leaks,
    the side nearer to training is dropped. `by_image` is the papers' way: it lets patients and
    copies leak, and keeps conflicting labels.
    """
    if min(fractions) < 0 or fractions[0] <= 0 or abs(sum(fractions) - 1) > 0.001:
        raise DataError(f"Train, val and test cannot be {fractions}. Give shares that add up to 1.")
    dataset = grouped(dataset, audit, by_image)
    groups = _groups(dataset)
    supplied = {
        name: max((sample.split or "train" for sample in members), key=SPLITS.index)
        for name, members in groups.items()
    }
    shares = {
        side: share
        for side, share in reversed(list(zip(SPLITS, fractions, strict=True)))
        if side == "train" or (share > 0 and side not in supplied.values())
    }
    free = {name: members for name, members in groups.items() if supplied[name] == "train"}
    dealt = supplied | _deal(free, shares, seed)
    return dataset.changed(
        lambda s: replace(s, split=dealt[s.group]) if s.split in ("", supplied[s.group]) else None
    )


def folds(
    dataset: Dataset, audit: Audit, count: int = 5, seed: int = 0, by_image: bool = False
) -> Iterator[Dataset]:
    """Grouped cross-validation: `count` splits, in which each group is tested exactly once.

    A supplied `test` part takes no part in it, so that it is never trained on.
    """
    dataset = grouped(dataset, audit, by_image)
    reserved = {sample.group for sample in dataset.all_samples if sample.split == "test"}
    dataset = dataset.changed(lambda sample: None if sample.group in reserved else sample)
    groups = _groups(dataset)
    fold_of = _deal(groups, {str(fold): 1 for fold in range(count)}, seed)
    if count < 2 or len(set(fold_of.values())) < count:
        raise DataError(
            f"{dataset.source} cannot be cut into {count} folds. Ask for two or more, and for no "
            "more than a class has patients outside the test part."
        )
    for fold in map(str, range(count)):
        rest = {name: members for name, members in groups.items() if fold_of[name] != fold}
        # Another seed, or validation would always come from the first of the other folds.
        sides = _deal(rest, {"val": 1, "train": 9}, seed + 1)
        yield _assign(dataset, dict.fromkeys(groups, "test") | sides)


def grouped(dataset: Dataset, audit: Audit, by_image: bool = False) -> Dataset:
    """Name each sample's group, and drop the unreadable, the unlabelled and the conflicting."""
    dataset = dataset.changed(lambda sample: sample if audit.readable(sample) else None)
    if by_image:
        dataset = dataset.changed(
            lambda s: replace(s, group=_hash(audit.digests[s.path], *s.path.parts[-2:]))
        )
    else:
        dataset = with_groups(dataset, audit.photographs)
    disputes = [] if by_image else conflicts(dataset.all_samples, audit.photographs)
    disputed = {sample.files for copies in disputes for sample in copies}
    dataset = dataset.changed(lambda s: s if s.graded and s.files not in disputed else None)
    if not dataset.all_samples:
        raise DataError(
            f"{dataset.source} has no readable image with an undisputed label. "
            "Audit it to see what is wrong."
        )
    return dataset


def _groups(dataset: Dataset) -> Groups:
    groups = defaultdict(list)
    for sample in dataset.all_samples:
        groups[sample.group].append(sample)
    return groups


def _assign(dataset: Dataset, sides: Mapping[str, str]) -> Dataset:
    return dataset.changed(lambda sample: replace(sample, split=sides[sample.group]))


def _deal(groups: Groups, shares: Mapping[str, float], seed: int) -> dict[str, str]:
    """Share out each stratum's groups, by their number of images; the last side is served first.

    Groups queue in an order fixed by their content, so a changed label moves only those at a cut.
    """
    sides, total = list(shares), sum(shares.values())
    dealt = {}
    for stratum in _strata(groups):
        queue = sorted(stratum, key=lambda name: _hash(seed, name))
        size, given, due = sum(len(groups[name]) for name in queue), 0, 0.0
        queue.reverse()
        for place, side in enumerate(sides[:-1]):
            due += size * shares[side] / total
            spare = len(sides) - 1 - place  # a group for each side still to come
            taken = 0
            while len(queue) > (spare if taken else 1) and (
                not taken or given + len(groups[queue[-1]]) / 2 <= due
            ):
                name = queue.pop()
                dealt[name], given, taken = side, given + len(groups[name]), taken + 1
        dealt |= dict.fromkeys(queue, sides[-1])
    return dealt


def _strata(groups: Groups) -> list[list[str]]:
    """Groups by the rarest label that they show, and by whether they hold a true pair."""
    shown = {
        name: {c for sample in members for c, target in enumerate(sample.targets) if target == 1}
        for name, members in groups.items()
    }
    frequency: dict[int, int] = defaultdict(int)
    for columns in shown.values():
        for column in columns:
            frequency[column] += 1
    strata = defaultdict(list)
    for name, columns in shown.items():
        rarest = min(columns, key=lambda column: (frequency[column], column), default=None)
        strata[rarest, any(sample.paired_path for sample in groups[name])].append(name)
    return list(strata.values())


def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
