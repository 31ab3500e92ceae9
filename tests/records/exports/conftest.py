from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import Image

from engine.imaging.cases import Case, Kind
from engine.records.entries import Decision, Entry, Verdict
from engine.scoring.results import HeatMap, Result, Status
from engine.storage import ASSETS


@pytest.fixture(scope="session")
def wide_photo():
    photo = Image.new("RGB", (300, 200))
    photo.paste(Image.open(ASSETS / "sample_retina.jpg").resize((200, 200)), (50, 0))
    return photo


@pytest.fixture
def scored(tmp_path, wide_photo):
    """Saves a photo under a name, and gives a result that finds glaucoma in it."""

    def make(name, patient="", eye="", scan=None, **changes):
        paths = [tmp_path / "images" / each for each in (name, scan) if each]
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
            wide_photo.save(path)
        result = Result(
            Case(paths[0], paths[1] if scan else None, patient, eye),
            Status.OK,
            kind=Kind.FUNDUS,
            model="fundus",
            model_id="0123456789abcdef",
            probabilities={"glaucoma": 0.82, "cataract": 0.004},
            thresholds={"glaucoma": 0.3, "cataract": 0.4},
            prediction=("glaucoma",),
            abnormal=True,
        )
        return replace(result, **changes)

    return make


@pytest.fixture
def reviewed():
    def make(result, *labels, note=""):
        verdict = Verdict.AGREED if labels == result.prediction else Verdict.CORRECTED
        verdict = verdict if labels else Verdict.UNGRADABLE
        time = datetime(2026, 3, 4, 12, tzinfo=UTC)
        return Entry(
            result, Decision(verdict, labels, note, "grader-1", time, result.model_id, "a")
        )

    return make


@pytest.fixture
def explain():
    """Heat in the top left quarter of each image."""

    def maps(result, labels):
        heat = np.zeros((20, 30), np.float32)
        heat[:10, :15] = 1
        sources = {"photo": result.case.path, "scan": result.case.paired_path}
        return [
            HeatMap(label, stream, source, 0, heat)
            for label in labels
            for stream, source in sources.items()
            if source
        ]

    return maps
