import numpy as np
import openpyxl
import pytest

from engine.errors import DataError
from engine.training.layouts import Columns, find_tables, guess_columns, open_dataset, read_sheet

CLEAN = (
    "path,label,patient,eye,split\nimg/a.jpg,cataract,7,left,train\nimg/b.jpg,normal,8,right,val\n"
)


@pytest.fixture
def table(tmp_path, photo):
    for name in "abc":
        photo(f"img/{name}.jpg")

    def write(text, name="labels.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "Clinic export,,,,\nPrinted,2024,,,\n,,,,\n" + CLEAN.replace("train\n", "train\n,,,,\n\n"),
        CLEAN.replace("path,label,patient,eye", "File Name,Diagnosis,Patient ID,Laterality"),
        CLEAN.replace("path", "where it is"),
        CLEAN.replace(".jpg", ""),
        CLEAN.replace("img/", "").replace(".jpg", ".JPG"),
        CLEAN.replace("img/", "D:\\study\\img\\"),
        CLEAN.replace("left", "OS").replace("right", "R").replace(",val", ",Validation"),
        CLEAN + "Total,2,,,\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(table, text):
    clean = open_dataset(table(CLEAN))
    assert [(s.path.name, s.targets, s.patient, s.eye, s.split) for s in clean.samples] == [
        ("a.jpg", (1, 0), "7", "left", "train"),
        ("b.jpg", (0, 1), "8", "right", "val"),
    ]
    assert open_dataset(table(text)) == clean


def test_a_workbook_reads_like_its_csv(table, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Our photos"], [], *(line.split(",") for line in CLEAN.splitlines())]:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    book.save(tmp_path / "study.xlsx")
    assert open_dataset(tmp_path / "study.xlsx").samples == open_dataset(table(CLEAN)).samples


def test_findings_may_be_ungraded_and_grades_are_not_findings(table):
    dataset = open_dataset(
        table("image,amd,dr,dr_grade,sex,notes\na,1,,0,1,x\nb,no,1.0,1,0,y\nc,NA,0,0,0,z\n")
    )
    assert dataset.multi_label and dataset.labels == ("amd", "dr")
    np.testing.assert_equal(dataset.targets(), [[1, np.nan], [0, 1], [np.nan, 0]])
    assert dataset.notes == ("These 0/1 columns are not read as findings: dr_grade, sex.",)
    assert open_dataset(table("image,Age-related MD\na,1\n")).labels == ("Age-related MD",)


def test_a_label_cell_may_list_findings_in_any_letter_case(table):
    dataset = open_dataset(table("path,label\na,amd;glaucoma\nb,AMD\nc,no_finding\n"))
    assert dataset.multi_label and dataset.labels == ("amd", "glaucoma")
    assert dataset.targets().tolist() == [[1, 1], [1, 0], [0, 0]]


def test_the_user_overrides_the_guess(table, tmp_path):
    path = table("shot,class,second opinion,dog\na.jpg,x,p,rex\nb.jpg,y,q,rex\n")
    assert find_tables(tmp_path) == [path]
    assert guess_columns(read_sheet(path)) == Columns("shot", "", "class", (), "", "", "")
    dataset = open_dataset(tmp_path, Columns(label="Second Opinion", patient="dog"))
    assert dataset.labels == ("p", "q") and dataset.samples[0].patient == "rex"
    with pytest.raises(DataError, match=r'no column "cat". It has: shot, class'):
        open_dataset(path, Columns(patient="cat"))


def test_rows_with_half_a_pair_are_lone_images(table):
    dataset = open_dataset(table("cfp,oct,label\na,b,dme\nc,,dme\n,b,normal\n"))
    assert [file.name for file in dataset.samples[0].files] == ["a.jpg", "b.jpg"]
    assert [s.path.name for s in dataset.lone_photos + dataset.lone_scans] == ["c.jpg", "b.jpg"]


def test_tables_named_for_their_splits_open_together(table, tmp_path):
    table("path,label,patient\na,x,1\nb,y,2\n", "train.csv")
    table("path,label,patient\nc,y,1\n", "test_labels.csv")
    found = {s.path.stem: (s.split, s.patient) for s in open_dataset(tmp_path).samples}
    assert found == {"a": ("train", "1"), "b": ("train", "2"), "c": ("test", "1")}
    table("path,label\na,x\n", "second reader.csv")
    with pytest.raises(DataError, match="several tables"):
        open_dataset(tmp_path)


def test_a_missing_image_keeps_its_row_and_takes_no_namesake(table):
    dataset = open_dataset(table("path,label\nimg/a.jpg,x\nother/b.jpg,y\n"))
    assert [sample.path.exists() for sample in dataset.samples] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("who,what\nme,this\n", "no column of image names"),
        ("path,label\nz.jpg,x\n", "none of the images"),
        (CLEAN.replace(",val", ",later"), 'row 3, column "split": "later" is no split'),
        ("path,amd\na,0\nb,1\nc,maybe\n", 'row 4, column "amd": "maybe" is not 0 or 1'),
        ("path,label\ntwin,x\n", "could be .*twin.jpg or .*twin.png"),
        ("a.jpg,x\nb.jpg,y\nc.jpg,y\n", "no row of headers"),
        (
            "path,label\na.jpg,cataract, mature\nb.jpg,normal\nc.jpg,normal\n",
            "row 2 has more cells",
        ),
    ],
)
def test_a_table_that_cannot_be_trusted_says_why(table, photo, text, message):
    photo("img/twin.jpg"), photo("img/twin.png")
    with pytest.raises(DataError, match=message):
        open_dataset(table(text))


@pytest.mark.parametrize(
    ("name", "labels", "count"),
    [("odir", 9, 5648), ("idrid", 2, 516), ("kermany", 4, 887), ("tvhl_pairs", 3, 308)],
)
def test_real_sets_open(data, name, labels, count):
    dataset = open_dataset(data / name)
    assert (len(dataset.labels), len(dataset.samples)) == (labels, count)


@pytest.mark.parametrize("spelling", ["12.0", "12,00", "\uff11\uff12", "١٢"])
def test_a_whole_number_is_the_same_however_it_is_written(tmp_path, spelling):
    for name in "12", "007":
        (tmp_path / f"{name}.png").touch()
    table = tmp_path / "labels.csv"
    rows = ["image;patient;label", f"{spelling};{spelling};{spelling}", "007;007;12"]
    table.write_text("\n".join(rows), encoding="utf-8")
    dataset = open_dataset(table)
    assert dataset.labels == ("12",)
    assert [(s.path.name, s.patient) for s in dataset.samples] == [
        ("12.png", "12"),
        ("007.png", "007"),
    ]
