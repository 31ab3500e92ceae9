"""Set EyeDx up in .venv, if that is not done yet, and run it. Needs nothing but Python.

python packaging/start.py app [PATH...]       open the window
python packaging/start.py test [OPTION...]    run the tests; options go to pytest
python packaging/start.py bundle              build the packaged app in dist/
"""

import ctypes
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"

# For each: the extras to install, the program, and the folder to run it in.
COMMANDS = {
    "app": ("", [PROGRAMS / "eyedx-gui"], None),
    "test": ("[dev]", [PYTHON, "-m", "pytest"], ROOT),
    "bundle": ("[bundle]", [PYTHON, ROOT / "packaging" / "build.py"], ROOT),
}

# What Qt loads on Linux, and the Debian package that holds it.
QT_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",  # brings a font with it
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def succeeds(*command: object) -> bool:
    return subprocess.call([str(part) for part in command]) == 0


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_system_packages() -> None:
    """Install what Linux lacks, where that needs no password. Otherwise name the line to run."""
    missing = {library: package for library, package in QT_LIBRARIES.items() if not loads(library)}
    if not importlib.util.find_spec("ensurepip"):
        missing["Python's ensurepip"] = f"python3.{sys.version_info.minor}-venv"
    if not missing:
        return
    if not shutil.which("apt-get"):
        sys.exit(f"Install these with your package manager, then try again: {', '.join(missing)}")
    sudo = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    install = ["apt-get", "install", "-y", *missing.values()]
    if not sudo or shutil.which("sudo"):
        succeeds(*sudo, "apt-get", "update")  # one broken source need not stop the install
        if succeeds(*sudo, *install):
            return
    sys.exit(f"Run this, then try again:\n\n    sudo apt-get update && sudo {' '.join(install)}\n")


def install_project(extras: str) -> None:
    """Make the environment, unless it was already made from this pyproject.toml in this folder."""
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    print(f"Setting EyeDx up in {ENVIRONMENT}. This takes a few minutes, once.", flush=True)
    if not succeeds(sys.executable, "-m", "venv", ENVIRONMENT):
        sys.exit(f"{ENVIRONMENT} cannot be made. Move EyeDx to a folder that you can write to.")
    pip = [PYTHON, "-m", "pip", "install"]

    # uv knows where PyTorch keeps its builds. The CPU one is several gigabytes smaller.
    backend = "auto" if shutil.which("nvidia-smi") else "cpu"
    os.environ.setdefault("UV_HTTP_RETRIES", "0")
    uv = [PYTHON, "-m", "uv", "pip", "install", "--torch-backend", backend]
    if not (succeeds(*pip, "uv") and succeeds(*uv, "torch", "torchvision")):
        print("PyTorch's own index is out of reach, so pip's default build is used.", flush=True)

    if not succeeds(*pip, "--editable", f"{ROOT}{extras}"):
        sys.exit("The packages could not be installed: see above. Running this again carries on.")
    stamp.write_bytes(wanted)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is the script that older Pythons meet
        sys.exit(f"EyeDx needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    command, *arguments = sys.argv[1:] or [""]
    if command not in COMMANDS:
        sys.exit(__doc__)
    extras, program, folder = COMMANDS[command]
    if sys.platform == "linux":
        install_system_packages()
    install_project(extras)
    sys.exit(subprocess.call([*map(str, program), *arguments], cwd=folder))


if __name__ == "__main__":
    main()
