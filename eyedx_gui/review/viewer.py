"""The selected case's images, under their overlay or by frequency."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.models.vocabulary import plain
from engine.records.items import Item
from engine.records.worklist import AUTOMATIC
from eyedx_gui import dialogs
from eyedx_gui.commands import Commands
from eyedx_gui.jobs import JobRunner
from eyedx_gui.review.looking import Looking, MapRequest
from eyedx_gui.review.painting import Picture
from eyedx_gui.review.prefetch import Failure, Prefetcher
from eyedx_gui.review.scenes import FILTERS, Darkroom, Layer, Scene, View, compose, layers_of
from eyedx_gui.review.session import Session
from eyedx_gui.review.stage import Stage
from eyedx_gui.review.strips import BandStrip, OverlayStrip, SliceStrip
from eyedx_gui.widgets import STRETCH, column, row

CAPTIONS = dict(zip(View, ("Original", "CLAHE", "Red-free", "Fourier", "Wavelet"), strict=True))
FAINT = 0.1  # a map with no more heat than this is hard to see, so the caption says so


class Viewer(QWidget):
    label_shown = Signal(str)

    def __init__(self, session: Session, commands: Commands) -> None:
        super().__init__()
        self._session, self._commands = session, commands
        self._item: Item | None = None
        self._side_by_side = False
        self.scene: Scene | None = None
        self.scenes = Prefetcher(self, Darkroom().develop, capacity=4)
        self.maps = Prefetcher(self, self._explain, capacity=12)
        self._saver = JobRunner(self)
        self._build(commands)
        self.looking = Looking(band=self.band_strip.band)
        self._connect(session, commands)

    def _build(self, commands: Commands) -> None:
        self.stage, self.slice_strip, self.band_strip = Stage(), SliceStrip(), BandStrip()
        self.views = {view: commands.button(view, CAPTIONS[view], "segment") for view in View}
        self.compare = commands.button("compare", "Side by side", "segment")
        for button in (*self.views.values(), self.compare):
            button.setCheckable(True)
        fit = commands.button("fit", "Fit", "segment")
        save = commands.button("save_view", "Save", "segment")
        top = row(*self.views.values(), STRETCH, self.compare, fit, save, spacing=2, margin=8)
        self.overlay = OverlayStrip(self._session.preferences.opacity)
        bottom = column(self.slice_strip, self.band_strip, self.overlay, margin=12)
        self.setLayout(column(top, self.stage, bottom, spacing=0))

    def _connect(self, session: Session, commands: Commands) -> None:
        commands.bind(
            **{view.value: partial(self._look, view=view) for view in View},
            blink=self.overlay.switch.toggle,
            compare=self._toggle_compare,
            next_label=self.overlay.next_label,
            next_slice=partial(self.slice_strip.step, 1),
            previous_slice=partial(self.slice_strip.step, -1),
            zoom_in=partial(self.stage.zoom, 1),
            zoom_out=partial(self.stage.zoom, -1),
            fit=self.stage.fit,
            save_view=self._save,
        )
        self.overlay.label_chosen.connect(self.choose_label)
        self.overlay.changed.connect(self._draw)
        self.slice_strip.moved.connect(lambda frame: self._look(chosen_frame=frame))
        self.band_strip.moved.connect(lambda: self._look(band=self.band_strip.band))
        for prefetcher in (self.scenes, self.maps):
            prefetcher.ready.connect(self._draw)
        session.opened.connect(self._forget)
        session.models_loaded.connect(self._forget_maps)
        session.selected.connect(self._show_case)
        session.changed.connect(self._follow)
        self._saver.failed.connect(session.failed)
        self._saver.finished.connect(lambda: session.said.emit("View saved."))

    def _explain(self, asked: MapRequest) -> list[Layer]:
        scorer = self._session.scoring.scorer_for(AUTOMATIC)
        return layers_of(scorer.explain(asked.result, [asked.label], asked.frame))

    def _forget(self) -> None:
        self.scenes.reset(Darkroom().develop)

    def _forget_maps(self) -> None:
        self.maps.reset(self._explain)
        self._look()

    # What is looked at

    def _show_case(self) -> None:
        self.looking, self.scene = self.looking.for_next_case(), None
        self.scenes.forget_failures()
        self.maps.forget_failures()
        self.stage.fit()
        self._look()

    def _follow(self) -> None:
        old, new = self._item, self._session.item
        if new is old:
            self._fetch()
        elif old and new and (old.id, old.stamp, old.missing) == (new.id, new.stamp, new.missing):
            self._look()
        else:
            self._show_case()

    def choose_label(self, label: str) -> None:
        self.overlay.switch.setChecked(True)
        self._look(chosen_label=label)

    def _toggle_compare(self) -> None:
        self._side_by_side = not self._side_by_side
        self._draw()

    def _look(self, **changes: object) -> None:
        self.looking = replace(self.looking, **changes)  # type: ignore[arg-type]
        self._item = self._session.item
        self._fetch()
        self._draw()

    def _fetch(self) -> None:
        """This case first, then those that the user is likely to go to next."""
        review, wanted = self._session.review, []
        if review and self._item:
            wanted.append((self.looking, self._item))
        if review:
            ahead = dict.fromkeys(filter(None, [review.next_unreviewed(), review.neighbour(1)]))
            wanted += [(self.looking.for_next_case(), review.worklist.items[key]) for key in ahead]
        self.scenes.want([looking.scene(item) for looking, item in wanted])
        if self._item and self._item.result:
            for label in self._item.result.prediction:
                wanted.append((replace(self.looking, chosen_label=label), self._item))
        self.maps.want([asked for looking, item in wanted if (asked := looking.maps(item))])

    # What is drawn

    def _draw(self) -> None:
        item = self._item
        scene = self.scenes.get(self.looking.scene(item)) if item else None
        if not item:
            picture = Picture(message="Select a case. The most urgent are listed first.")
        elif item.missing:
            picture = Picture(message=f"The image is no longer at {item.case.path.parent}.")
        elif isinstance(scene, Failure):
            picture = Picture(message=scene.message)
        else:
            self.scene = scene or self.scene  # another view of this case stays up meanwhile
            picture = self._picture(item, self.scene) if self.scene else Picture(message="Loading…")
        self.stage.show_picture(picture)
        self._show_controls(item, bool(picture.panes))

    def _picture(self, item: Item, scene: Scene) -> Picture:
        label, opacity = self.looking.label(item), self.overlay.opacity.value() / 100
        self._session.preferences.opacity = opacity
        maps = self.maps.get(self.looking.maps(item))
        layers = maps if isinstance(maps, list) else []
        panes = tuple(compose(scene, layers, self.looking.view, self._side_by_side))
        drawn = [pane.layer for pane in panes if pane.layer]
        if not (label and self.overlay.switch.isChecked()):
            return Picture(panes)
        if drawn:
            faint = max(layer.strength for layer in drawn) < FAINT
            caption = f"{'Little or no evidence' if faint else 'Evidence'} for: {plain(label)}"
            if item.result and label not in item.result.prediction:
                caption += " (not flagged)"
            notes = dict.fromkeys(layer.map.note for layer in drawn if layer.map.note)
            return Picture(panes, {}, opacity, ". ".join([caption, *notes]), legend=True)
        if self.looking.view not in FILTERS:
            return Picture(panes)
        if isinstance(maps, Failure):
            return Picture(panes, caption=f"No overlay. {maps.message}")
        return Picture(panes, caption="Making the overlay…" if maps is None else "No overlay")

    def _show_controls(self, item: Item | None, showing: bool) -> None:
        label, result = self.looking.label(item) if item else "", item.result if item else None
        for view, button in self.views.items():
            button.setChecked(view is self.looking.view)
        self.compare.setChecked(self._side_by_side)
        self.overlay.show_labels(list(result.probabilities) if result else [], label)
        self.label_shown.emit(label)

        scene = self.scene if showing else None
        volume = bool(scene and scene.frames > 1)
        self.slice_strip.setVisible(volume)
        if item and scene and volume:
            frame = self.looking.frame(item)
            scores = [each.get(label, 0) for each in result.slices] if result and label else []
            deciding = result.deciding_slices if result else ()
            frame = scene.frame if frame is None else frame
            self.slice_strip.show_slices(frame, scene.frames, plain(label), scores, deciding)
        self.band_strip.setVisible(self.looking.view is View.FOURIER)
        self.band_strip.show_profile(scene.profile.tolist() if scene else [])
        self._commands.enable(blink=label, next_label=label, compare=label)
        self._commands.enable(next_slice=volume, previous_slice=volume)
        self._commands.enable(save_view=showing, zoom_in=showing, zoom_out=showing, fit=showing)

    def _save(self) -> None:
        assert self._item
        picture, size = self.stage.picture, self.stage.size()
        name = f"{self._item.case.path.stem}.{self.looking.view}.overlay.png"
        path = dialogs.choose_destination(self, "Save view", name)
        if path and path.exists() and path.resolve() in self._session.open_review.worklist.files():
            self._session.failed.emit(f"{path} is an image under review. Choose another name.")
        elif path:
            self._saver.start(lambda: picture.save(path, size))
