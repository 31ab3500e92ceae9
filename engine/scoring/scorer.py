"""Cases in, results and heat maps out. The window and the command line both come through here."""

import threading
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from numpy.typing import NDArray

from engine.errors import ModelError, UnreadableImage
from engine.imaging import quality
from engine.imaging.cases import Case, Kind
from engine.imaging.pairing import make_cases
from engine.imaging.pixels import Pixels
from engine.imaging.reading import read_frames, read_image
from engine.jobs import Job, ahead
from engine.models.library import Library
from engine.models.model import Model
from engine.networks.weights import fetch
from engine.scoring import routing
from engine.scoring.decision import decide, decide_volume
from engine.scoring.devices import NAMES
from engine.scoring.predictor import SMALLEST_DECODE, Predictor, decoding_size, fetch_backbones
from engine.scoring.recognition import GLANCE, Look, recognise
from engine.scoring.results import HeatMap, Result, Status
from engine.scoring.runtime import Runtime

NEEDS_A_LOOK = 1.2  # the urgency of a case with no answer: after findings, before healthy eyes


class Scorer:
    def __init__(
        self, model: Model | None = None, device: str = "auto", library: Library | None = None
    ) -> None:
        """Without a `model`, each case goes to the installed one that takes its kind of image."""
        self._chosen = model
        self._library = library or Library()
        self._models = [model] if model else self._library.models()
        self._runtime = Runtime(device)
        self._predictors = {each: Predictor(each, self._runtime) for each in self._models}
        self._unusable: dict[Model, str] = {}

    @property
    def device_name(self) -> str:
        return NAMES[self._runtime.device]

    @property
    def notice(self) -> str:
        return self._runtime.notice

    @property
    def labels(self) -> tuple[str, ...]:
        """Every label that a result may carry."""
        return tuple(dict.fromkeys(label for model in self._models for label in model.labels))

    def warm_up(self) -> Job[None]:
        """Fetch missing backbones. One that cannot be had holds up only its own model's cases."""
        yield from fetch(GLANCE.encoder.backbone)
        for model in self._models:
            try:
                if model not in self._unusable:
                    yield from fetch_backbones(model)
            except ModelError as error:
                if self._chosen:
                    raise
                self._unusable[model] = f"{model.name} cannot be used yet. {error}"

    def cases(self, files: Sequence[Path]) -> Job[list[Case]]:
        def kind_of(path: Path) -> Kind:
            return self._look(read_frames(path, SMALLEST_DECODE))[0].kind

        pairing = any(model.paired for model in self._models)
        cases = yield from make_cases(files, kind_of if pairing else lambda path: Kind.OTHER)
        # A pair's photo is also scored by itself, unless the one chosen model is for pairs.
        paired = {case.path for case in cases if case.paired_path and self._chosen}
        return [case for case in cases if case.paired_path or case.path not in paired]

    def score(self, cases: Iterable[Case]) -> Generator[Result, None, None]:
        """In order. Cases are taken up only a few ahead. A bad file gives a result too."""
        cancelled = threading.Event()
        with closing(ahead(lambda case: self._score(case, cancelled), cases)) as results:
            try:
                for result in results:  # noqa: UP028 (`yield from` would wait before cancelling)
                    yield result
            finally:
                cancelled.set()

    def explain(
        self, result: Result, labels: Sequence[str] | None = None, frame: int | None = None
    ) -> list[HeatMap]:
        """A map per label and stream. A volume is explained on `frame`, or its deciding slice."""
        from engine.scoring.explaining import explain

        if not (result.probabilities or result.withheld):
            return []
        return explain(self._predictor_of(result), result, labels, frame)

    def _predictor_of(self, result: Result) -> Predictor:
        for model in (*self._predictors, *self._library.models()):
            if (model.id, model.name) == (result.model_id, result.model):
                return self._predictors.setdefault(model, Predictor(model, self._runtime))
        raise ModelError(
            f"The {result.model} model that scored {result.case.path.name} is no longer "
            "installed. Score the case again to see its overlay."
        )

    def _score(self, case: Case, cancelled: threading.Event) -> Result:
        try:
            return self._read_and_score(case, cancelled)
        except UnreadableImage as error:
            name = self._chosen.name if self._chosen else ""
            return Result(case, Status.UNREADABLE, str(error), model=name, urgency=1.0)

    def _read_and_score(self, case: Case, cancelled: threading.Event) -> Result:
        first = read_frames(case.path, SMALLEST_DECODE)
        look, pixels = self._look(first)
        source = "scan" if look.kind is Kind.OCT and not case.paired_path else "photo"
        paths, frames, looks = {source: case.path}, {source: first}, {source: look}
        images = {source: pixels}
        if case.paired_path:
            paths["scan"] = case.paired_path
            frames["scan"] = read_frames(case.paired_path, SMALLEST_DECODE)
            looks["scan"], images["scan"] = self._look(frames["scan"])

        model = routing.choose_model(self._models, looks)
        named = model or self._chosen
        result = Result(case, Status.OK, kind=look.kind, model=named.name if named else "")
        if model is None:
            return _refused(result, Status.WRONG_TYPE, routing.refusal(looks, self._chosen))
        if model in self._unusable:
            return _refused(result, Status.WRONG_TYPE, self._unusable[model])
        if len(frames.get("photo", ())) > 1:
            reason = f"This file holds {len(first)} photos. Export each one as a file of its own."
            return _refused(result, Status.WRONG_TYPE, reason)

        used = [source for source in paths if source in routing.sources(model)]
        defect = quality.assess(pixels) if "photo" in used and look.kind is Kind.FUNDUS else None
        if defect and "scan" in used and model.settings.drop_photo:
            result = replace(result, reason=f"Scored on the scan alone. {defect}")
            used, defect = ["scan"], None
        if (size := decoding_size(model.branches)) != SMALLEST_DECODE:
            frames = {source: read_frames(paths[source], size) for source in used}
            images = {source: read_image(paths[source], size) for source in used}

        result = replace(result, model_id=model.id, sources=tuple(used))
        predictor, images = self._predictors[model], {source: images[source] for source in used}
        if "scan" in used and len(frames["scan"]) > 1:
            slices = self._slices(predictor, images, frames["scan"], cancelled)
            result = result if cancelled.is_set() else decide_volume(result, model, slices)
        else:
            result = decide(result, model, predictor(images))
        return _refused(result, Status.UNGRADABLE, defect.value) if defect else result

    def _slices(
        self,
        predictor: Predictor,
        images: Mapping[str, Pixels],
        scans: Sequence[Pixels],
        cancelled: threading.Event,
    ) -> list[NDArray | None]:
        def score(index: int) -> NDArray | None:
            scan = scans[index]
            is_scan = recognise(scan, self._runtime).kind is Kind.OCT
            return predictor({**images, "scan": scan}) if is_scan else None

        return list(ahead(score, takewhile(lambda _: not cancelled.is_set(), range(len(scans)))))

    def _look(self, frames: Sequence[Pixels]) -> tuple[Look, Pixels]:
        """A volume's first frame is often blank or a locator image, so look at its middle."""
        pixels = frames[len(frames) // 2]
        return recognise(pixels, self._runtime), pixels


def _refused(result: Result, status: Status, reason: str) -> Result:
    return Result(
        result.case,
        status,
        reason,
        result.kind,
        result.model,
        result.model_id,
        thresholds=result.thresholds,
        urgency=NEEDS_A_LOOK if status is Status.UNGRADABLE else 1.0,
        withheld=result.probabilities,
        sources=result.sources,
    )
