"""Labels in plain clinical words."""

import re
from collections.abc import Iterable

PLAIN = {
    "amd": "Age-related macular degeneration",
    "cnv": "Choroidal neovascularisation",
    "dme": "Diabetic macular oedema",
    "dr_without_dme": "Diabetic retinopathy without oedema",
    "dry_amd": "Dry AMD",
    "no_dr": "No diabetic retinopathy",
    "no_finding": "No finding",
    "other": "Other abnormality",
    "pcv": "Polypoidal choroidal vasculopathy",
    "referable_dr": "Referable diabetic retinopathy",
    "wet_amd": "Wet AMD",
}
HEALTHY = re.compile(
    r"(normal|healthy|control)s?([\W_](eye|fundus|retina)s?)?|negative|none|absent"
    r"|no[\W_]?(finding|disease|dr)s?"
)
SIGHT_THREATENING = frozenset({"referable_dr", "wet_amd", "cnv", "pcv", "dme", "glaucoma"})


def plain(label: str) -> str:
    words = label.replace("_", " ")
    return PLAIN.get(label, words[:1].upper() + words[1:])


def listed(labels: Iterable[str]) -> str:
    return ", ".join(map(plain, labels))


def is_healthy(label: str) -> bool:
    return bool(HEALTHY.fullmatch(label.casefold()))
