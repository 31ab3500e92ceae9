"""Step 2: what the audit found, with the images that it is about."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLayout, QWidget

from engine.text import counted
from engine.training.audit import Audit, Finding, Severity, audit
from eyedx_gui.jobs import JobRunner, shut_down_runners
from eyedx_gui.training.draft import Draft
from eyedx_gui.training.parts import Page, Slot
from eyedx_gui.training.pictures import Thumbnail, ThumbnailLoader
from eyedx_gui.widgets import (
    STRETCH,
    Banner,
    Button,
    Card,
    ElidedLabel,
    Label,
    ProgressStrip,
    column,
    holder,
    plain_caption,
    plain_tip,
    row,
    set_tone,
)

STANDINGS = {
    Severity.STOP: ("Must be put right", "alert"),
    Severity.WARNING: ("Worth knowing", "caution"),
    Severity.FIXED: ("Dealt with", "accent"),
}
SIDE = 104
ACROSS = 8  # images in view for each finding


class FindingCard(Card):
    """Findings of one kind. Their images are shown a row at a time."""

    leave_out = Signal(str)

    def __init__(self, findings: Sequence[Finding], report: Audit) -> None:
        standing, tone = STANDINGS[findings[0].severity]
        heading = Label(standing, "section")
        set_tone(heading, tone)
        self.more_button, self._pictures = Button("", self._show_next, "quiet"), Slot()
        self.leave_buttons: dict[str, Button] = {}
        top = row(heading, STRETCH, self.more_button)
        super().__init__(top, *map(self._wording, findings), self._pictures)
        self._report, self._loader = report, ThumbnailLoader(self)
        self._rows, self._place = _rows(findings[0].groups), -1
        self.more_button.setVisible(len(self._rows) > 1)
        if self._rows:
            self._show_next()

    def _wording(self, finding: Finding) -> QLayout:
        texts = Label(finding.problem, "strong", wrap=True), Label(finding.fix, "muted", wrap=True)
        line = row(column(*texts, spacing=2), spacing=16)
        line.setStretch(0, 1)
        if finding.label and finding.kind != "too_few_to_test":
            caption = plain_caption(f"Leave out {finding.label[:30]}")
            button = Button(caption, lambda: self.leave_out.emit(finding.label))
            self.leave_buttons[finding.label] = button
            line.addWidget(button)
        return line

    def _show_next(self) -> None:
        self._place = (self._place + 1) % len(self._rows)
        groups = [[Thumbnail(path, SIDE) for path in group] for group in self._rows[self._place]]
        self._loader.load([each for group in groups for each in group])
        self.more_button.setText(f"More images ({self._place + 1} of {len(self._rows)})")
        shown = (row(*map(self._captioned, group), spacing=4) for group in groups)
        self._pictures.put(row(*shown, STRETCH, spacing=24))

    def _captioned(self, thumbnail: Thumbnail) -> QWidget:
        path = thumbnail.path
        if reason := self._report.unreadable.get(path):
            thumbnail.setToolTip(plain_tip(reason))
        names = ElidedLabel(path.parent.name, "caption"), ElidedLabel(path.name, "caption")
        return holder(column(thumbnail, *names, spacing=1))


class CheckPage(Page):
    leave_out = Signal(str)

    step = "Check"

    def __init__(self, draft: Draft) -> None:
        super().__init__(
            draft,
            "Check the data",
            "EyeDx looks for whatever would spoil the model, or make it seem better than it is.",
        )
        self._runner = JobRunner(self)
        self.verdict, self._findings = Banner(), Slot()
        self.cards: list[FindingCard] = []
        self.fill(ProgressStrip(self._runner, cancellable=False), self.verdict, self._findings)
        self._runner.finished.connect(self._show)
        self._runner.failed.connect(self.verdict.alert)

    @property
    def reachable(self) -> bool:
        return self.draft.dataset is not None

    @property
    def ready(self) -> bool:
        return bool(self.draft.audit and self.draft.audit.can_train)

    def enter(self) -> None:
        if self.draft.dataset and not self.draft.audit:
            self.verdict.say("")
            self._replace_cards([])
            self._runner.start(partial(audit, self.draft.dataset))

    def leave(self) -> None:
        self._runner.cancel()

    def _replace_cards(self, cards: list[FindingCard]) -> None:
        for card in self.cards:
            shut_down_runners(card)
        self.cards = cards
        self._findings.put(*cards)

    def _show(self, report: Audit) -> None:
        self.draft.audit = report
        kinds: dict[object, list[Finding]] = {}
        for finding in report.findings:
            kinds.setdefault((finding.kind, finding.groups), []).append(finding)
        self._replace_cards([FindingCard(findings, report) for findings in kinds.values()])
        for card in self.cards:
            card.leave_out.connect(self.leave_out)
        self.verdict.say(*_verdict(report))
        self.changed.emit()


def _verdict(report: Audit) -> tuple[str, str]:
    checked = f"Checked {counted(len(report.digests) + len(report.unreadable), 'file')}."
    if not report.can_train:
        advice = "Add images and press Read again on the Data page, or leave classes out."
        return f"{checked} No trustworthy model can be made of them yet. {advice}", "alert"
    if any(finding.severity is Severity.WARNING for finding in report.findings):
        return f"{checked} You can go on, but read the warnings first.", "caution"
    fixed = "What was wrong has been dealt with." if report.findings else "Nothing is wrong."
    return f"{checked} {fixed}", ""


def _rows(groups: Sequence[Sequence[Path]]) -> list[list[Sequence[Path]]]:
    """Whole groups side by side, as far as they fit."""
    rows: list[list[Sequence[Path]]] = []
    for group in groups:
        for start in range(0, len(group), ACROSS):
            part = group[start : start + ACROSS]
            if not rows or sum(map(len, rows[-1])) + len(part) > ACROSS:
                rows.append([])
            rows[-1].append(part)
    return rows
