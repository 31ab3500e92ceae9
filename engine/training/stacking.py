"""MST-EDS: a classifier on each backbone's features, and a meta-learner on their opinions."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from engine.errors import DataError
from engine.jobs import Job, Progress
from engine.models.calibration import Calibration
from engine.models.card import Figure
from engine.models.model import Model
from engine.models.settings import Settings
from engine.models.stack import Stack
from engine.training.dataset import SPLITS, Dataset
from engine.training.evaluation.intervals import proportion
from engine.training.features import FeatureCache
from engine.training.fitting import Fit, Run, fit_network
from engine.training.logistic import fit_logistic, logistic_head
from engine.training.predictions import predict

CLASSIFIERS = ("forest", "logistic", "svm")
FOLDS = 5

Folds = list[tuple[NDArray, NDArray]]


def fit_stack(dataset: Dataset, settings: Settings, run: Run) -> Job[Fit]:
    """Test images take part only in the figures: the paper's ladder from one backbone upwards."""
    samples = tuple(sample for side in SPLITS for sample in dataset.part(side).samples)
    dataset = replace(dataset, samples=samples, lone_photos=(), lone_scans=())
    training, validation, test = (np.array([s.split == side for s in samples]) for side in SPLITS)
    shown = test if test.any() else validation
    classes = dataset.targets().argmax(1)
    groups = np.unique([sample.group for sample in samples], return_inverse=True)[1]
    folds = _folds(dataset, classes[training], groups[training], settings.seed)
    figures: list[Figure] = []

    def report(rung: str, calls: NDArray) -> None:
        right = proportion(calls == classes[shown], groups[shown])
        assert right is not None
        side = "Test images" if test.any() else "Validation images"
        figures.append(Figure(f"Accuracy, {rung}", side, right.value, right.low, right.high))

    weights: dict[str, NDArray] = {}
    parts, members, opinions = [], [], []
    for index, backbone in enumerate(settings.backbones):
        alone = replace(settings, backbone=backbone.name, head="linear")
        own, features, calls = yield from _standalone(dataset, alone, run, index)
        weights |= own
        parts.append(features)
        report(f"{backbone.name} alone", calls[shown])
        candidates: list[tuple[Any, NDArray]] = []
        for name in CLASSIFIERS:
            yield Progress(f"Fitting classifiers on {backbone.name}", len(candidates), 3)
            for pca in sorted({1, settings.pca}, reverse=True):
                member = _member(name, pca, settings.seed).fit(
                    features[training], classes[training]
                )
                rung = f"{backbone.name} with {'PCA and ' * (pca < 1)}{name}"
                report(rung, member.predict(features[shown]))
            candidates.append(
                (member, out_of_fold(member, features[training], classes[training], folds))
            )
        member, opinion = max(
            candidates, key=lambda each: (each[1].argmax(1) == classes[training]).mean()
        )
        members.append(member)
        opinions.append(opinion)

    yield Progress("Fitting the meta-learner")
    joined, stacks = np.hstack(parts), {}
    for name in CLASSIFIERS:
        meta_learner = _classifier(name, settings.seed).fit(np.hstack(opinions), classes[training])
        stacks[name] = Stack(members, meta_learner)
        report(f"stacked by {name}", stacks[name].predict_proba(joined[shown]).argmax(1))
    # A forest has no gradient, so Grad-CAM goes through a linear head on the same features.
    head, _ = logistic_head(joined[~test], dataset.targets()[~test], training.sum(), False)
    stack = stacks[settings.meta_learner]
    return Fit(weights | head, stack.logits(joined[validation]), stack.to_bytes(), tuple(figures))


def out_of_fold(member: Any, features: NDArray, classes: NDArray, folds: Folds) -> NDArray:
    """Each row's probabilities from a copy that never saw it. In-sample ones would look perfect."""
    return cross_val_predict(member, features, classes, cv=folds, method="predict_proba")


def _standalone(
    dataset: Dataset, settings: Settings, run: Run, index: int
) -> Job[tuple[dict[str, NDArray], NDArray, NDArray]]:
    """One backbone under a linear head: its own weights, and every sample's features and call."""
    count = len(dataset.labels)
    fitted = yield from (
        fit_logistic(dataset, settings, run)
        if settings.tuning == "frozen"
        else fit_network(dataset, settings, run, f"backbone-{index}")
    )
    plain = Calibration((1.0,) * count, (0.0,) * count)
    model = Model(settings.backbone, dataset.labels, False, settings, plain)
    with TemporaryDirectory() as scratch:
        model = model.save_new(Path(scratch, "backbone.eyedx"), fitted.weights)
        cache = FeatureCache(model.id, run.folder)  # or a resumed run would read every image again
        predictions = yield from predict(model, dataset, run.runtime.device, cache)
    own = {
        name.replace("encoders.0.", f"encoders.{index}.", 1): value
        for name, value in fitted.weights.items()
        if name.startswith("encoders.")
    }
    return own, predictions.features, predictions.probabilities.argmax(1)


def _folds(dataset: Dataset, classes: NDArray, groups: NDArray, seed: int) -> Folds:
    if dataset.multi_label or dataset.paired:
        raise DataError(
            f"A stack takes single images with one class each, which {dataset.source} does not "
            "hold. Choose the quick or lora recipe."
        )
    fewest = min(len(set(groups[classes == each])) for each in range(len(dataset.labels)))
    if fewest < FOLDS:
        raise DataError(
            f"A stack needs {FOLDS} training patients in every class, and {dataset.source} has a "
            f"class with {fewest}. Add more, or choose the quick recipe."
        )
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    return list(splitter.split(classes, classes, groups))


def _member(classifier: str, pca: float, seed: int) -> Any:
    reducing = [PCA(pca)] if pca < 1 else []
    return make_pipeline(StandardScaler(), *reducing, _classifier(classifier, seed))


def _classifier(name: str, seed: int) -> Any:
    if name == "forest":
        return RandomForestClassifier(100, criterion="gini", max_depth=10, random_state=seed)
    if name == "logistic":
        return LogisticRegression(C=1, max_iter=1000)
    return CalibratedClassifierCV(SVC(C=1, kernel="rbf"), cv=3, ensemble=False)
