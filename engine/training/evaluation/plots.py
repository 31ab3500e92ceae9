"""An evaluation's plots, as matplotlib figures that belong to no window and no thread."""

import math
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import roc_curve

from engine.models.vocabulary import plain
from engine.storage import writing
from engine.training.evaluation.metrics import calibration_curve
from engine.training.evaluation.report import Evaluation

# Okabe and Ito's colours, which colour-blind readers tell apart; then again in another style.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c8c8c")
_LINES, _MARKERS = ("-", "--", ":"), ("o", "^", "s")
_MAPPED = 1500  # cases; t-SNE takes long on more, and shows no more


@dataclass(frozen=True)
class Look:
    background: str
    text: str
    faint: str
    accent: str


LIGHT = Look("#ffffff", "#1a212b", "#d8dde5", "#1565c0")
DARK = Look("#1e2229", "#e6e9ee", "#343b46", "#6aaef7")


def confusion(evaluation: Evaluation, look: Look = LIGHT) -> Figure:
    """`figure.axes[i]` shows `evaluation.confusions[i]`; x is the call and y the truth."""
    matrices = evaluation.confusions
    columns = math.ceil(math.sqrt(len(matrices)))
    rows = math.ceil(len(matrices) / columns)
    side = max(2.6, 2.2 + 0.65 * len(matrices[0].classes)) if len(matrices) == 1 else 2.6
    figure = _figure(look, (side * columns + 0.6, side * rows))
    shades = LinearSegmentedColormap.from_list("", [look.background, look.accent])
    for place, matrix in enumerate(matrices, 1):
        axes = _dress(figure.add_subplot(rows, columns, place), look, "The model says", "Truth")
        counts = np.array(matrix.counts)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        axes.imshow(shares, cmap=shades, vmin=0, vmax=1)
        for (truth, call), count in np.ndenumerate(counts):
            colour = look.background if shares[truth, call] > 0.6 else look.text
            axes.text(call, truth, f"{count:,}", color=colour, ha="center", va="center")
        names = [_name(name, 18) for name in matrix.classes]
        axes.set_xticks(range(len(names)), names)
        if len(names) > 2:
            axes.tick_params("x", labelrotation=40, labelrotation_mode="xtick")
        axes.set_yticks(range(len(names)), names)
        axes.set_title(_name(matrix.title, 24), color=look.text, fontsize=10)
    return figure


def roc(evaluation: Evaluation, look: Look = LIGHT) -> Figure:
    figure, axes = _unit_square(look, "False alarms (1 – specificity)", "Sensitivity")
    answers = evaluation.answers
    for column, (label, metrics) in enumerate(evaluation.metrics.per_label.items()):
        if metrics.auroc:
            graded = answers.graded[:, column]
            curve = roc_curve(answers.truth[graded, column], answers.probabilities[graded, column])
            name = f"{_name(label, 40)} ({metrics.auroc.value:.3f})"
            axes.plot(*curve[:2], _style(column, _LINES), color=_colour(column), label=name)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", frameon=False, labelcolor=look.text, fontsize=9)
    return figure


def calibration(evaluation: Evaluation, look: Look = LIGHT) -> Figure:
    """Honest probabilities lie on the diagonal. Bigger points hold more cases."""
    figure, axes = _unit_square(look, "Probability stated", "Share that was true")
    stated, observed, counts = calibration_curve(evaluation.answers)
    axes.plot(stated, observed, color=look.accent, linewidth=1)
    axes.scatter(stated, observed, 15 + 200 * counts / counts.max(), look.accent, clip_on=False)
    return figure


def tsne(evaluation: Evaluation, look: Look = LIGHT) -> Figure:
    """Cases that the model sees as alike lie together. This one takes seconds."""
    figure = _figure(look, (7, 4.8))
    axes = _dress(figure.add_subplot(xticks=[], yticks=[]), look, "", "")
    shown = np.random.default_rng(0).permutation(len(evaluation.samples))[:_MAPPED]
    features, present = evaluation.features[shown], evaluation.answers.truth[shown] == 1
    if len(shown) < 4 or not np.ptp(features, axis=0).any():
        axes.set_title("Too few distinct cases to map", color=look.text)
        return figure
    points = TSNE(perplexity=min(30, (len(shown) - 1) / 3), random_state=0).fit_transform(features)
    # A case with several findings is drawn as its rarest.
    rarest = np.where(present, present.sum(axis=0), np.inf).argmin(axis=1)
    if not (drawn := present.any(axis=1)).all():
        axes.scatter(points[~drawn, 0], points[~drawn, 1], 14, look.faint, label="None of these")
    for column in np.unique(rarest[drawn]):
        name, marker = _name(evaluation.answers.labels[column], 22), _style(column, _MARKERS)
        across, up = points[drawn & (rarest == column)].T
        axes.scatter(across, up, 14, _colour(column), marker=marker, label=name)
    figure.legend(loc="outside right upper", frameon=False, labelcolor=look.text, fontsize=9)
    return figure


def save_plots(evaluation: Evaluation, folder: Path) -> None:
    for draw in (confusion, roc, calibration, tsne):
        with writing(folder / f"{draw.__name__}.png") as scratch:
            draw(evaluation).savefig(scratch, dpi=150)


def _figure(look: Look, inches: tuple[float, float]) -> Figure:
    return Figure(inches, facecolor=look.background, layout="constrained")


def _unit_square(look: Look, across: str, up: str) -> tuple[Figure, Axes]:
    figure = _figure(look, (5.2, 5))
    axes = figure.add_subplot(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect="equal")
    axes.plot([0, 1], [0, 1], color=look.faint, zorder=0)
    return figure, _dress(axes, look, across, up)


def _dress(axes: Axes, look: Look, across: str, up: str) -> Axes:
    axes.set_facecolor(look.background)
    axes.set_xlabel(across, color=look.text)
    axes.set_ylabel(up, color=look.text)
    axes.tick_params(color=look.faint, labelcolor=look.text, labelsize=9)
    axes.spines[:].set_color(look.faint)
    return axes


def _name(label: str, width: int) -> str:
    """Between dollar signs, matplotlib would read a class's name as a formula."""
    return textwrap.fill(plain(label), width).replace("$", r"\$")


def _colour(column: int) -> str:
    return _COLOURS[column % len(_COLOURS)]


def _style(column: int, styles: tuple[str, ...]) -> str:
    return styles[column // len(_COLOURS) % len(styles)]
