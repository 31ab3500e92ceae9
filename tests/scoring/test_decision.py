from dataclasses import replace
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.imaging.cases import Case
from engine.models.calibration import Calibration
from engine.models.model import Model
from engine.models.settings import Settings
from engine.scoring.decision import decide, decide_volume
from engine.scoring.explaining import strength
from engine.scoring.results import NO_FINDING, Result, Status

BLANK = Result(Case(Path("eye.jpg")), Status.OK)
CLASSES = Model("m", ("normal", "dme", "cnv"), False, Settings(), Calibration((1,) * 3, (0,) * 3))
FINDINGS = replace(CLASSES, multi_label=True, thresholds={"normal": 0.5, "dme": 0.2, "cnv": 0.1})
chance = st.floats(0, 1)


@settings(derandomize=True, deadline=None)
@given(chance, chance, chance)
def test_the_findings_are_exactly_those_over_their_thresholds(normal, dme, cnv):
    result = decide(BLANK, FINDINGS, np.array([normal, dme, cnv]))
    expected = {label for label, over in [("dme", dme >= 0.2), ("cnv", cnv >= 0.1)] if over}
    assert set(result.prediction) == (expected or {NO_FINDING})
    assert result.abnormal == bool(expected) == (result.urgency >= 2)
    assert result.leading_label != "normal"


def test_close_calls_are_uncertain_on_both_sides():
    doubts = [
        decide(BLANK, FINDINGS, np.array([0, p, 0])).uncertain for p in (0.02, 0.17, 0.23, 0.9)
    ]
    assert doubts == [False, True, True, False]
    assert decide(BLANK, CLASSES, np.array([0.5, 0.4, 0.1])).uncertain


def test_an_alarm_that_is_probably_false_is_uncertain():
    unlikely = decide(BLANK, FINDINGS, np.array([0, 0, 0.4]))
    assert (unlikely.prediction, unlikely.uncertain) == (("cnv",), True)
    assert not decide(BLANK, FINDINGS, np.array([0, 0.9, 0.4])).uncertain


def test_one_diseased_slice_among_many_decides_a_volume():
    slices = [np.array([0.98, 0.01, 0.01])] * 49
    slices[30], slices[0] = np.array([0.004, 0.99, 0.006]), None
    result = decide_volume(BLANK, CLASSES, slices)
    assert (result.prediction, result.deciding_slices) == (("dme",), (30,))
    assert result.slices[0] == {}


def test_a_long_healthy_volume_with_a_doubtful_slice_does_not_alarm():
    slices = [np.array([0.98, 0.01, 0.01])] * 127 + [np.array([0.05, 0.9, 0.05])]
    result = decide_volume(BLANK, CLASSES, slices)
    assert (result.prediction, result.uncertain) == (("normal",), True)


@settings(derandomize=True, deadline=None)
@given(chance, chance, st.floats(0.01, 0.99))
def test_a_map_is_stronger_with_the_evidence_and_faint_far_below_the_threshold(
    one, other, threshold
):
    low, high = sorted([one, other])
    assert 0 <= strength(low, threshold) <= strength(high, threshold) <= 1
    assert strength(threshold / 2, threshold) < 0.1


def test_a_healthy_volume_with_an_unscored_frame_among_its_scans_is_uncertain():
    clear = np.array([0.98, 0.01, 0.01])
    assert not decide_volume(BLANK, CLASSES, [None, clear, clear]).uncertain
    result = decide_volume(BLANK, CLASSES, [clear, None, clear])
    assert result.uncertain
    assert "not scored: 1" in result.reason
