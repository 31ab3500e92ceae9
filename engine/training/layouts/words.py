"""The words that people use for splits, answers and classes."""

from collections import Counter
from collections.abc import Iterable, Sequence

from engine.training.dataset import NOT_GRADED, name_key

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "train_set", "training_set"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "val_set", "validation_set"), "val"),
    **dict.fromkeys(("test", "testing", "holdout", "test_set", "testing_set"), "test"),
}
ANSWERS = {
    **dict.fromkeys(("1", "true", "yes", "y", "present"), 1.0),
    **dict.fromkeys(("0", "false", "no", "n", "absent"), 0.0),
}


def class_names(spellings: Iterable[str]) -> tuple[str, ...]:
    """Each class once, in its commonest spelling, sorted."""
    names: dict[str, str] = {}
    for spelling, _ in Counter(filter(None, spellings)).most_common():
        names.setdefault(name_key(spelling), spelling)
    return tuple(names[key] for key in sorted(names))


def targets_for(present: Iterable[str], labels: Sequence[str]) -> tuple[float, ...]:
    """1 for the labels named and 0 for the rest; not graded if none is named."""
    keys = {name_key(name) for name in present if name}
    return tuple(float(name_key(label) in keys) if keys else NOT_GRADED for label in labels)
