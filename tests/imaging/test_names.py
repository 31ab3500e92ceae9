import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.imaging.cases import Kind
from engine.imaging.identity import identify
from engine.imaging.names import Identity, identify_name


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("1234_left.jpg", ("1234", "left")),
        ("1234_RIGHT.JPG", ("1234", "right")),
        ("1234_left (2).jpg", ("1234", "left")),
        ("Patient002_L.jpg", ("002", "left")),
        ("Patient254-R.jpg", ("254", "right")),
        ("1222_OD_f_1.jpg", ("1222", "right", Kind.FUNDUS)),
        ("1222_oi_o_2.jpg", ("1222", "left", Kind.OCT)),
        ("AB-12 OS.png", ("AB-12", "left")),
        ("oct_77_left.png", ("77", "left", Kind.OCT)),
        ("cfp/77_l_disc.png", ("77", "left", Kind.FUNDUS)),
        ("77_OD_2024-05-01.png", ("77", "right", None, "20240501")),
        ("CNV-1016042-1.jpeg", ("1016042", "")),
        ("o-w-27662-l_003.jpg", ("27662", "left", Kind.OCT)),
        ("f-w-1544817.jpg", ("1544817", "", Kind.FUNDUS)),
        ("Иванов_OD.jpg", ("Иванов", "right")),
        ("王伟_左眼.jpg", ("王伟", "left")),
        (unicodedata.normalize("NFD", "김민수_우안.jpg"), ("김민수", "right")),
        ("Smith_R_left.jpg", ("Smith_R", "left")),
        ("IMG_0001.jpg", ()),
        ("IDRiD_025.jpg", ()),
        ("1234.jpg", ()),
        ("IMG_0001_L.jpg", ("", "left")),
        ("2024-05-01_left.jpg", ("", "left")),
        ("left.jpg", ("", "left")),
        ("John_L_Smith.jpg", ()),
        ("1234_left_right.jpg", ()),
        ("bright_spot.jpg", ()),
    ],
)
def test_names(name, expected):
    assert identify_name(Path(name)) == Identity(*expected)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=3) | st.sampled_from(["left", "R", "oct", "f", "12", "."])))
def test_any_name_is_understood_or_left_alone(words):
    assert identify(Path("_".join(words))).eye in ("", "left", "right")
