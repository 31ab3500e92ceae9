"""The `.eyedx` file: a zip of one JSON description and the weights. It holds no pickle."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from engine.errors import ModelError, TrainingError
from engine.imaging.cases import Kind
from engine.models.branches import Branch, branches
from engine.models.calibration import Calibration
from engine.models.card import Card, Figure
from engine.models.profile import Profile
from engine.models.settings import Settings
from engine.storage import writing

FORMAT = 1
SUFFIX = ".eyedx"
DESCRIPTION, WEIGHTS, STACK = "model.json", "weights.safetensors", "stack.skops"
LIMITS = {DESCRIPTION: 64 << 20, WEIGHTS: 8 << 30, STACK: 1 << 30}  # bytes, unpacked


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    labels: tuple[str, ...]
    multi_label: bool
    settings: Settings
    calibration: Calibration
    thresholds: Mapping[str, float] = field(default_factory=dict)  # only with several findings
    card: Card = field(default_factory=Card)
    profile: Profile | None = None  # for images that are neither fundus photos nor OCT scans
    trained_on: frozenset[str] = frozenset()  # the start of each training file's SHA-256
    half_precision: bool = False  # its answers have been checked to stay the same in 16 bits
    id: str = ""  # of the weights, which stay in the file until they are needed
    file: Path = Path()
    builtin: bool = False

    @property
    def kind(self) -> Kind:
        """Of the image that it takes; for a pair, of the photo."""
        return Kind(self.settings.kind)

    @property
    def paired(self) -> bool:
        return self.settings.paired

    @property
    def branches(self) -> tuple[Branch, ...]:
        return branches(self.settings)

    @classmethod
    def load(cls, path: Path) -> Self:
        with _reading(path) as archive:
            return cls._described(json.loads(archive.read(DESCRIPTION)), path)

    def weights(self) -> dict[str, NDArray]:
        return safetensors.numpy.load(self.contents()[WEIGHTS])

    def contents(self) -> dict[str, bytes]:
        """The weights, and the stack if there is one, checked against the model's identity."""
        with _reading(self.file) as archive:
            names = [name for name in (WEIGHTS, STACK) if name in archive.namelist()]
            contents = {name: archive.read(name) for name in names}
        if _identity(contents) != self.id:
            raise ModelError(f"{self.file} is damaged or has been replaced. Import it again.")
        return contents

    def save(self, path: Path) -> Self:
        return self._write(path, self.contents())

    def save_new(self, path: Path, weights: Mapping[str, NDArray], stack: bytes = b"") -> Self:
        arrays = {name: np.array(value, order="C") for name, value in weights.items()}
        contents = {WEIGHTS: safetensors.numpy.save(arrays)} | ({STACK: stack} if stack else {})
        return replace(self, id=_identity(contents))._write(path, contents)

    def _write(self, path: Path, contents: Mapping[str, bytes]) -> Self:
        description = {
            "format": FORMAT,
            "id": self.id,
            "name": self.name,
            "labels": self.labels,
            "multi_label": self.multi_label,
            "backbones": self._backbones(),
            "settings": self.settings.stored(),
            "calibration": asdict(self.calibration),
            "thresholds": dict(self.thresholds),
            "card": asdict(self.card),
            "profile": self.profile and self.profile.to_json(),
            "trained_on": sorted(self.trained_on),
            "half_precision": self.half_precision,
        }
        with writing(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            archive.writestr(DESCRIPTION, json.dumps(description, indent=1), zipfile.ZIP_DEFLATED)
            for name, content in contents.items():
                archive.writestr(name, content)
        return replace(self, file=path, builtin=False)

    def _backbones(self) -> list[str]:
        borrowed = (each.encoder.backbone for each in self.branches if each.borrows_weights)
        return [f"{backbone.repository}@{backbone.revision}" for backbone in borrowed]

    @classmethod
    def _described(cls, saved: dict[str, Any], path: Path) -> Self:
        if saved["format"] > FORMAT or saved["settings"].keys() - vars(Settings()):
            raise ModelError(f"{path} was made by a newer EyeDx. Update EyeDx to use it.")
        figures = tuple(Figure(**figure) for figure in saved["card"]["figures"])
        model = cls(
            name=str(saved["name"]),
            labels=tuple(map(str, saved["labels"])),
            multi_label=bool(saved["multi_label"]),
            settings=Settings(**saved["settings"]),
            calibration=Calibration(
                **{name: tuple(map(float, line)) for name, line in saved["calibration"].items()}
            ),
            thresholds={label: float(value) for label, value in saved["thresholds"].items()},
            card=Card(**saved["card"] | {"figures": figures}),
            profile=saved["profile"] and Profile.from_json(saved["profile"]),
            trained_on=frozenset(saved["trained_on"]),
            half_precision=bool(saved.get("half_precision")),
            id=bytes.fromhex(saved["id"]).hex(),
            file=path,
        )
        count = len(model.labels)
        if not (
            0 < count == len(model.calibration.scale) == len(model.calibration.offset)
            and set(model.thresholds) == set(model.labels if model.multi_label else ())
            and all(0 < threshold < 1 for threshold in model.thresholds.values())
            and (model.profile or model.kind in (Kind.FUNDUS, Kind.OCT))
        ):
            raise ValueError("the description contradicts itself")
        if saved["backbones"] != model._backbones():
            raise ModelError(
                f"{path} needs {', '.join(saved['backbones'])}, which this EyeDx does not know. "
                "Update EyeDx to use it."
            )
        return model


@contextmanager
def _reading(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            if any(each.file_size > LIMITS.get(each.filename, 0) for each in archive.infolist()):
                raise ValueError("a part is unknown or too large")
            yield archive
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise ModelError(f"{path} cannot be opened ({error.strerror}). Check the path.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        AttributeError,
        KeyError,
        RuntimeError,
        TypeError,
        ValueError,
        TrainingError,
    ) as error:
        raise ModelError(
            f"{path} is damaged or is not an EyeDx model. Copy or export it again."
        ) from error


def _identity(contents: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name in sorted(contents):
        digest.update(contents[name])
    return digest.hexdigest()[:16]
