from pathlib import Path

import numpy as np
import pytest

from engine.errors import DataError
from engine.training.dataset import Dataset, Sample
from engine.training.evaluation.matching import Outputs, in_terms_of

NAN = np.nan
FINDER = Outputs(("glaucoma", "cataract", "amd"), (0.2, 0.5, 0.5))
SORTER = Outputs(("healthy", "glaucoma", "cataract"))


def dataset(labels, rows, multi_label=False):
    samples = tuple(Sample(Path(f"{i}.jpg"), tuple(row)) for i, row in enumerate(rows))
    return Dataset(Path("data"), labels, samples, multi_label)


CLASSES = dataset(("Cataract", "Glaucoma", "Normal", "Myopia"), np.eye(4))


def test_findings_are_judged_on_the_shared_labels():
    cases = in_terms_of([FINDER], dataset(("amd", "scar"), [[1, 0], [NAN, 1], [0, 1]], True))
    assert cases.labels == ("amd",) and cases.targets().tolist() == [[1], [0]]


def test_a_class_does_not_rule_out_another_finding():
    cases = in_terms_of([FINDER], CLASSES)
    assert cases.labels == ("glaucoma", "cataract")
    np.testing.assert_equal(cases.targets(), [[NAN, 1], [1, NAN], [0, 0]])


def test_a_class_that_the_model_lacks_is_left_out_and_said_to_be():
    cases = in_terms_of([SORTER], CLASSES)
    assert cases.targets().argmax(1).tolist() == [2, 1, 0] and cases.notes[0].endswith(": 1.")


def test_findings_become_classes_where_there_is_one_right_answer():
    rows = [[1, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 0, NAN]]
    cases = in_terms_of([SORTER], dataset(("glaucoma", "cataract", "amd"), rows, True))
    assert [(s.path.stem, s.targets) for s in cases.samples] == [("0", (0, 1, 0)), ("2", (1, 0, 0))]


def test_models_of_different_kinds_meet_on_their_common_findings():
    cases = in_terms_of([SORTER, FINDER], CLASSES)
    assert cases.multi_label and cases.labels == ("glaucoma", "cataract")


def test_calls_follow_the_thresholds_or_the_likeliest_class():
    row = np.array([[0.4, 0.3, 0.3]])
    assert FINDER.read(row, ["cataract", "glaucoma"])[1].tolist() == [[False, True]]
    merged = SORTER.renamed({"Glaucoma": "ill", "cataract": "ill"})
    probabilities, calls = merged.read(row, merged.labels)
    assert probabilities.tolist() == [[0.4, 0.6]] and calls.tolist() == [[True, False]]


def test_no_shared_label_is_an_error_that_lists_both():
    with pytest.raises(DataError, match=r"\(pet\) shares no label with the model \(glaucoma"):
        in_terms_of([FINDER], dataset(("pet",), [[1]]))
