"""Which column of a table holds what."""

import re
from dataclasses import dataclass

from engine.errors import DataError
from engine.training.dataset import name_key
from engine.training.layouts.sheets import Sheet, names_an_image
from engine.training.layouts.words import ANSWERS, SPLIT_WORDS

# Headers for each role, best first, in lower case and with nothing between their words.
_HEADERS = {
    "path": "cfp path imagepath filepath filename imagefile imagename image file img fundus photo "
    "imageid idcode",
    "scan": "oct pairedpath octpath octfile octimage scan",
    "label": "label labels class classname diagnosis dx disease category condition target",
    "patient": "patient patientid patientno patientnumber subject subjectid mrn animal animalid",
    "eye": "eye laterality side",
    "split": "split",
}
# Columns that may hold only 0 and 1 and yet are no finding.
_NOT_A_FINDING = re.compile(
    r"(^|[\W_])(grade|level|stage|severity|risk|type|score|quality|gradable|uncertain|sex|gender"
    r"|male|female|id|index|fold|visit|column)([\W_]|$)|^age$"
)


@dataclass(frozen=True)
class Columns:
    """The header for each role. None is left to be guessed; empty means that there is none."""

    path: str | None = None  # for pairs, the photo
    scan: str | None = None  # for pairs, the OCT scan
    label: str | None = None  # one column that names the class, or else:
    findings: tuple[str, ...] | None = None  # a 0/1 column for each finding
    patient: str | None = None
    eye: str | None = None
    split: str | None = None


def guess_columns(sheet: Sheet, given: Columns | None = None) -> Columns:
    """Complete what the user has given from the table's headers and cells. Leaves no None."""
    given = given or Columns()
    if given.label and given.findings:
        raise DataError(f"{sheet.path}: choose a label column or columns of findings, not both.")
    findings = tuple(_header(sheet, name) for name in given.findings or ())
    chosen = {role: getattr(given, role) for role in _HEADERS}
    roles = {role: name and _header(sheet, name) for role, name in chosen.items()}
    if findings:
        roles["label"] = ""
    for role in _HEADERS:
        if roles[role] is None:
            taken = {*roles.values(), *findings}
            roles[role] = _guess(sheet, role, [h for h in sheet.headers if h not in taken])
    if not roles["path"]:
        roles["path"], roles["scan"] = roles["scan"], ""
    if given.findings is None and not roles["label"]:
        free = (header for header in sheet.headers if header not in roles.values())
        findings = tuple(header for header in free if is_yes_or_no(sheet, header))
        findings = tuple(h for h in findings if not _NOT_A_FINDING.search(h.casefold()))
    return Columns(findings=findings, **roles)


def _header(sheet: Sheet, name: str) -> str:
    for header in sheet.headers:
        if name_key(header) == name_key(name):
            return header
    raise DataError(f'{sheet.path} has no column "{name}". It has: {", ".join(sheet.headers)}.')


def _guess(sheet: Sheet, role: str, free: list[str]) -> str:
    by_word = {re.sub(r"[\W_]", "", header.casefold()): header for header in free}
    for word in _HEADERS[role].split():
        if word in by_word and sheet.values(by_word[word]):
            return by_word[word]
    for header in free if role in ("path", "split") else ():
        values = sheet.values(header)
        if role == "path":
            fitting = sum(map(names_an_image, values))
        else:
            fitting = sum(name_key(value) in SPLIT_WORDS for value in values)
        if fitting > len(values) / 2 and name_key(header) not in _HEADERS["scan"].split():
            return header
    return ""


def is_yes_or_no(sheet: Sheet, header: str) -> bool:
    """A few stray cells do not hide a finding: they are reported when the rows are read."""
    values = sheet.values(header)
    strays = sum(value.casefold() not in ANSWERS for value in values)
    return strays < len(values) / 2 and strays <= max(1, len(values) // 20)
