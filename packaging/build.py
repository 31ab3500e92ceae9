"""Build dist/EyeDx from the packages of the Python that runs this, with an archive and checksum."""

import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import PyInstaller.__main__

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
DIST = ROOT / "dist"
sys.path.insert(0, str(ROOT))

import notices  # noqa: E402

from engine import __version__  # noqa: E402
from engine.storage import digest  # noqa: E402


def freeze() -> Path:
    places = ["--distpath", str(DIST), "--workpath", str(ROOT / "build")]
    PyInstaller.__main__.run([str(HERE / "eyedx.spec"), "--noconfirm", *places])
    if sys.platform == "darwin":
        return DIST / "EyeDx.app"  # signed, so nothing more may be put in it
    bundle = DIST / "EyeDx"
    shutil.move(bundle / "_internal" / notices.FILE_NAME, bundle)
    shutil.copy(ROOT / "LICENSE", bundle)
    if sys.platform == "linux":
        strip_libraries(bundle / "_internal")
        shutil.copy(ROOT / "assets" / "icon.png", bundle / "eyedx.png")
        shutil.copy(HERE / "eyedx.desktop", bundle)
        shutil.copy(HERE / "add-to-menu.sh", bundle)
    return bundle


def strip_libraries(folder: Path) -> None:
    """Only the top folder's: those from wheels have been patched in ways that `strip` can break."""
    large = [path for path in folder.glob("*.so*") if path.lstat().st_size > 1e6]
    subprocess.run(["strip", "--strip-unneeded", *large], check=True)


def pack(bundle: Path) -> Path:
    system = platform.system().replace("Darwin", "macOS")
    stem = DIST / f"EyeDx-{__version__}-{system}-{platform.machine()}"
    if sys.platform == "win32":
        return Path(shutil.make_archive(str(stem), "zip", DIST, bundle.name))
    with tarfile.open(f"{stem}.tar.gz", "w:gz", compresslevel=5) as archive:  # keeps the links
        archive.add(bundle, bundle.name)
    return Path(f"{stem}.tar.gz")


def main() -> None:
    bundle = freeze()
    archive = pack(bundle)
    checksum = f"{digest(archive)}  {archive.name}\n"
    Path(f"{archive}.sha256").write_text(checksum, encoding="utf-8", newline="\n")
    unpacked = sum(path.lstat().st_size for path in bundle.rglob("*"))
    print(f"{bundle}: {unpacked / 1e6:,.0f} MB\n{archive}: {archive.stat().st_size / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
