import shutil
import sqlite3
import threading
from pathlib import Path

import pytest
from PIL import Image, ImageEnhance, ImageOps

from benchmarks.audit import planted_copies
from engine.jobs import finish
from engine.storage import home
from engine.training.audit import Severity, audit, fingerprints
from engine.training.layouts import open_dataset


def audited(folder):
    return finish(audit(open_dataset(folder)))


def findings(report, kind):
    return [finding for finding in report.findings if finding.kind == kind]


@pytest.mark.parametrize(
    "change",
    [
        ImageOps.mirror,
        ImageOps.flip,
        ImageOps.grayscale,
        lambda image: image.transpose(Image.Transpose.ROTATE_90),
        lambda image: ImageEnhance.Brightness(image).enhance(1.4),
        lambda image: image.resize((300, 200)),
    ],
)
def test_a_changed_copy_is_found(tmp_path, photo, change):
    original, copy = photo("a/1.png"), tmp_path / "a/copy.jpg"
    photo("a/2.png"), photo("b/3.png")
    with Image.open(original) as image:
        change(image).save(copy, quality=60)
    report = audited(tmp_path)
    assert report.duplicates == ((original, copy),) and not report.conflicts


def test_blank_images_are_not_copies_of_each_other(tmp_path):
    for shade in (0, 90, 120, 255):
        Image.new("RGB", (1 + shade, 50), (shade, shade // 2, 0)).save(tmp_path / f"{shade}.png")
    report = audited(tmp_path)
    assert not report.duplicates and findings(report, "no_classes") and not report.can_train


def test_unreadable_files_conflicts_and_leaks(tmp_path, photo):
    disputed = photo("train/a/x.jpg", like="x"), photo("train/b/x.jpg", like="x")
    leaked = photo("test/a/12_left.jpg"), photo("train/a/12_right.jpg")
    (broken := tmp_path / "train/b/broken.jpg").write_bytes(disputed[0].read_bytes()[:400])
    report = audited(tmp_path)
    assert list(report.unreadable) == [broken]
    assert (report.conflicts, report.leaks) == ((disputed,), (leaked,))
    assert findings(report, "leaks")[0].groups == (leaked,)


def test_too_little_data_says_how_much_more_and_copies_do_not_count(tmp_path, photo):
    for i in range(12):
        photo(f"common/{i}.jpg"), photo(f"rare/{i}.jpg", like=f"rare {i % 4}")
    report = audited(tmp_path)
    first = report.findings[0]
    assert (first.severity, first.label, report.can_train) == (Severity.STOP, "rare", False)
    assert "at least 6 more" in first.fix
    assert "38 more" in findings(report, "too_few_to_test")[0].fix


def test_a_supplied_test_part_is_counted_as_it_is(tmp_path, photo):
    for i in range(10):
        photo(f"train/a/{i}.jpg"), photo(f"train/b/{i}.jpg"), photo(f"test/a/{i}.jpg")
    (finding,) = audited(tmp_path).findings
    assert '0 distinct images with "b" in the test part' in finding.problem


@pytest.mark.parametrize(
    ("suffix", "size", "expected"),
    [("jpg", 100, []), ("png", 100, [("c", "file type")]), ("jpg", 40, [("c", "image size")])],
)
def test_a_shortcut_to_one_class(tmp_path, photo, suffix, size, expected):
    for i in range(12):
        photo(f"a/{i}.jpg", size=100 + i), photo(f"b/{i}.jpg", size=100 + i)
        photo(f"c/{i}.{suffix}", size=size + i)
    assert [(each.label, each.trait) for each in audited(tmp_path).shortcuts] == expected


def test_only_changed_files_are_read_again(tmp_path, photo, monkeypatch):
    first, second = photo("a/1.jpg"), photo("a/2.jpg", size=64)
    assert not audited(tmp_path).duplicates
    shutil.copyfile(first, second)
    read, real = [], fingerprints.read_image
    monkeypatch.setattr(fingerprints, "read_image", lambda p, **k: read.append(p) or real(p, **k))
    assert audited(tmp_path).duplicates == ((first, second),)
    assert read == [second]


def test_an_audit_waits_for_another_that_is_making_the_cache(tmp_path, photo):
    photo("a/1.jpg")
    other = sqlite3.connect(home("cache") / "fingerprints-1.sqlite", check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.5, other.close).start()
    assert len(audited(tmp_path).digests) == 1


def test_the_cache_names_no_file(tmp_path, photo, eyedx_home):
    photo("a/Smith_left.jpg")
    audited(tmp_path)
    kept = b"".join(map(Path.read_bytes, (eyedx_home / "cache").iterdir()))
    assert kept and b"Smith" not in kept


@pytest.mark.parametrize("name", ["odir", "kermany", "external_eye"])
def test_planted_copies_among_real_images(data, name):
    found, merged, _ = planted_copies(data / name, split="train")
    assert found >= 28 and merged <= 2
