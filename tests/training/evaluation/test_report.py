import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine.training.dataset import Sample
from engine.training.evaluation import Comparison, Evaluation, plots
from engine.training.evaluation.metrics import confusions, measure


def evaluated(answers, name="model"):
    samples = tuple(Sample(Path("x.jpg"), tuple(row)) for row in answers.truth)
    features = answers.probabilities
    return Evaluation(name, samples, answers, features, measure(answers), confusions(answers), ())


def test_a_small_test_set_is_called_small(classified):
    assert len(evaluated(classified).warnings) == 1
    few = evaluated(replace(classified, groups=np.arange(90) % 6))
    assert "it has 6 patients" in few.warnings[0] and "Normal" in few.warnings[1]


def test_figures_reach_the_card_and_json(classified):
    evaluation = evaluated(classified)
    figures = {figure.measure: figure for figure in evaluation.card_figures("our clinic")}
    saved = json.loads(json.dumps(evaluation.to_json(), allow_nan=False))
    assert figures["Accuracy"].value == saved["accuracy"]["value"] == classified.correct.mean()
    assert figures["Normal: AUROC"].low == saved["per_label"]["normal"]["auroc"]["low"]


def test_a_comparison_says_whether_the_difference_is_chance(classified):
    fair = evaluated(classified, "fair")
    perfect = replace(classified, calls=classified.truth == 1, probabilities=classified.truth)
    comparison = Comparison(fair, evaluated(perfect, "perfect"))
    assert comparison.only_right == (0, (~classified.correct).sum())
    assert "more than chance" in comparison.verdict and comparison.t_test_p < 0.001
    assert "within chance" in Comparison(fair, fair).verdict


@pytest.mark.parametrize("draw", [plots.confusion, plots.roc, plots.calibration, plots.tsne])
@pytest.mark.parametrize(("multi_label", "look"), [(False, plots.LIGHT), (True, plots.DARK)])
def test_plots_draw_in_either_look(classified, draw, multi_label, look):
    figure = draw(evaluated(replace(classified, multi_label=multi_label)), look)
    figure.savefig(file := io.BytesIO(), dpi=40)
    grey = np.array(Image.open(file).convert("L"))
    assert (np.median(grey) < 128) == (look is plots.DARK) and grey.std() > 5
