"""Whose eye this is, and what the model says of it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QWidget

from engine.imaging.cases import Kind
from engine.records.items import Item, files_of
from engine.scoring.results import Result, Status
from engine.text import counted
from eyedx_gui.commands import Commands
from eyedx_gui.review import wording
from eyedx_gui.review.findings import Findings
from eyedx_gui.review.session import Session
from eyedx_gui.widgets import (
    STRETCH,
    Banner,
    Button,
    Card,
    ElidedLabel,
    Label,
    column,
    plain_tip,
    row,
    scrolling,
    set_tone,
)

CANINE_NEEDED = "A dog’s eye? EyeDx comes with no canine model. The frequency views need none."


class ResultPanel(QWidget):
    train_canine = Signal()
    import_model = Signal()

    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session = session
        self._shown: object = None
        self.who, self.files = ElidedLabel(role="heading"), ElidedLabel(role="caption")
        self.pair_button = commands.button("pair", "Pair", "quiet")
        names = row(
            self.who, commands.button("identify", "Edit", "quiet"), self.pair_button, spacing=0
        )
        names.setStretch(0, 1)
        head = column(names, self.files, spacing=0)
        head.setContentsMargins(16, 12, 8, 6)

        self.source = Label(role="section")
        self.headline = Label(role="heading", wrap=True)
        self.detail = Label(role="muted", wrap=True)
        self.warning = Banner()
        self.again = Button("Score again", self._score_again, "quiet")
        self.outdated = Banner(self.again)
        self.anyway = QCheckBox("Show the scores anyway")
        self.unreliable = Banner()
        self.train_button = Button("Train a canine model…", self.train_canine.emit, "primary")
        self.import_button = Button("Import a model…", self.import_model.emit)
        self.canine = Card(
            Label(CANINE_NEEDED, wrap=True), self.train_button, self.import_button, margin=12
        )
        self.findings, self.key = Findings(), Label(role="caption", wrap=True)
        for label in (self.source, self.headline, self.detail):
            label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        words = column(
            column(self.source, self.headline, self.detail, spacing=2),
            *(self.warning, self.outdated, self.canine, self.anyway, self.unreliable),
            margin=8,
        )
        body = column(words, self.findings, column(self.key, margin=8), STRETCH, spacing=0)
        body.setContentsMargins(8, 0, 8, 0)
        self.setLayout(column(head, scrolling(body), spacing=0))

        self.anyway.toggled.connect(self._show_scores)
        session.selected.connect(lambda: self.anyway.setChecked(False))
        session.changed.connect(self._follow)
        session.models_loaded.connect(self._follow)

    def _follow(self) -> None:
        item, review = self._session.item, self._session.review
        if not (item and review):
            return
        waiting = item.id in review.worklist.queue
        if (shown := (item, waiting, id(self._session.models))) == self._shown:
            return
        self._shown, result = shown, item.result
        self.who.setText(wording.who(item.case))
        self.files.setText(wording.where(item.case))
        self.files.setToolTip(plain_tip("\n".join(map(str, files_of(item.case)))))
        self.pair_button.setText("Unpair" if item.case.paired_path else "Pair")

        headline, tone = wording.headline(item, waiting)
        model = f"{result.model} model" if result and result.model else ""
        self.source.say(wording.joined(wording.kind(result), model) if result else "")
        self.headline.setText(headline)
        set_tone(self.headline, tone)
        self.detail.say(_detail(result) if result else "")
        self.warning.say(_warning(item, waiting), "caution")
        stale = result and not waiting and self._is_outdated(result)
        self.outdated.say("The model or its thresholds have changed." if stale else "")
        self._show_canine(result)
        self.anyway.setVisible(bool(result and result.withheld))
        self._show_scores()

    def _is_outdated(self, result: Result) -> bool:
        model = self._session.models.get(result.model)
        if not model or result.status is not Status.OK:
            return False
        moved = result.thresholds and result.thresholds != model.thresholds
        return bool(model.id != result.model_id or moved)

    def _score_again(self) -> None:
        item = self._session.item
        assert item and item.result
        self._session.rescore([item.id], item.result.model)

    def _show_canine(self, result: Result | None) -> None:
        kind = result.kind if result and result.status is Status.WRONG_TYPE else None
        installed = any(model.kind is Kind.EXTERNAL_EYE for model in self._session.models.values())
        self.canine.setVisible(kind in (Kind.EXTERNAL_EYE, Kind.OTHER) and not installed)

    def _show_scores(self) -> None:
        item = self._session.item
        result = item.result if item else None
        withheld = result.withheld if result and self.anyway.isChecked() else {}
        warning = "Scores of an ungradable photo. They may be wrong, and are not exported."
        self.unreliable.say(warning if withheld else "", "caution")
        if result and result.probabilities:
            tone = "alert" if result.abnormal else "accent"
            self.findings.show_scores(
                result.probabilities, result.thresholds, result.prediction, tone
            )
            marks = (
                "A finding is flagged once its bar reaches the mark. " if result.thresholds else ""
            )
            self.key.say(f"{marks}Click one to see its overlay.")
        else:
            self.findings.show_scores(withheld, {}, (), "")
            self.key.say("")


def _detail(result: Result) -> str:
    if result.status is Status.OK:
        others = len(result.prediction) - 1
        more = counted(others, "more finding") if others else ""
        summary = wording.joined(f"Confidence {wording.percent(result.confidence)}", more)
        return f"{summary}\n{result.reason}".strip()
    return result.reason


def _warning(item: Item, waiting: bool) -> str:
    if item.missing and item.image_hash:
        return "The file has been moved or deleted. Its result and any decision are kept."
    if item.result and waiting:
        return "This case is waiting to be scored again."
    if item.result and item.result.uncertain:
        return "Uncertain: the model cannot tell, so look with extra care."
    return ""
