"""Finding a backbone's weights on this computer, and fetching them once if they are not there."""

import shutil
from concurrent.futures import Future, wait
from pathlib import Path
from threading import Thread

from engine.errors import EyeDxError, ModelError
from engine.jobs import Job, Progress, finish
from engine.networks.backbones import Backbone
from engine.storage import ASSETS, home, writing


def is_available(backbone: Backbone) -> bool:
    """Whether the backbone can be used without a download."""
    return not backbone.repository or _place(backbone).exists() or bool(_in_hub_cache(backbone))


def weights_file(backbone: Backbone) -> Path:
    finish(fetch(backbone))
    return _place(backbone)


def fetch(backbone: Backbone) -> Job[None]:
    """The only use that EyeDx makes of the network. Nothing but the backbone's name is sent."""
    place = _place(backbone)
    if not backbone.repository or place.exists():
        return
    downloads = home("backbones") / f"{backbone.name}.download"
    try:
        source = _in_hub_cache(backbone) or (yield from _download(backbone, downloads))
        with writing(place) as scratch:
            shutil.copyfile(source, scratch)
    except EyeDxError:
        if not place.exists():  # otherwise another process finished first, and cleared up
            raise
    shutil.rmtree(downloads, ignore_errors=True)


def _place(backbone: Backbone) -> Path:
    stem = backbone.architecture if backbone.file == "model.safetensors" else backbone.name
    name = stem + Path(backbone.file).suffix
    bundled = ASSETS / "backbones" / name
    return bundled if bundled.exists() else home("backbones") / name


def _in_hub_cache(backbone: Backbone) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(backbone.repository, backbone.file, revision=backbone.revision)
    return Path(found) if isinstance(found, str) else None


def _download(backbone: Backbone, folder: Path) -> Job[Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import GatedRepoError
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    outcome: Future[str] = Future()

    def download() -> None:
        try:
            outcome.set_result(
                hf_hub_download(
                    backbone.repository, backbone.file, revision=backbone.revision, local_dir=folder
                )
            )
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=download, daemon=True).start()  # so that cancelling need not wait for it
    total = backbone.megabytes * 10**6
    while not wait([outcome], timeout=0.2).done:
        yield Progress(
            f"Downloading the {backbone.name} backbone", min(_size(folder), total), total
        )
    try:
        return Path(outcome.result())
    except GatedRepoError as error:
        raise ModelError(
            f"The {backbone.name} backbone is gated. Ask for access at huggingface.co/"
            f"{backbone.repository} and run `hf auth login`, or choose its checkpoint file."
        ) from error
    except Exception as error:
        raise ModelError(
            f"The {backbone.name} backbone ({backbone.megabytes} MB) is needed once and could not "
            f"be downloaded from huggingface.co/{backbone.repository}. Connect to the internet and "
            f"try again, or copy that page's {backbone.file} to {_place(backbone)}."
        ) from error


def _size(folder: Path) -> int:
    try:
        return sum(part.stat().st_size for part in folder.rglob("*"))
    except FileNotFoundError:  # renamed just now, as the download ended
        return 0
