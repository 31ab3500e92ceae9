"""Third-party notices, from the files that really go into the bundle and whoever supplied each."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from engine.networks.backbones import Backbone

FILE_NAME = "THIRD-PARTY-NOTICES.txt"
ROOT = Path(__file__).resolve().parent.parent
LICENCES = ROOT / "packaging" / "licences"
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|third.?party", re.IGNORECASE)
RULE = "=" * 100


@dataclass(frozen=True)
class Component:
    name: str
    licence: str
    texts: tuple[Path, ...]


def compose(sources: Iterable[str | None], backbone: Backbone) -> str:
    """`sources` are the paths that the bundle's files are copied from."""
    unclaimed = {Path(source).resolve() for source in sources if source and Path(source).is_file()}
    components = [
        *_python_packages(unclaimed),
        *_conda_packages(unclaimed),
        *_debian_packages(unclaimed),
        _python(),
        # Qt's wheels and Debian's packages refer to these, and do not hold them.
        Component("GNU licences", "as named by other parts", (*sorted(LICENCES.glob("*GPL*")),)),
        Component(f"{backbone.repository} (weights)", backbone.licence, (ROOT / "LICENSE",)),
    ]
    components.sort(key=lambda component: component.name.lower())
    parts = [(LICENCES / "README.txt").read_text(encoding="utf-8"), "Contents\n"]
    parts += [f"  {component.name}: {component.licence}" for component in components]
    parts += [f"  {name}: its supplier is not known" for name in _stray_libraries(unclaimed)]
    for component in components:
        parts += ["", RULE, f"{component.name}: {component.licence}", RULE]
        parts += [text.read_text("utf-8", "replace") for text in component.texts if text.is_file()]
    return "\n".join(parts)


def _claim(files: Iterable[Path], unclaimed: set[Path]) -> bool:
    """Whether any of a package's files is in the bundle. Those that are cease to be unclaimed."""
    found = unclaimed.intersection(file.resolve() for file in files)
    unclaimed -= found
    return bool(found)


def _python_packages(unclaimed: set[Path]) -> Iterator[Component]:
    for package in metadata.distributions():
        files = {file: Path(str(file.locate())) for file in package.files or ()}
        if package.name != "eyedx" and _claim(files.values(), unclaimed):
            texts = (
                path
                for file, path in files.items()
                if LICENCE_FILE.search(str(file)) and path.suffix not in (".py", ".pyc", ".h")
            )
            yield Component(f"{package.name} {package.version}", _licence(package), tuple(texts))


def _licence(package: metadata.Distribution) -> str:
    fields = package.metadata
    classifiers = [line for line in fields.get_all("Classifier", []) if line.startswith("License")]
    stated = (
        fields.get("License-Expression")
        or ", ".join(line.split(" :: ")[-1] for line in classifiers)
        or fields.get("License")
    )
    return stated.splitlines()[0] if stated else "see its text"


def _conda_packages(unclaimed: set[Path]) -> Iterator[Component]:
    for record in Path(sys.base_prefix).glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        if _claim((Path(sys.base_prefix, file) for file in package["files"]), unclaimed):
            texts = Path(package["extracted_package_dir"]).glob("info/licenses/**/*")
            name = f"{package['name']} {package['version']}"
            yield Component(name, package.get("license", "see its text"), tuple(sorted(texts)))


def _debian_packages(unclaimed: set[Path]) -> Iterator[Component]:
    if not shutil.which("dpkg-query"):
        return
    libraries = {path.name: path for path in unclaimed if path.is_relative_to("/usr/lib")}
    search = ["dpkg-query", "--search", *(f"*/{name}" for name in libraries)]
    owners = set()
    for line in subprocess.run(search, capture_output=True, text=True).stdout.splitlines():
        if _claim([Path(line.partition(": ")[2])], unclaimed):
            owners.add(line.partition(":")[0])
    for owner in owners:
        yield Component(owner, "see its text", (Path("/usr/share/doc", owner, "copyright"),))


def _python() -> Component:
    places = (sysconfig.get_path("stdlib"), sys.base_prefix)
    texts = tuple(Path(place, "LICENSE.txt") for place in places)
    return Component(f"Python {sys.version.split()[0]}", "PSF-2.0", texts)


def _stray_libraries(unclaimed: set[Path]) -> list[str]:
    """Nothing in the bundle goes unmentioned, even where no package owns up to it."""
    return sorted(path.name for path in unclaimed if {".so", ".dll", ".dylib"} & {*path.suffixes})
