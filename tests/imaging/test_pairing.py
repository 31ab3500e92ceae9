import csv
from pathlib import Path

import pytest

from engine.errors import UnreadableImage
from engine.imaging.cases import Case, Kind
from engine.imaging.pairing import make_cases
from engine.jobs import finish


def by_suffix(path):
    if path.suffix == ".bmp":
        raise UnreadableImage(path.name)
    return {".jpg": Kind.FUNDUS, ".png": Kind.OCT}.get(path.suffix, Kind.OTHER)


def pairs(files, kind_of=by_suffix):
    cases = finish(make_cases(files, kind_of))
    assert sorted(case.paired_path or case.path for case in cases) == sorted(files)
    return [(files.index(c.path), files.index(c.paired_path)) for c in cases if c.paired_path]


def test_a_photo_keeps_its_own_case_and_gains_one_for_each_scan():
    scan, photo, other = (Path(name) for name in ("7_OD_1.png", "7_right.jpg", "7_OD_2.png"))
    assert finish(make_cases([scan, photo, other], by_suffix)) == [
        Case(photo, paired, "7", "right") for paired in (None, scan, other)
    ]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("cfp/a.jpg oct/a.png oct/b.png", [(0, 1)]),
        ("CFP/amd/a.jpg OCT/amd/A.png", [(0, 1)]),
        ("cfp/7_L_1.jpg cfp/7_L_2.jpg oct/7_L_1.png oct/7_L_2.png", [(0, 2), (1, 3)]),
        ("camera/ab_left.jpg spectralis/AB_OS.png", [(0, 1)]),
        ("v1/7_L.jpg v1/7_L.png v2/7_L.jpg v2/7_L.png", [(0, 1), (2, 3)]),
        ("7_L_20240101.jpg 7_L_20240101.png 7_L_20250101.jpg", [(0, 1)]),
        ("may/7_L.jpg may/7_L.png june/7_L.png", [(0, 1)]),
        ("7_L.jpg 7_L.png 7_L.bmp 7_L.tif", [(0, 1)]),
    ],
)
def test_what_pairs(names, expected):
    assert pairs([Path(name) for name in names.split()]) == expected


@pytest.mark.parametrize(
    "names",
    [
        "7_left.jpg 7_right.png",
        "7_left.jpg 8_left.png",
        "7_L_1.jpg 7_L_2.jpg 7_L.png",
        "a.jpg a.png",
        "left.jpg left.png",
        "IMG_0001_L.jpg IMG_0001_L.png",
        "x/cfp/a.jpg y/oct/a.png",
        "2023-01-05/7_L.jpg 2024-02-01/7_L.png",
        "baseline/7_L.jpg later/7_L.png",
        "may/7_L.jpg june/7_L.png",
        "camera/7_L.jpg here/7_L.png there/7_L.png",
        "7_L_20240101.jpg 7_L_20250101.png",
        "cfp/a.tif oct/a.png",
    ],
)
def test_nothing_pairs_on_a_guess(names):
    assert pairs([Path(name) for name in names.split()]) == []


def test_pixels_are_looked_at_once_and_only_where_a_pair_is_possible():
    asked = []
    names = "1_left.jpg 1_right.jpg IMG_1.jpg 2_OD_f_1.jpg 2_OD_f_2.jpg cfp/3_L.jpg oct/3_L.png"
    pairs([Path(name) for name in names.split()], lambda path: asked.append(path) or Kind.FUNDUS)
    assert asked == [Path("cfp/3_L.jpg")]


def test_dicom_pairs_by_patient_eye_and_day(tmp_path, make_dicom, photo):
    headers = ["OP L 20240501", "OPT L 20240501", "OPT R 20240501", "OPT L 20250501"]
    files = [tmp_path / f"SE{at}" / "IM1" for at in range(len(headers))]
    for path, (modality, side, day) in zip(files, map(str.split, headers), strict=True):
        path.parent.mkdir()
        dataset = make_dicom(
            photo, PatientID="7", Modality=modality, Laterality=side, StudyDate=day
        )
        dataset.save_as(path, enforce_file_format=True)
    assert pairs(files, lambda path: Kind.FUNDUS) == [(0, 1)]


def test_real_pairs_agree_with_their_table(data):
    folder = data / "tvhl_pairs"
    with (folder / "labels.csv").open() as table:
        rows = {folder / row["oct"]: row for row in csv.DictReader(table)}
    cases = finish(make_cases(sorted(folder.glob("*/*.jpg")), lambda path: Kind.FUNDUS))
    found = [(case, rows[case.paired_path]) for case in cases if case.paired_path]
    assert len(found) > 0.9 * len(rows)
    for case, row in found:
        assert (case.path, case.patient, case.eye) == (
            folder / row["cfp"],
            row["patient"],
            row["eye"],
        )
