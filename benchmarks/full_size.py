"""A few training steps of the two largest published networks, at their full size.

python -m benchmarks.full_size DATA [RETFOUND.pth]

Without RETFound's own file, the ViT-L encoders load random weights saved in its format.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import timm
import torch

from engine.models.recipes import RECIPES
from engine.models.settings import Settings
from engine.training.layouts import open_dataset
from engine.training.loop import Loop

STEPS = 3


def steps(data: Path, settings: Settings) -> None:
    loop = Loop(open_dataset(data), settings)
    batch = loop.training.batch(loop.training.order(0)[0])
    began = time.perf_counter()
    losses = [round(loop.step(batch), 3) for _ in range(STEPS)]
    learning = sum(each.numel() for each in loop.learning)
    silent = sum(each.grad is None or not each.grad.any() for each in loop.learning)
    print(
        f"{settings.recipe} on {settings.backbone}: {learning:,} of "
        f"{sum(each.numel() for each in loop.network.parameters()):,} parameters learn, {silent} "
        f"tensors without a gradient; loss on one batch {losses}; "
        f"{(time.perf_counter() - began) / STEPS:.0f} s a step",
        flush=True,
    )


def main(data: Path, checkpoint: str | None = None) -> None:
    dual = replace(RECIPES["dual-fourier"].settings, kind="external_eye", batch_size=2)
    steps(data / "external_eye", dual)
    with TemporaryDirectory() as scratch:
        if checkpoint is None:
            checkpoint = str(Path(scratch, "random.pth"))
            encoder = timm.create_model("vit_large_patch16_224", num_classes=0).state_dict()
            torch.save({"model": encoder | {"mask_token": torch.zeros(1)}}, checkpoint)
        paired = RECIPES["lora-dcca"].settings
        large = {"backbone": "retfound-cfp", "checkpoint": checkpoint, "batch_size": 2}
        steps(
            data / "tvhl_pairs", replace(paired, kind="fundus", drop_photo=0, drop_scan=0, **large)
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
