"""From probabilities to a call: what is found, how sure that is, and how soon to look."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.models.model import Model
from engine.models.vocabulary import SIGHT_THREATENING, is_healthy
from engine.scoring.results import NO_FINDING, Result

SURE_CLASS = 0.7  # a likeliest class below this is a close call
SURE_FINDING = 0.5  # screening thresholds lie far below this, where most alarms are false
CLOSE = 0.5  # log-odds from the threshold that decides whether anything is found at all
DECIDING_SHARE = 0.9  # of a volume's evidence, held by the slices that are shown as deciding


def decide(result: Result, model: Model, probabilities: NDArray) -> Result:
    """Fill in the call for (labels,) probabilities."""
    chances = dict(zip(model.labels, probabilities.tolist(), strict=True))
    diseases = {label: chance for label, chance in chances.items() if not is_healthy(label)}
    if model.multi_label:
        found = [label for label, chance in chances.items() if chance >= model.thresholds[label]]
        # A column such as "normal" is no finding, and must not be named beside a disease.
        found = [label for label in found if label in diseases]
        # What threatens sight leads, unless something else is twice as likely.
        found.sort(key=lambda label: -chances[label] * (1 + (label in SIGHT_THREATENING)))
    else:
        found = [max(chances, key=lambda label: chances[label])]
    abnormal = bool(set(found) & set(diseases))
    worst = max(diseases.values(), default=0.0)
    uncertain = is_uncertain(model, probabilities)
    if abnormal:
        threat = max((chances[label] for label in SIGHT_THREATENING & set(found)), default=0.0)
        urgency = 2 + chances[found[0]] + threat
    else:
        urgency = 1.5 * uncertain + worst / 2
    return replace(
        result,
        probabilities=chances,
        thresholds=dict(model.thresholds),
        prediction=tuple(found) or (NO_FINDING,),
        uncertain=uncertain,
        abnormal=abnormal,
        confidence=chances[found[0]]
        if found
        else float(np.prod([1 - p for p in diseases.values()])),
        urgency=urgency,
    )


def is_uncertain(model: Model, probabilities: NDArray) -> bool:
    if not model.multi_label:
        return bool(probabilities.max() < SURE_CLASS)
    diseases = [not is_healthy(label) for label in model.labels]
    chances = probabilities[diseases]
    thresholds = np.array([model.thresholds[label] for label in model.labels])[diseases]
    margin = np.log(_odds(chances) / _odds(thresholds)).max(initial=-np.inf)
    only_unlikely = margin >= 0 and chances[chances >= thresholds].max(initial=0) < SURE_FINDING
    return bool(abs(margin) < CLOSE or only_unlikely)


def decide_volume(result: Result, model: Model, slices: Sequence[NDArray | None]) -> Result:
    """`None` stands for a frame that is no B-scan."""
    indices = [index for index, each in enumerate(slices) if each is not None]
    scored = np.array([slices[index] for index in indices])
    whole = decide(result, model, over_volume(model, scored))
    overruled = not whole.abnormal and any(decide(result, model, each).abnormal for each in scored)
    # Frames at the ends are often blank. Among the scans, gross disease may be why one looks odd.
    unread = indices[-1] - indices[0] + 1 - len(indices)
    doubtful = overruled or (unread > 0 and not whole.abnormal)
    note = f"Frames that did not look like B-scans, and were not scored: {unread}." * (unread > 0)
    evidence = _odds(scored[:, model.labels.index(whole.leading_label)])
    strongest = np.argsort(-evidence)
    needed = np.searchsorted(np.cumsum(evidence[strongest]), DECIDING_SHARE * evidence.sum()) + 1
    return replace(
        whole,
        reason=f"{whole.reason} {note}".strip(),
        uncertain=whole.uncertain or doubtful,
        urgency=max(whole.urgency, 1.5 * doubtful),
        slices=tuple(
            {} if each is None else dict(zip(model.labels, each.tolist(), strict=True))
            for each in slices
        ),
        deciding_slices=tuple(indices[index] for index in strongest[: min(needed, 10)]),
    )


def over_volume(model: Model, slices: NDArray) -> NDArray:
    """(slices, labels) to (labels,): each disease by its worst slice.

    The worst of many healthy slices looks worse by chance alone, so its odds are divided by their
    number: beforehand, any one of them could have been the diseased one.
    """
    discount = len(slices)
    if model.multi_label:
        odds = _odds(slices).max(0) / discount
        return odds / (1 + odds)
    healthy = np.array([is_healthy(label) for label in model.labels])
    if not healthy.any():
        return slices.mean(0)
    worst = slices[slices[:, healthy].sum(1).argmin()]
    weighed = np.where(healthy, worst * discount, worst)
    return weighed / weighed.sum()


def _odds(probabilities: NDArray) -> NDArray:
    bounded = np.clip(probabilities, 1e-9, 1 - 1e-9)
    return bounded / (1 - bounded)
