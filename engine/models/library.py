"""The models on this computer: the built-in ones, and those that the user installed."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.errors import ModelError
from engine.models.model import SUFFIX, Model
from engine.storage import ASSETS, home, writing


class Library:
    """It keeps nothing in memory, so the window and the command line always agree."""

    def models(self) -> list[Model]:
        """In the order that images are offered to them: defaults, built-in, then the rest."""
        preferences = self._preferences()
        found = [_adjusted(model, preferences) for model in self._load_all()[0]]
        defaults = preferences["defaults"]
        return sorted(found, key=lambda m: (m.name not in defaults, not m.builtin, m.name))

    def problems(self) -> list[str]:
        """Why each installed file that does not load fails to."""
        return self._load_all()[1]

    def get(self, name_or_path: str | Path) -> Model:
        if model := self._named(str(name_or_path)):
            return model
        path = Path(name_or_path)
        if path.is_file() or path.suffix.lower() == SUFFIX:
            return Model.load(path)
        names = ", ".join(model.name for model in self.models())
        raise ModelError(
            f"There is no model {name_or_path}. Give a model file, or one of: {names}."
        )

    def install(self, model: Model) -> Model:
        name = " ".join(model.name.split())
        if not name:
            raise ModelError("A model needs a name before it can be installed.")
        if self._named(name):
            raise ModelError(
                f"A model named {name} is already installed. Remove it, or choose another name."
            )
        # Names can hold anything, so files are named by their hash.
        stem = hashlib.sha256(name.casefold().encode()).hexdigest()[:16]
        return replace(model, name=name).save(home("models") / f"{stem}{SUFFIX}")

    def remove(self, name: str) -> None:
        model = self._installed(name)
        if model.builtin:
            raise ModelError(f"{name} is built in and cannot be removed.")
        self.set_thresholds(name, None)
        self._prefer(
            defaults=[each for each in self._preferences()["defaults"] if each != model.name]
        )
        model.file.unlink()

    def set_default(self, name: str) -> None:
        """Offer images to this model first, in place of any other default for such images."""
        chosen, defaults = self._installed(name), self._preferences()["defaults"]
        others = [
            model.name
            for model in self.models()
            if model.name in defaults and not _rivals(model, chosen)
        ]
        self._prefer(defaults=[*others, chosen.name])

    def is_default(self, name: str) -> bool:
        model = self._installed(name)
        return next(each for each in self.models() if _rivals(each, model)).name == model.name

    def set_thresholds(self, name: str, thresholds: Mapping[str, float] | None) -> None:
        """The model file keeps its own, and `None` goes back to them."""
        model = self._installed(name)
        for label, value in (thresholds or {}).items():
            if label not in model.thresholds:
                known = ", ".join(model.thresholds) or "none, as it names the likeliest class"
                raise ModelError(f"{name} has no threshold for {label}. It has: {known}.")
            if not 0 < value < 1:
                raise ModelError(f"The threshold for {label} is {value}. Give one between 0 and 1.")
        saved = self._preferences()["thresholds"]
        earlier = saved.pop(_key(model), {})
        if thresholds:
            saved[_key(model)] = earlier | dict(thresholds)
        self._prefer(thresholds=saved)

    def _named(self, name: str) -> Model | None:
        return next((m for m in self.models() if m.name.casefold() == name.casefold()), None)

    def _installed(self, name: str) -> Model:
        if model := self._named(name):
            return model
        raise ModelError(f"No model named {name} is installed. `eyedx models` lists them.")

    def _load_all(self) -> tuple[list[Model], list[str]]:
        models, problems = [], []
        for folder, builtin in (ASSETS / "models", True), (home("models"), False):
            for path in sorted(folder.glob(f"[!.]*{SUFFIX}")):
                try:
                    models.append(replace(Model.load(path), builtin=builtin))
                except ModelError as error:
                    problems.append(str(error))
        return models, problems

    def _preferences(self) -> dict[str, Any]:
        path = home("models") / "preferences.json"
        try:
            return json.loads(path.read_bytes())
        except FileNotFoundError:
            return {"defaults": [], "thresholds": {}}
        except ValueError as error:
            raise ModelError(
                f"{path} is damaged. Delete it to go back to each model's own thresholds."
            ) from error

    def _prefer(self, **changes: Any) -> None:
        text = json.dumps(self._preferences() | changes, indent=1)
        with writing(home("models") / "preferences.json") as scratch:
            scratch.write_text(text, encoding="utf-8")


def _rivals(one: Model, other: Model) -> bool:
    return (one.kind, one.paired) == (other.kind, other.paired)


def _key(model: Model) -> str:
    """Thresholds belong to one set of weights: a retrained model must not inherit them."""
    return f"{model.id} {model.name}"


def _adjusted(model: Model, preferences: dict[str, Any]) -> Model:
    chosen = preferences["thresholds"].get(_key(model), {})
    return replace(model, thresholds={**model.thresholds, **chosen})
