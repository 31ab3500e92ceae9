"""A PDF for each patient: both eyes, what the model found and where, and what was decided."""

import io
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL import Image

from engine import DISCLAIMER, __version__
from engine.errors import ModelError, UnreadableImage
from engine.imaging.overlays import blend
from engine.imaging.pixels import Pixels
from engine.imaging.reading import read_image
from engine.jobs import Job, Progress
from engine.models.vocabulary import listed, plain
from engine.records.anonymity import anonymised
from engine.records.entries import Entry
from engine.records.filenames import FileNames
from engine.records.overlays import Explain, backdrop, caption
from engine.records.typesetter import Typesetter
from engine.scoring.results import Result, Status
from engine.storage import writing

TEMPLATE = Path(__file__).with_name("report.typ")
PICTURE_SIDE = 700  # about 300 dpi on the page
MOST_FINDINGS_DRAWN = 3
EYES = {"right": "Right eye", "left": "Left eye", "": "Eye not known"}  # in the order of the page
NOT_SCORED = {
    Status.UNGRADABLE: "Ungradable",
    Status.WRONG_TYPE: "Not scored",
    Status.UNREADABLE: "Unreadable",
}

Content = dict[str, Any]  # what the template reads


def write_reports(
    entries: Sequence[Entry], folder: Path, explain: Explain, anonymous: bool = False
) -> Job[list[Path]]:
    """An image of no known patient gets a report of its own. No existing file is replaced."""
    patients: dict[str | Path, list[tuple[Entry, Result]]] = defaultdict(list)
    for shown, entry in zip(anonymised(entries) if anonymous else entries, entries, strict=True):
        case = shown.result.case
        patients[case.patient or case.path].append((shown, entry.result))
    typesetter = Typesetter(TEMPLATE)
    names = FileNames(path.stem for path in folder.glob("*.[pP][dD][fF]"))
    written, done = [], 0
    for patient, cases in patients.items():
        sections = []
        for shown, real in sorted(cases, key=lambda both: list(EYES).index(both[1].case.eye)):
            yield Progress("Writing reports", done, len(entries))
            sections.append(_section(shown) | _pictures(real, explain))
            done += 1
        known = isinstance(patient, str)
        content = {
            "patient": patient if known else "",
            "made": f"Made {_when(datetime.now())} by EyeDx {__version__}",
            "disclaimer": DISCLAIMER,
            "cases": sections,
        }
        written.append(folder / f"{names.claim(str(patient) if known else Path(patient).stem)}.pdf")
        with writing(written[-1]) as scratch:
            scratch.write_bytes(typesetter.pdf(content))
    yield Progress("Writing reports", done, len(entries))
    return written


def _section(entry: Entry) -> Content:
    result, case = entry.result, entry.result.case
    files = (Path(*path.parts[-2:]) for path in (case.path, case.paired_path) if path)
    return {
        "eye": EYES[case.eye],
        "files": " with ".join(map(str, files)),
        "answer": NOT_SCORED.get(result.status) or listed(result.prediction),
        "abnormal": result.abnormal,
        "uncertain": result.uncertain,
        "reason": result.reason,
        "model": result.model and f"{result.model} ({result.model_id[:12]})",
        "labels": [
            {
                "name": plain(label),
                "probability": probability,
                "threshold": result.thresholds.get(label),
                "predicted": label in result.prediction,
            }
            for label, probability in result.probabilities.items()
        ],
        "decision": _decision(entry),
    }


def _decision(entry: Entry) -> Content | None:
    decision = entry.decision
    if not decision:
        return None
    signature = ", ".join(filter(None, (decision.reviewer, _when(decision.time))))
    if decision.model_id != entry.result.model_id:
        signature += ", on seeing another model's answer"
    return {
        "verdict": decision.in_words,
        "note": decision.note,
        "signature": signature,
    }


def _pictures(result: Result, explain: Explain) -> Content:
    """Each image, then the evidence for each finding. A file that has gone leaves a remark."""
    if result.status is Status.UNREADABLE:
        return {"pictures": [], "remark": ""}
    case, pictures, remark = result.case, [], ""
    frame = result.deciding_slices[0] if result.deciding_slices else 0
    try:
        if case.paired_path:
            pictures.append(_picture(read_image(case.path, PICTURE_SIDE), "Photo"))
        title = f"Slice {frame + 1} of {len(result.slices)}" if result.slices else "Image"
        pictures.append(
            _picture(read_image(case.paired_path or case.path, PICTURE_SIDE, frame), title)
        )
        if result.status is Status.OK:
            found = result.prediction if result.abnormal else ()
            drawn = found[:MOST_FINDINGS_DRAWN] or [result.leading_label]
            for heat_map in explain(result, drawn):
                if heat_map.backdrop is None:
                    overlay = blend(backdrop(heat_map, PICTURE_SIDE), heat_map.heat)
                    pictures.append(_picture(overlay, caption(heat_map, result)))
    except UnreadableImage:
        remark = "An image has been moved or damaged since it was scored, so it is not shown."
    except ModelError:
        remark = "The model that scored this is not available, so there is no heat map."
    return {"pictures": pictures, "remark": remark}


def _picture(pixels: Pixels, title: str) -> Content:
    image, jpeg = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    image.save(jpeg, "JPEG", quality=88)
    return {"jpeg": list(jpeg.getvalue()), "caption": title}


def _when(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}"
