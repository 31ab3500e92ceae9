from pathlib import Path

import numpy as np
import pytest

from engine.errors import DataError
from engine.training.dataset import Dataset, Sample
from engine.training.editing import combine, leave_out, rename

NAN = np.nan


def dataset(labels, rows, multi_label=False):
    samples = (Sample(Path(f"{i}.jpg"), tuple(row), patient="1") for i, row in enumerate(rows))
    return Dataset(Path("data"), tuple(labels), tuple(samples), multi_label)


def test_classes_are_renamed_merged_and_left_out():
    three = dataset("abc", np.eye(3))
    assert rename(three, {"A": "b", "b": "a"}).labels == ("b", "a", "c")
    assert rename(three, {"a": "z", "c": "z"}).counts() == {"z": 2, "b": 1}
    assert leave_out(three, "b").targets().tolist() == [[1, 0], [0, 1]]
    with pytest.raises(DataError, match=r'no class "d". It has: a, b, c'):
        leave_out(three, "d")


def test_a_merged_finding_is_absent_only_if_all_its_parts_are():
    findings = dataset("ab", [[1, NAN], [0, NAN], [0, 0]], multi_label=True)
    np.testing.assert_equal(rename(findings, {"a": "z", "b": "z"}).targets(), [[1], [NAN], [0]])
    assert leave_out(findings, "a").targets().tolist() == [[0]]


def test_joined_findings_are_not_graded_where_a_set_lacks_them():
    both = combine([dataset("ab", [[1, 0]], True), dataset("Bc", [[1, 0]], True)])
    assert both.labels == ("a", "b", "c")
    np.testing.assert_equal(both.targets(), [[1, 0, NAN], [NAN, 1, 0]])
    assert both.samples[0].patient != both.samples[1].patient


def test_joined_classes_still_exclude_each_other():
    both = combine([dataset("ab", [[1, 0]]), dataset("c", [[1]])])
    assert both.targets().tolist() == [[1, 0, 0], [0, 0, 1]]
