"""Which photo belongs with which scans. When in doubt, none does."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from engine.errors import UnreadableImage
from engine.imaging.cases import Case, Kind
from engine.imaging.identity import Identity, identify
from engine.imaging.names import KINDS
from engine.jobs import Job, Progress
from engine.text import folded

VISIT_WORDS = re.compile(
    r"visit|baseline|follow|before|after|\b(pre|post|old|new)\b"
    r"|\b(january|february|march|april|may|june|july|august|september|october|november|december)\b"
)


@dataclass(eq=False)
class _File:
    path: Path
    identity: Identity
    place: tuple[str, ...]  # its folders, less those such as cfp/ and oct/
    kind: Kind | None = None  # once it has been settled
    scans: list[Self] = field(default_factory=list)
    taken: bool = False  # a scan that has its photo


def make_cases(files: Sequence[Path], kind_of: Callable[[Path], Kind]) -> Job[list[Case]]:
    """A case for each file, in order, except that a scan with a photo follows it as a pair.

    `kind_of` looks at the pixels, so it is asked only about files that might pair.
    """
    known = []
    for done, path in enumerate(files):
        yield Progress("Reading names", done, len(files))
        place = tuple(part for part in map(folded, path.parent.parts) if part not in KINDS)
        identity = identify(path)
        # A scan is taken at its word. A photo is looked at: it may be infrared, or damaged.
        known.append(_File(path, identity, place, Kind.OCT if identity.kind is Kind.OCT else None))

    for key, allowed in _RULES:
        groups = [group for group in _grouped(known, key) if _might_pair(group)]
        for done, group in enumerate(groups):
            for file in group:
                if file.kind is None:
                    yield Progress("Pairing photos with scans", done, len(groups))
                    file.kind = _look(file.path, kind_of)
            photos = [file for file in group if file.kind is Kind.FUNDUS]
            scans = [file for file in group if file.kind is Kind.OCT and not file.taken]
            if len(photos) == 1 and allowed(photos[0], scans):
                for scan in scans:
                    if _agree(photos[0].identity, scan.identity):
                        scan.taken = True
                        photos[0].scans.append(scan)
    return [case for file in known if not file.taken for case in _cases(file)]


def _stem(file: _File) -> Hashable:
    under_kind_folder = len(file.place) < len(file.path.parent.parts)
    return (file.place, folded(file.path.stem)) if under_kind_folder else None


def _eye(file: _File) -> Hashable:
    patient, eye = file.identity.patient, file.identity.eye
    return (folded(patient), eye) if patient and eye else None


def _eye_at_visit(file: _File) -> Hashable:
    return _eye(file) and (_eye(file), file.identity.date or file.place)


def _one_visit(photo: _File, scans: list[_File]) -> bool:
    """Each device may have a folder of its own, but so may each visit."""
    if photo.scans or len({(scan.place, scan.identity.date) for scan in scans}) != 1:
        return False
    here, there = set(photo.place), set(scans[0].place)
    apart = [" ".join(here - there), " ".join(there - here)]
    numbered = all(re.search(r"\d", folders) for folders in apart)
    return not numbered and not any(map(VISIT_WORDS.search, apart))


# From the firmest evidence to the weakest: what the files share, and what else must hold.
_RULES: list[tuple[Callable[[_File], Hashable], Callable[[_File, list[_File]], bool]]] = [
    (_stem, lambda photo, scans: True),
    (_eye_at_visit, lambda photo, scans: True),
    (_eye, _one_visit),
]


def _grouped(files: list[_File], key: Callable[[_File], Hashable]) -> Iterable[list[_File]]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    groups.pop(None, None)
    return groups.values()


def _might_pair(group: list[_File]) -> bool:
    claimed = {file.identity.kind for file in group}
    return len(group) > 1 and claimed not in ({Kind.FUNDUS}, {Kind.OCT})


def _look(path: Path, kind_of: Callable[[Path], Kind]) -> Kind:
    try:
        return kind_of(path)
    except UnreadableImage:
        return Kind.OTHER


def _agree(photo: Identity, scan: Identity) -> bool:
    claims = [(photo.patient, scan.patient), (photo.eye, scan.eye), (photo.date, scan.date)]
    return all(folded(one) == folded(other) for one, other in claims if one and other)


def _cases(file: _File) -> list[Case]:
    patient, eye = file.identity.patient, file.identity.eye
    return [Case(file.path, None, patient, eye)] + [
        Case(file.path, scan.path, patient or scan.identity.patient, eye or scan.identity.eye)
        for scan in file.scans
    ]
