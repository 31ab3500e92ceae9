import pytest

from engine.imaging.discovery import discover


def touch(folder, *names):
    paths = [folder / name for name in names]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"text")
    return paths


def test_images_are_found_and_the_rest_is_counted(tmp_path):
    images = touch(tmp_path, "a.JPG", "b/c/d.png", "scan.E2E", "topcon.fda")
    touch(tmp_path, "notes.txt", "Thumbs.db", "README", ".DS_Store", "._a.JPG")
    touch(tmp_path, ".trash/x.jpg", ".trash/y.jpg", "a.overlay.png", "a.heat.png")
    found = discover([tmp_path])
    assert (found.files, found.passed_over) == (images, 8)


def test_dicom_is_found_without_an_extension_but_its_index_is_not(tmp_path):
    for name in ("1.2.840.17", "DICOMDIR", "IM0001"):
        (tmp_path / name).write_bytes(bytes(128) + b"DICM")
    assert [path.name for path in discover([tmp_path]).files] == ["1.2.840.17", "IM0001"]


def test_what_is_named_outright_is_kept_for_its_row(tmp_path):
    named = [tmp_path / "missing", *touch(tmp_path, "notes.txt")]
    assert discover(named).files == named


def test_a_file_reached_twice_comes_once(tmp_path, monkeypatch):
    (image,) = touch(tmp_path, "b/a.jpg")
    monkeypatch.chdir(tmp_path)
    assert len(discover([image, tmp_path, image.parent, image.relative_to(tmp_path)]).files) == 1


def test_links_are_followed_but_not_in_circles(tmp_path):
    inside, _ = touch(tmp_path, "export/z/a.jpg", "elsewhere/b.jpg")
    export = tmp_path / "export"
    try:
        (export / "z" / "loop").symlink_to(export, target_is_directory=True)
    except OSError:
        pytest.skip("this account may not make links")
    (export / "again").symlink_to(export / "z", target_is_directory=True)
    (export / "more").symlink_to(tmp_path / "elsewhere", target_is_directory=True)
    (export / "self").symlink_to(export / "self")
    assert discover([export]).files == [export / "more" / "b.jpg", inside]
