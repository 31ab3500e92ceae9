from engine.text import counted


def test_only_the_noun_becomes_plural():
    assert counted(1, "hidden or unrelated file") == "1 hidden or unrelated file"
    assert counted(2000, "hidden or unrelated file") == "2,000 hidden or unrelated files"
    assert counted(2, "patient or image", "patients or images") == "2 patients or images"
