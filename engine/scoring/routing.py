"""Which model takes a case, and what to say when none does."""

from collections.abc import Mapping, Sequence

from engine.imaging.cases import Kind
from engine.models.model import Model
from engine.scoring.recognition import Look

Looks = Mapping[str, Look]  # by source: "photo", "scan", or both
AS_ALIKE = 0.02  # profiles this close to the best tie, and the library's order decides

DESCRIPTIONS = {
    Kind.FUNDUS: "a colour fundus photo",
    Kind.OCT: "an OCT scan",
    Kind.EXTERNAL_EYE: "a photo of the outside of an eye",
    Kind.OTHER: "neither a colour fundus photo nor an OCT scan",
}


def choose_model(models: Sequence[Model], looks: Looks) -> Model | None:
    """Of models in order of preference. One that learned this very kind of photo comes first."""
    able = [model for model in models if takes(model, looks)]
    photo = looks.get("photo")
    likeness = {m: m.profile.similarity(photo.appearance) for m in able if m.profile and photo}
    if likeness:
        able = [model for model in likeness if likeness[model] >= max(likeness.values()) - AS_ALIKE]
    # A pair goes to a model for pairs if there is one, and a lone photo only if there is no other.
    suited = [model for model in able if not photo or model.paired == ("scan" in looks)]
    return next(iter(suited or able), None)


def sources(model: Model) -> set[str]:
    return {branch.source for branch in model.branches}


def takes(model: Model, looks: Looks) -> bool:
    used = sources(model) & set(looks)
    if "scan" in looks and "scan" not in used:  # or a pair's answer would pass for its scan's too
        return False
    return has_enough(model, used) and all(_fits(model, each, looks[each]) for each in used)


def has_enough(model: Model, given: set[str]) -> bool:
    """A model for pairs takes one image alone only if it was trained to."""
    alone = {"scan": model.settings.drop_photo, "photo": model.settings.drop_scan}
    return sources(model) <= given or any(alone[source] for source in sources(model) & given)


def refusal(looks: Looks, chosen: Model | None) -> str:
    described = " with ".join(map(_describe, looks.values()))
    if chosen:
        return f"This looks like {described}. {chosen.name} takes {wanted(chosen)}."
    kinds = {look.kind for look in looks.values()}
    if kinds == {Kind.EXTERNAL_EYE}:
        advice = "For a dog's eye a canine model is needed: train or import one."
    elif any(look.monochrome_fundus for look in looks.values()):
        advice = "Use the colour photo of this eye."
    else:
        advice = "To score such images, dogs' eyes included, train or import a model for them."
    return f"This looks like {described}, which no installed model takes. {advice}"


def _fits(model: Model, source: str, look: Look) -> bool:
    if source == "scan":
        return look.kind is Kind.OCT
    if model.profile is None:
        return look.kind is model.kind
    rival = look.likeness if look.kind in (Kind.FUNDUS, Kind.OCT) else 0
    return bool(model.profile.similarity(look.appearance) >= max(model.profile.floor, rival))


def _describe(look: Look) -> str:
    if look.monochrome_fundus:
        return "a red-free, infrared or angiography image"
    return DESCRIPTIONS[look.kind]


def wanted(model: Model) -> str:
    one = "only images like those it was trained on" if model.profile else DESCRIPTIONS[model.kind]
    if not model.paired:
        return one
    alone = (
        (model.settings.drop_photo, ", or a scan alone"),
        (model.settings.drop_scan, ", or a photo alone"),
    )
    return f"{one} with an OCT scan of the same eye" + "".join(text for can, text in alone if can)
