import json
import unicodedata

import numpy as np
import pytest

from engine.errors import DataError
from engine.training.layouts import open_dataset


def stems(samples):
    return sorted(tuple(file.stem for file in sample.files) for sample in samples)


@pytest.mark.parametrize(
    "pattern", ["{split}/{label}", "{label}/{split}", "archive/data/{split}/{label}/batch 1"]
)
def test_class_folders_with_splits(tmp_path, photo, pattern):
    photo(pattern.format(split="train", label="cataract") + "/12_left.jpg")
    photo(pattern.format(split="Valid", label="normal") + "/Patient002_R.png")
    (tmp_path / "scores.csv").write_text("path,status,uncertain\n12_left.jpg,ok,0\n")
    dataset = open_dataset(tmp_path)
    assert dataset.labels == ("cataract", "normal")
    assert {(s.targets, s.split, s.patient, s.eye) for s in dataset.samples} == {
        ((1, 0), "train", "12", "left"),
        ((0, 1), "val", "002", "right"),
    }


def test_an_image_outside_the_class_folders_has_no_label(tmp_path, photo):
    photo("a/1.jpg"), photo("b/1.jpg"), photo("stray.jpg")
    assert [sample.graded for sample in open_dataset(tmp_path).samples] == [True, True, False]


def test_classes_named_for_kinds_of_image_are_classes(tmp_path, photo):
    photo("fundus/1.jpg"), photo("oct/2.jpg"), photo("other/3.jpg")
    dataset = open_dataset(tmp_path)
    assert dataset.counts() == {"fundus": 1, "oct": 1, "other": 1} and not dataset.paired


def test_nothing_to_open(tmp_path):
    with pytest.raises(DataError, match="holds no images"):
        open_dataset(tmp_path)
    with pytest.raises(DataError, match="does not exist"):
        open_dataset(tmp_path / "gone")


@pytest.mark.parametrize("pattern", ["{kind}/{label}", "{label}/{kind}"])
def test_photos_pair_with_scans_of_their_class(tmp_path, photo, pattern):
    for kind, label, names in [
        ("cfp", "dme", ["a", "7_OD_f_1", "b"]),
        ("oct", "dme", ["a", "7_OD_o_1", "7_OD_o_2", "7_OS_o_1"]),
        ("oct", "normal", ["b"]),
    ]:
        for name in names:
            photo(f"{pattern.format(kind=kind, label=label)}/{name}.jpg")
    dataset = open_dataset(tmp_path)
    assert stems(dataset.samples) == [
        ("7_OD_f_1", "7_OD_o_1"),
        ("7_OD_f_1", "7_OD_o_2"),
        ("a", "a"),
    ]
    assert stems(dataset.lone_photos) == [("b",)]
    assert stems(dataset.lone_scans) == [("7_OS_o_1",), ("b",)]


def test_bangladeshi_set_keeps_the_original_fundus_photos(tmp_path, photo):
    bracketed = "Central Serous Chorioretinopathy [Color Fundus]"
    for part in ("Original Dataset/Original Dataset", "Augmented Dataset"):
        for label in (bracketed, "Healthy", "Pterygium"):
            photo(f"{part}/{label}/1.jpg")
    dataset = open_dataset(tmp_path)
    assert dataset.counts() == {bracketed: 1, "Healthy": 1}
    assert "Pterygium is left out" in dataset.notes[1]


def test_mmc_amd(tmp_path, photo):
    listings = {
        "splitAP-train": {"cfp": "f-w-27-l\nf-h-15\n", "oct": "o-w-27-l_003\no-w-27-r_001\n"},
        "splitAP-test": {"cfp": "f-p-9\n", "oct": "o-p-9_1\no-p-9_2\n", "mm": "f-p-9 o-p-9_2\n"},
        "splitA-train": {"cfp": "f-d-1\n"},
    }
    for name, lists in listings.items():
        (folder := tmp_path / f"mmc-amd-{name}/ImageSets").mkdir(parents=True)
        for kind, text in lists.items():
            (folder / f"{kind}.txt").write_text(text)
    first = photo("ImageData/cfp-clahe-448x448/f-w-27-l.jpg")
    scan = photo("ImageData/oct-median3x3-448x448/o-w-27-l_003.jpg")
    dataset = open_dataset(tmp_path)
    assert dataset.prefiltered and dataset.labels == ("normal", "dry_amd", "pcv", "wet_amd")
    assert dataset.samples[0].files == (first, scan)
    assert stems(dataset.part("test").samples) == [("f-p-9", "o-p-9_2")]
    assert stems(dataset.lone_photos) == [("f-h-15",)]
    assert (dataset.lone_scans[0].patient, dataset.lone_scans[0].eye) == ("27", "right")


def test_ai_hub_562(tmp_path, photo):
    for name, folders, label in [
        ("mature", "개/안구/일반/백내장/성숙", {}),
        ("ulcer", unicodedata.normalize("NFD", "개/안구/일반/궤양성 각막질환/상"), {}),
        ("absent", "개/안구/일반/백내장/무", {}),
        ("regraded", "개/안구/일반/백내장/초기", {"label_disease_lv_3": "무"}),
        ("deleted", "개/안구/일반/백내장/초기", {"label_deleted": 1}),
        ("red", "개/안구/일반/결막염/유", {}),
        ("cat", "고양이/안구/일반/백내장/초기", {}),
        ("ultrasound", "개/안구/안구초음파/백내장/초기", {}),
    ]:
        path = photo(f"Training/TL1/{folders}/crop_{name}.jpg")
        note = {"label": label, "images": {"meta": {"eye_position": "왼쪽눈"}}}
        path.with_suffix(".json").write_bytes(json.dumps(note, ensure_ascii=False).encode())

    paper = open_dataset(tmp_path)
    assert len(paper.labels) == 5 and not paper.multi_label
    assert {k for k, n in paper.counts().items() if n} == {"cataract", "ulcerative_keratitis"}
    assert stems(paper.samples) == [("crop_mature",), ("crop_ulcer",)]
    assert paper.samples[0].eye == "left"

    findings = open_dataset(tmp_path, all_findings=True)
    cataract = findings.targets()[:, findings.labels.index("cataract")]
    np.testing.assert_equal(np.sort(cataract), [0, 0, 1, np.nan, np.nan])
