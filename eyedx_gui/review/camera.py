"""Zoom and pan, in fractions of the picture, so that pictures of any size can share them."""

from dataclasses import dataclass

GREATEST_ZOOM = 32.0
Size = tuple[float, float]


@dataclass(frozen=True)
class Camera:
    zoom: float = 1.0  # 1 fits the whole picture
    x: float = 0.5  # the point of the picture that is in the middle of the frame
    y: float = 0.5

    def place(self, picture: Size, frame: Size) -> tuple[float, float, float, float]:
        """Left, top, width and height of the picture within the frame."""
        scale = self.zoom * min(frame[0] / picture[0], frame[1] / picture[1])
        width, height = picture[0] * scale, picture[1] * scale
        x, y = _within(self.x, width, frame[0]), _within(self.y, height, frame[1])
        return frame[0] / 2 - x * width, frame[1] / 2 - y * height, width, height

    def panned(self, by: Size, picture: Size, frame: Size) -> "Camera":
        left, top, width, height = self.place(picture, frame)
        x, y = (frame[0] / 2 - left - by[0]) / width, (frame[1] / 2 - top - by[1]) / height
        return Camera(self.zoom, x, y)

    def zoomed(self, factor: float, about: Size, picture: Size, frame: Size) -> "Camera":
        """The point of the picture that lies under `about` stays there."""
        left, top, width, height = self.place(picture, frame)
        zoom = min(max(self.zoom * factor, 1), GREATEST_ZOOM)
        growth = zoom / self.zoom
        x = (about[0] - left + (frame[0] / 2 - about[0]) / growth) / width
        y = (about[1] - top + (frame[1] / 2 - about[1]) / growth) / height
        return Camera(zoom, x, y)


def _within(centre: float, picture: float, frame: float) -> float:
    """Keep the picture's edges from coming inside the frame."""
    margin = min(frame / picture / 2, 0.5)
    return min(max(centre, margin), 1 - margin)
