"""Whose eye a file shows, from its name alone."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import PurePath

from engine.imaging.cases import Kind


@dataclass(frozen=True, slots=True)
class Identity:
    """What a file says of itself. Each part is empty when it is not known."""

    patient: str = ""
    eye: str = ""  # "left" or "right"
    kind: Kind | None = None
    date: str = ""  # of the visit, as YYYYMMDD


_EYE_WORDS = {
    "left": "l le os oi oe og left lefteye izquierdo links gauche левый 左 左眼 좌안 왼쪽눈",
    "right": "r re od right righteye derecho rechts droit правый 右 右眼 우안 오른쪽눈",
}
EYES = {word: eye for eye, words in _EYE_WORDS.items() for word in words.split()}
INITIALS = {"l", "r", "le", "re", "oe", "og"}  # as likely to be part of a person's name
KINDS = {"cfp": Kind.FUNDUS, "fundus": Kind.FUNDUS, "oct": Kind.OCT, "bscan": Kind.OCT}
KIND_LETTERS = {"f": Kind.FUNDUS, "o": Kind.OCT}

WORD = re.compile(r"[^\s_.,()\[\]-]+")
DATE = re.compile(r"(?<!\d)(20\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-2]\d|3[01])(?!\d)")
KERMANY = re.compile(r"(?:cnv|dme|drusen|normal)-(\d{4,})-\d+", re.IGNORECASE)
MMC_AMD = re.compile(r"([fo])-[hdpw]-(\d+)(?:-([lr]))?(?:_\d+)?")
# A camera's counter, a date, or what anonymising leaves behind.
NOBODY = re.compile(
    r"(_?(img|dsc[nf]?|pxl|image|photo|picture|scan|capture|screenshot|export|untitled)[\W\d_]*"
    r"|anon|anonymous|anonymi[sz]ed|unknown|none|n/a|patient|\d{4}-\d\d-\d\d)",
    re.IGNORECASE,
)


def identify_name(path: PurePath) -> Identity:
    """Read forms such as `1234_left`, `Patient254-R`, `1222_OD_f_1` and `CNV-1016042-1`.

    The patient is what stands before the eye, so a name without an eye has no patient.
    The file is not opened.
    """
    stem = unicodedata.normalize("NFC", path.stem)
    if known := KERMANY.fullmatch(stem):
        return Identity(known[1])
    if known := MMC_AMD.fullmatch(stem.casefold()):
        return Identity(known[2], EYES.get(known[3], ""), KIND_LETTERS[known[1]])

    spans = list(WORD.finditer(stem))
    words = [span[0].casefold() for span in spans]
    kind = next((KINDS[word] for word in words if word in KINDS), None)
    kind = kind or KINDS.get(path.parent.name.casefold())
    at = _eye_position(words)
    if at is None:
        return Identity(kind=kind)
    if words[at + 1 :]:
        kind = KIND_LETTERS.get(words[at + 1], kind)
    date = DATE.search(stem, spans[at].end())
    named = [span for span in spans[:at] if span[0].casefold() not in KINDS]
    patient = stem[named[0].start() : named[-1].end()] if named else ""
    patient = re.sub(r"^patient[\s_-]*(?=\d)", "", someone(patient), flags=re.IGNORECASE)
    return Identity(patient, EYES[words[at]], kind, "".join(date.groups()) if date else "")


def someone(patient: str) -> str:
    """The patient, or nothing if it is a placeholder that many people would share."""
    return "" if NOBODY.fullmatch(patient) else patient


def _eye_position(words: list[str]) -> int | None:
    """Which word names the eye. None does, if the name mentions both."""

    def only_details_follow(at: int) -> bool:
        return all(w.isdigit() or w in KINDS or w in KIND_LETTERS or w in EYES for w in words[at:])

    found = [at for at, word in enumerate(words) if word in EYES]
    plain = [at for at in found if words[at] not in INITIALS]
    found = plain or [
        at for at in found if only_details_follow(at) or (at and words[at - 1][-1].isdigit())
    ]
    return found[0] if len({EYES[words[at]] for at in found}) == 1 else None
