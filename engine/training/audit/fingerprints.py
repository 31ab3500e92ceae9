"""What the audit needs to know of each file, worked out once and kept in a cache."""

import hashlib
import math
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from engine import storage
from engine.errors import StorageError, UnreadableImage
from engine.imaging.reading import read_image
from engine.training.audit import likeness
from engine.training.audit.likeness import Detail, Summary

_CACHE = "fingerprints-1.sqlite"  # the number changes whenever `likeness.describe` does


@dataclass(frozen=True, slots=True, eq=False)
class Fingerprint:
    digest: str  # of the file's bytes
    width: int
    height: int
    summary: Summary


class Fingerprints:
    """Detail is too big to hold for every image, so it is fetched from the cache when needed."""

    def __init__(self, cache: sqlite3.Connection) -> None:
        self._cache, self._lock = cache, threading.Lock()

    def of(self, path: Path) -> Fingerprint | str:
        """Or why the file cannot be read. Several threads may ask at once."""
        try:
            status = path.stat()
            stamp = f"{path}|{status.st_size}|{status.st_mtime_ns}|{status.st_ctime_ns}"
            key = hashlib.sha256(stamp.encode(errors="surrogatepass")).digest()
            return self._recall(key) or self._take(key, path)
        except UnreadableImage as error:
            return str(error)
        except OSError as error:
            return f"{path.name} cannot be opened ({error.strerror}). Check its name and folder."

    def detail(self, digest: str) -> Detail:
        row = self._cache.execute("SELECT texture, shading FROM images WHERE digest = ?", (digest,))
        flat = [np.frombuffer(zlib.decompress(packed), np.int8) for packed in row.fetchone()]
        return Detail(*(relief.reshape(math.isqrt(len(relief)), -1) for relief in flat))

    def _recall(self, key: bytes) -> Fingerprint | None:
        with self._lock:
            row = self._cache.execute(
                "SELECT digest, width, height, summary FROM files JOIN images USING (digest) "
                "WHERE key = ?",
                (key,),
            ).fetchone()
        return row and Fingerprint(row[0], row[1], row[2], np.frombuffer(row[3], np.float16))

    def _take(self, key: bytes, path: Path) -> Fingerprint:
        pixels = read_image(path, at_least=2 * likeness.SIDE)
        digest = storage.digest(path)
        summary, detail = likeness.describe(pixels)
        width, height = _full_size(path) or (pixels.shape[1], pixels.shape[0])
        packed = [zlib.compress(relief.tobytes(), 1) for relief in detail]
        with self._lock, self._cache:
            self._cache.execute(
                "INSERT OR IGNORE INTO images VALUES (?, ?, ?, ?, ?, ?)",
                (digest, width, height, summary.tobytes(), *packed),
            )
            self._cache.execute("INSERT OR REPLACE INTO files VALUES (?, ?)", (key, digest))
        return Fingerprint(digest, width, height, summary)


@contextmanager
def open_fingerprints() -> Iterator[Fingerprints]:
    path = storage.home("cache") / _CACHE
    try:
        with closing(sqlite3.connect(path, timeout=30, check_same_thread=False)) as cache:
            # This one statement does not wait for another process, which is then making the switch.
            with suppress(sqlite3.OperationalError):
                cache.execute("PRAGMA journal_mode = WAL")
            cache.executescript(
                """
                PRAGMA synchronous = NORMAL;
                CREATE TABLE IF NOT EXISTS files (key PRIMARY KEY, digest);
                CREATE TABLE IF NOT EXISTS images
                    (digest PRIMARY KEY, width, height, summary, texture, shading);
                """
            )
            yield Fingerprints(cache)
    except sqlite3.Error as error:
        raise StorageError(
            f"{path} cannot be used ({error}). Free some disk space, or delete it: it is a cache."
        ) from error


def _full_size(path: Path) -> tuple[int, int] | None:
    """From the header, since the pixels may have been decoded at a reduced size."""
    try:
        with Image.open(path) as image:
            return image.size
    except OSError:
        return None
