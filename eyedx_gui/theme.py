"""Light and dark looks. Accents are blue and orange, which colour-blind readers tell apart."""

from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

SMALLEST_TEXT = 9.75  # points
STYLE = Path(__file__).with_name("style")


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str  # cards, lists and fields
    hover: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    accent_soft: str  # behind a selection or a notice
    alert: str  # a finding, or an error
    alert_soft: str
    caution: str  # a close call, or a warning
    caution_soft: str
    canvas: str = "#000000"  # behind images, which are read against black in either theme
    on_canvas: str = "#d5dae1"


LIGHT = Colours(
    window="#f3f5f8",
    surface="#ffffff",
    hover="#e9edf2",
    border="#d8dde5",
    text="#1a212b",
    muted="#5b6675",
    accent="#1565c0",
    on_accent="#ffffff",
    accent_soft="#e2edfb",
    alert="#b8400a",
    alert_soft="#fdece2",
    caution="#7d5c00",
    caution_soft="#fcf3d4",
)
DARK = Colours(
    window="#15181d",
    surface="#1e2229",
    hover="#2a3039",
    border="#343b46",
    text="#e6e9ee",
    muted="#9aa4b2",
    accent="#6aaef7",
    on_accent="#0b1a2b",
    accent_soft="#1f3350",
    alert="#ff9a62",
    alert_soft="#3f2819",
    caution="#e9c85a",
    caution_soft="#38311a",
)


def colours() -> Colours:
    """Those in use. A widget that paints itself should ask each time it paints."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply(mode: str) -> None:
    """Dress the whole application as "light", "dark" or "system"."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    chosen = DARK if mode == "dark" or (mode == "system" and system_is_dark) else LIGHT
    sheet = Template((STYLE / "sheet.qss").read_text(encoding="utf-8"))
    dressed = sheet.substitute(asdict(chosen), folder=STYLE.as_posix())
    if dressed != app.styleSheet():
        if not app.styleSheet():
            app.setStyle("Fusion")
            font = app.font()
            font.setPointSizeF(max(font.pointSizeF(), SMALLEST_TEXT))
            app.setFont(font)
        app.setPalette(_palette(chosen))
        app.setStyleSheet(dressed)


def _palette(chosen: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(chosen.surface), QColor(chosen.window))
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (chosen.text, texts),
        (chosen.surface, (role.Base, role.ToolTipBase)),
        (chosen.window, (role.AlternateBase,)),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.accent, (role.Highlight, role.Link, role.Accent)),
        (chosen.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(chosen.muted)
    faded.setAlphaF(0.6)
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette
