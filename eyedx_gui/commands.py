"""Every command with its keys, in one table, from which the menus and the help sheet are made."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QMainWindow, QMenu, QWidget

from eyedx_gui.widgets import STRETCH, Button, Label, column, plain_caption, row


@dataclass(frozen=True)
class Command:
    name: str
    title: str
    keys: str = ""  # alternatives are set apart by "; "
    repeats: bool = False  # while its key is held down
    submenu: bool = False


MENUS: dict[str, tuple[Command | None, ...]] = {
    "&File": (
        Command("open_folder", "Open folder…", "Ctrl+O"),
        Command("recent", "Recent folders", submenu=True),
        Command("worklists", "Worklists", submenu=True),
        None,
        Command("add_files", "Add images…", "Ctrl+Shift+O"),
        Command("add_folder", "Add folder to this worklist…"),
        Command("paste", "Paste images", "Ctrl+V"),
        None,
        Command("export", "Export…", "Ctrl+E"),
        Command("save_view", "Save view as PNG…", "Ctrl+S"),
        None,
        Command("close", "Close worklist", "Ctrl+W"),
        Command("delete", "Delete worklist…"),
        None,
        Command("quit", "Quit", "Ctrl+Q"),
    ),
    "&Review": (
        Command("agree", "Agree", "A"),
        Command("correct", "Correct…", "C"),
        Command("ungradable", "Mark ungradable", "U"),
        Command("note", "Write a note", "N"),
        Command("undo", "Undo", "Ctrl+Z"),
        Command("reviewer", "Reviewer’s name…"),
        None,
        Command("next", "Next case", "Down; J", repeats=True),
        Command("previous", "Previous case", "Up; K", repeats=True),
        Command("next_unreviewed", "Next unreviewed case", "M"),
        Command("sort", "Sort by urgency", "S"),
        Command("search", "Search", "Ctrl+F"),
        None,
        Command("identify", "Edit patient and eye…", "E"),
        Command("pair", "Pair or unpair…", "P"),
    ),
    "&View": (
        Command("original", "Original", "1"),
        Command("clahe", "CLAHE", "2"),
        Command("red_free", "Red-free", "3"),
        Command("fourier", "Fourier spectrum", "4"),
        Command("wavelet", "Wavelet bands", "5"),
        None,
        Command("blink", "Overlay on or off", "B"),
        Command("next_label", "Overlay of the next finding", "L"),
        Command("compare", "Side by side", "D"),
        Command("next_slice", "Next slice", "Right", repeats=True),
        Command("previous_slice", "Previous slice", "Left", repeats=True),
        None,
        Command("zoom_in", "Zoom in", "+; =", repeats=True),
        Command("zoom_out", "Zoom out", "-", repeats=True),
        Command("fit", "Fit to window", "0"),
        None,
        Command("theme", "Theme", submenu=True),
    ),
    "&Scoring": (
        Command("pause", "Pause or resume", "Ctrl+P"),
        Command("cancel", "Cancel"),
        None,
        Command("rescore_case", "Score this case with", submenu=True),
        Command("rescore_shown", "Score all listed cases with", submenu=True),
        None,
        Command("device", "Device", submenu=True),
    ),
    "&Help": (
        Command("shortcuts", "Keyboard shortcuts", "F1; ?"),
        Command("sample", "Open the sample photo"),
        Command("about", "About EyeDx"),
    ),
}
COMMANDS = {command.name: command for menu in MENUS.values() for command in menu if command}

Choice = tuple[str, Callable[[], object]]  # a caption, and what choosing it does


class Commands:
    """A command does nothing, and is greyed out, until a part of the window binds it."""

    def __init__(self, window: QMainWindow) -> None:
        self.actions: dict[str, QAction] = {}
        self.submenus: dict[str, QMenu] = {}
        self._menus = {title: window.menuBar().addMenu(title) for title in MENUS}
        for title, commands in MENUS.items():
            menu = self._menus[title]
            for command in commands:
                if command:
                    self._add(menu, command)
                else:
                    menu.addSeparator()

    def _add(self, menu: QMenu, command: Command) -> None:
        if command.submenu:
            self.submenus[command.name] = menu.addMenu(command.title)
            action = self.submenus[command.name].menuAction()
        else:
            action = menu.addAction(command.title)
            action.setShortcuts(QKeySequence.listFromString(command.keys))
            action.setAutoRepeat(command.repeats)
        action.setEnabled(False)
        self.actions[command.name] = action

    def bind(self, **handlers: Callable[[], object]) -> None:
        for name, handler in handlers.items():
            self.actions[name].triggered.connect(partial(_call, handler))
            self.actions[name].setEnabled(True)

    def enable(self, **states: object) -> None:
        for name, state in states.items():
            self.actions[name].setEnabled(bool(state))

    def offer(self, name: str, choices: Callable[[], Iterable[Choice]]) -> None:
        """Fill a submenu afresh each time that it opens."""
        menu = self.submenus[name]

        def fill() -> None:
            menu.clear()
            for caption, handler in choices():
                menu.addAction(plain_caption(caption)).triggered.connect(partial(_call, handler))
            if menu.isEmpty():
                menu.addAction("None yet").setEnabled(False)

        menu.aboutToShow.connect(fill)
        self.actions[name].setEnabled(True)

    def offer_one_of(
        self, name: str, captions: dict[str, str], chosen: str, choose: Callable[[str], None]
    ) -> None:
        menu = self.submenus[name]
        group = QActionGroup(menu)
        for value, caption in captions.items():
            action = group.addAction(menu.addAction(caption))
            action.setCheckable(True)
            action.setChecked(value == chosen)
            action.triggered.connect(partial(_call, partial(choose, value)))
        self.actions[name].setEnabled(True)

    def suspend_review(self, suspended: bool) -> None:
        """While another tab is showing, no key may act on a case that is out of sight."""
        for title in ("&Review", "&View"):
            for command in filter(None, MENUS[title]):
                keys = "" if suspended else command.keys
                self.actions[command.name].setShortcuts(QKeySequence.listFromString(keys))
        self._menus["&Review"].setEnabled(not suspended)

    def button(self, name: str, caption: str, role: str = "") -> Button:
        """A button that does a command, and is greyed out when the command is."""
        action = self.actions[name]
        button = Button(caption, action.trigger, role)
        keys = _keys(COMMANDS[name])
        button.setToolTip(action.text().rstrip("…") + (f" ({keys})" if keys else ""))
        button.setEnabled(action.isEnabled())
        action.enabledChanged.connect(button.setEnabled)
        return button

    def help_sheet(self, parent: QWidget) -> QDialog:
        sheet = QDialog(parent)
        sheet.setWindowTitle("Keyboard shortcuts")
        groups = []
        for titles in (["&Review"], ["&View"], ["&File", "&Scoring"]):
            grid = QGridLayout()
            grid.setHorizontalSpacing(20)
            for title in titles:
                grid.addWidget(Label(title[1:], "heading"), grid.rowCount(), 0)
                for command in MENUS[title]:
                    if command and command.keys:
                        line, keys = grid.rowCount(), _keys(command)
                        grid.addWidget(Label(command.title.rstrip("…")), line, 0)
                        grid.addWidget(Label(keys, "muted"), line, 1)
            groups.append(column(grid, STRETCH))
        mouse = Label("On an image: scroll to zoom, drag to pan, double-click to fit.", "muted")
        footer = row(mouse, STRETCH, Button("Close", sheet.accept))
        sheet.setLayout(column(row(*groups, spacing=40), footer, spacing=16, margin=24))
        return sheet


def _call(handler: Callable[[], object], checked: bool = False) -> None:
    handler()


def _keys(command: Command) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(keys.toString(native) for keys in QKeySequence.listFromString(command.keys))
