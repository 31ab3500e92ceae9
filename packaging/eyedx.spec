# The PyInstaller recipe for dist/EyeDx: two programs that share one folder. build.py runs it.
import os
import re
import sys
import tomllib
from pathlib import Path

from PyInstaller import isolated
from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    collect_submodules,
    copy_metadata,
)

HERE = Path(SPECPATH)
ROOT = HERE.parent
sys.path[:0] = [str(ROOT), str(HERE)]

import notices
from engine import __version__
from engine.networks.backbones import find_backbone
from engine.networks.weights import weights_file

BACKBONE = find_backbone("dinov2-s")  # that of the built-in models and of Quick training
ICON = str(ROOT / "assets" / "icon.png")
# Windows and macOS would take `eyedx` and `EyeDx` for one file.
CONSOLE_NAME = "eyedx" if sys.platform == "linux" else "eyedx-cli"
UNUSED = re.compile(
    r"openvino_(intel_[gn]pu|onnx|tensorflow|paddle|jax|gguf)"  # other devices and model formats
    r"|plugins[/\\](tls|networkinformation)[/\\]|qvnc|qtuiotouch"  # Qt's use of the network
    r"|qgtk3|^lib(gtk|gdk|atk|atspi|cairo|pango|epoxy)"  # Qt's GTK theme
    r"|^lib(tcl|tk8|ncurses|tinfo|form|menu|panel|readline|history|archer|ompd)"  # conda's extras
    r"|^libcudart"  # a CUDA toolkit on the building computer; a CUDA build of torch brings its own
)

if sys.platform == "linux":
    # Where Python and the system each have a library, such as OpenSSL, Python needs its own.
    search = (Path(sys.base_prefix, "lib"), os.environ.get("LD_LIBRARY_PATH"))
    os.environ["LD_LIBRARY_PATH"] = ":".join(map(str, filter(None, search)))


def is_needed(name):
    return not re.search(r"\.(tests?|conftest|cli|torchdynamo|jax|paddle|tensorflow)(\.|$)", name)


@isolated.decorate
def unused_language_models():
    """peft imports transformers, whose hundreds of models the analysis would otherwise follow."""
    import pkgutil
    import sys

    import peft
    import transformers.models

    found = pkgutil.iter_modules(transformers.models.__path__, "transformers.models.")
    return [module.name for module in found if module.name not in sys.modules]


def pruned(entries):
    """Without what is unused, and with a link in place of a library's second copy."""
    kept = [entry for entry in entries if not UNUSED.search(entry[0])]
    # conda's torch/lib holds links to the environment's lib/, and the analysis copies both.
    outer = {name for name, _, kind in kept if kind == "BINARY" and Path(name).name == name}
    for name, source, kind in kept:
        path = Path(name)
        if path.parent == Path("torch/lib") and path.name in outer and Path(source).is_symlink():
            source, kind = f"../../{path.name}", "SYMLINK"
        yield name, source, kind


def windows_version():
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")), 0)
    names = {"ProductName": "EyeDx", "FileDescription": "EyeDx", "ProductVersion": __version__}
    table = info.StringTable("040904B0", [info.StringStruct(*item) for item in names.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x409, 1200])])
    return info.VSVersionInfo(
        info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language]
    )


datas = [
    (ROOT / "assets", "engine/assets"),
    (weights_file(BACKBONE), "engine/assets/backbones"),
    *collect_data_files("engine"),
    *collect_data_files("eyedx_gui"),
    *collect_data_files("kernels"),  # read when peft imports transformers
]
os.environ["HF_HUB_OFFLINE"] = "1"  # the analysis imports modules that would otherwise call the hub
# Libraries look up one another's versions as they are imported.
project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    datas += copy_metadata(re.match(r"[\w-]+", requirement)[0], recursive=True)

# Modules and libraries that are loaded by name, where the analysis cannot see it.
hidden = ["gdcm", *collect_submodules("engine"), *collect_submodules("eyedx_gui")]
for package in ("openvino", "skops.io", "sklearn", "huggingface_hub"):
    hidden += collect_submodules(package, is_needed)
binaries = []
for package in ("openvino", "torchvision"):
    binaries += collect_dynamic_libs(package, search_patterns=["*.dll", "*.dylib", "*.so*"])

analysis = Analysis(
    [HERE / "entry.py"],
    pathex=[ROOT],
    binaries=[binary for binary in binaries if not UNUSED.search(binary[0])],
    datas=datas,
    hiddenimports=hidden,
    hooksconfig={"matplotlib": {"backends": ["QtAgg", "Agg"]}},
    excludes=["tkinter", "readline", "pytest", "hypothesis", "mypy", "triton", *unused_language_models()],
)
analysis.binaries, analysis.datas = list(pruned(analysis.binaries)), list(pruned(analysis.datas))

sources = [source for _, source, _ in (*analysis.pure, *analysis.binaries, *analysis.datas)]
notices_file = Path(workpath) / notices.FILE_NAME
notices_file.write_text(notices.compose(sources, BACKBONE), encoding="utf-8")
analysis.datas.append((notices_file.name, str(notices_file), "DATA"))

modules = PYZ(analysis.pure)
programs = [
    EXE(
        modules,
        analysis.scripts,
        [("X utf8", None, "OPTION")],  # file names in any script, even where no locale is set
        exclude_binaries=True,
        name=name,
        console=console,
        icon=None if sys.platform == "linux" else ICON,
        version=windows_version() if sys.platform == "win32" else None,
        upx=False,
    )
    for name, console in (("EyeDx", False), (CONSOLE_NAME, True))
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="EyeDx", upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="EyeDx.app",
        icon=ICON,
        bundle_identifier="org.eyedx.EyeDx",
        version=__version__,
        info_plist={
            "CFBundleExecutable": "EyeDx",
            "LSBackgroundOnly": False,  # which the console program would otherwise turn on
            "NSHighResolutionCapable": True,
        },
    )
