import numpy as np
import pytest

from engine.imaging.cases import Kind
from engine.models.calibration import Calibration
from engine.models.model import Model
from engine.models.profile import Profile
from engine.models.settings import Settings
from engine.scoring.recognition import Look
from engine.scoring.routing import choose_model

AXES = np.eye(4, dtype=np.float32)
FUNDUS, SCAN = Look(Kind.FUNDUS, AXES[0], 1), Look(Kind.OCT, AXES[1], 1)
DOG, PET = Look(Kind.EXTERNAL_EYE, AXES[2], 1), Look(Kind.OTHER, AXES[3])


def model(name, kind, streams, like=None, **settings):
    profile = like and Profile(like.appearance[None], 0.6)
    chosen = Settings(kind=kind, streams=streams, **settings)
    return Model(name, ("a", "b"), False, chosen, Calibration((1, 1), (0, 0)), profile=profile)


LIBRARY = [
    model("odd pairs", "other", "photo+scan", Look(Kind.OTHER, -AXES[0]), drop_photo=0.2),
    model("pairs", "fundus", "photo+scan", drop_photo=0.2, drop_scan=0.2),
    model("fundus", "fundus", "photo"),
    model("canine", "external_eye", "photo+fourier", DOG),
]


@pytest.mark.parametrize(
    ("looks", "expected"),
    [
        ({"photo": FUNDUS}, "fundus"),
        ({"photo": FUNDUS, "scan": SCAN}, "pairs"),
        ({"scan": SCAN}, "odd pairs"),
        ({"photo": DOG}, "canine"),
        ({"photo": PET}, None),
        ({"photo": FUNDUS, "scan": PET}, None),
    ],
)
def test_each_case_goes_to_the_model_made_for_it(looks, expected):
    chosen = choose_model(LIBRARY, looks)
    assert (chosen and chosen.name) == expected
