from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import DataError
from engine.training.audit import Audit
from engine.training.dataset import Dataset, Sample
from engine.training.splits import folds, split


def audited(rows):
    """Rows of class (0 or 1), patient, photograph and split."""
    samples = tuple(
        Sample(Path(f"{i}.jpg"), (1 - label, label), patient=str(patient), split=side)
        for i, (label, patient, _, side) in enumerate(rows)
    )
    digests = {sample.path: f"{i:016}" for i, sample in enumerate(samples)}
    photographs = {s.path: f"{row[2]:016}" for s, row in zip(samples, rows, strict=True)}
    return Dataset(Path("data"), ("a", "b"), samples), Audit(digests, photographs, {}, *[()] * 4)


def sides(dataset):
    return {int(sample.path.stem): sample.split for sample in dataset.samples}


PLAIN = [(int(i >= 100), i // 2, i, "") for i in range(300)]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 25), st.integers(0, 60), st.sampled_from(["", "train", "test"])),
        min_size=1,
        max_size=40,
    )
)
def test_no_patient_or_photograph_crosses_a_split_and_test_stays_test(cases):
    rows = [(photograph % 2, patient, photograph, side) for patient, photograph, side in cases]
    dealt = sides(split(*audited(rows)))
    seen = defaultdict(set)
    for index, side in dealt.items():
        seen["patient", rows[index][1]].add(side)
        seen["photograph", rows[index][2]].add(side)
    assert all(len(each) == 1 for each in seen.values())
    assert all(dealt[index] == "test" for index, row in enumerate(rows) if row[3] == "test")


def test_each_class_is_shared_out_as_asked():
    result = split(*audited(PLAIN))
    counts = [result.part(side).counts() for side in ("train", "val", "test")]
    assert counts == [{"a": 70, "b": 140}, {"a": 10, "b": 20}, {"a": 20, "b": 40}]


def test_three_patients_reach_all_three_sides():
    rows = [(0, i, i, "") for i in range(3)]
    assert sorted(sides(split(*audited(rows))).values()) == ["test", "train", "val"]


def test_the_split_follows_the_seed_and_not_the_order():
    dataset, audit = audited(PLAIN)
    backwards = replace(dataset, samples=dataset.samples[::-1])
    assert sides(split(dataset, audit)) == sides(split(backwards, audit))
    assert sides(split(dataset, audit)) != sides(split(dataset, audit, seed=1))


def test_a_changed_label_moves_few_patients():
    before, after = (
        sides(split(*audited(PLAIN))),
        sides(split(*audited([(1, 0, 0, ""), *PLAIN[1:]]))),
    )
    assert sum(before[index] != after[index] for index in before) <= 10


def test_a_supplied_split_is_kept_repaired_and_given_a_validation_part():
    rows = [(0, i, i, "train") for i in range(17)] + [(0, 0, 99, "test")]
    dealt = sides(split(*audited(rows)))
    assert 0 not in dealt and Counter(dealt.values()) == {"train": 14, "val": 2, "test": 1}


def test_conflicting_copies_are_dropped_except_in_the_split_by_image():
    rows = [(0, "", 0, ""), (1, "", 0, ""), *((0, "one", i, "") for i in range(1, 21))]
    assert Counter(sides(split(*audited(rows))).values()) == {"train": 20}
    by_image = sides(split(*audited(rows), by_image=True))
    assert len(by_image) == 22 and set(by_image.values()) == {"train", "val", "test"}


def test_folds_test_each_patient_once_and_leave_a_supplied_test_part_alone():
    tested = Counter()
    for fold in folds(*audited([*PLAIN, (0, "kept", 999, "test")]), count=5):
        assert fold.part("test").counts() == {"a": 20, "b": 40} and fold.part("val").samples
        assert len({(s.patient, s.split) for s in fold.samples}) == 150
        tested.update(sample.path for sample in fold.part("test").samples)
    assert len(tested) == 300 and set(tested.values()) == {1}


def test_impossible_requests_are_refused():
    with pytest.raises(DataError, match="add up to 1"):
        split(*audited(PLAIN), fractions=(70, 10, 20))
    with pytest.raises(DataError, match="cannot be cut into 5 folds"):
        list(folds(*audited(PLAIN[:4])))
