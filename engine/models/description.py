"""A model in words, as the Models tab and `eyedx models show` both give it."""

from engine.imaging.cases import Kind
from engine.models.card import Figure
from engine.models.model import Model
from engine.models.recipes import RECIPES

IMAGES = {
    Kind.FUNDUS: "fundus photos",
    Kind.OCT: "OCT scans",
    Kind.EXTERNAL_EYE: "photos of the outer eye",
    Kind.OTHER: "images like its training images",
}


def takes(model: Model) -> str:
    return "photo and OCT pairs" if model.paired else IMAGES[model.kind]


def input_size(model: Model) -> int:
    return model.branches[0].preparation.size


def facts(model: Model) -> dict[str, str]:
    recipe = RECIPES.get(model.settings.recipe)
    backbones = (f"{each.architecture} ({each.licence})" for each in model.settings.backbones)
    stated = {
        "Takes": f"{takes(model)}, at {input_size(model)} px",
        "Gives": "any number of findings" if model.multi_label else "one class",
        "Recipe": recipe.title if recipe else model.settings.recipe,
        "Backbone": ", ".join(backbones),
        "Author": model.card.author,
        "Identity": model.id,
    }
    return {name: text for name, text in stated.items() if text}


def passages(model: Model) -> dict[str, str]:
    """What a card leaves out matters too, so nothing is passed over in silence."""
    card = model.card
    stated = {
        "Intended use": card.intended_use,
        "Limits": card.limits,
        "Training data": card.training_data,
    }
    return {title: text or "Not stated." for title, text in stated.items()}


def figure_rows(model: Model) -> list[list[str]]:
    """A table of what was measured, headings first. Empty if nothing was."""
    rows = [[each.measure, each.data, _with_interval(each)] for each in model.card.figures]
    return rows and [["Measure", "Measured on", "Value (95% interval)"], *rows]


def _with_interval(figure: Figure) -> str:
    return f"{figure.value:.3f} ({figure.low:.3f} to {figure.high:.3f})"
