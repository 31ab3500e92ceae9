"""The table of backbones. It imports no torch, so that listing and scoring start quickly."""

from dataclasses import dataclass
from typing import Literal

from engine.errors import ModelError

Colour = tuple[float, float, float]
IMAGENET: tuple[Colour, Colour] = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
SYMMETRIC: tuple[Colour, Colour] = ((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))


@dataclass(frozen=True)
class Backbone:
    name: str
    architecture: str  # as timm knows it
    family: Literal["vit", "swin", "convnet", "rht"]  # decides where Grad-CAM looks
    size: int  # the input size that it is usually run at
    stride: int  # an input size is a multiple of this
    width: int  # channels of a token
    repository: str = ""  # on huggingface.co; empty for a network that is trained from nothing
    revision: str = ""
    megabytes: int = 0
    licence: str = "Apache-2.0"
    file: str = "model.safetensors"
    normalisation: tuple[Colour, Colour] = IMAGENET  # mean and deviation
    lora_targets: tuple[str, ...] = ("qkv", "fc2")


def _retfound(images: str) -> Backbone:
    release = f"RETFound_mae_nature{images}"
    return Backbone(
        f"retfound-{images.lower()}",
        "vit_large_patch16_224",
        "vit",
        size=224,
        stride=16,
        width=1024,
        repository=f"YukunZhou/{release}",
        revision="main",
        megabytes=3950,
        licence="CC BY-NC 4.0, gated",
        file=f"{release}.pth",
    )


_TABLE = (
    Backbone(
        "dinov2-s",
        "vit_small_patch14_reg4_dinov2.lvd142m",
        "vit",
        size=224,
        stride=14,
        width=384,
        repository="timm/vit_small_patch14_reg4_dinov2.lvd142m",
        revision="c04b5193082a8d5b0c4856c7937384a48136c5de",
        megabytes=88,
    ),
    Backbone(
        "vit-b",
        "vit_base_patch16_224.augreg2_in21k_ft_in1k",
        "vit",
        size=224,
        stride=16,
        width=768,
        repository="timm/vit_base_patch16_224.augreg2_in21k_ft_in1k",
        revision="063c6c38a5d8510b2e57df480445e94b231dad2c",
        megabytes=346,
        normalisation=SYMMETRIC,
    ),
    Backbone(
        "vit-b-384",
        "vit_base_patch16_384",
        "vit",
        size=384,
        stride=16,
        width=768,
        repository="google/vit-base-patch16-384",
        revision="2960116e809e2fca84146dbb240289aee7db4827",
        megabytes=347,
        normalisation=SYMMETRIC,
    ),
    Backbone(
        "deit-s",
        "deit_small_patch16_224.fb_in1k",
        "vit",
        size=224,
        stride=16,
        width=384,
        repository="timm/deit_small_patch16_224.fb_in1k",
        revision="91327a9c99f98fe6b524cd4d397b7226b80e1365",
        megabytes=88,
    ),
    Backbone(
        "swin-t",
        "swin_tiny_patch4_window7_224.ms_in1k",
        "swin",
        size=224,
        stride=32,
        width=768,
        repository="timm/swin_tiny_patch4_window7_224.ms_in1k",
        revision="4cc3a7275b50b53a7bec45f32c236ebe64227cff",
        megabytes=114,
        licence="MIT",
    ),
    Backbone(
        "convnext-t",
        "convnext_tiny.fb_in22k",
        "convnet",
        size=224,
        stride=32,
        width=768,
        repository="timm/convnext_tiny.fb_in22k",
        revision="342f2588bb2ea79d793d0712c9be16ec6ae0149a",
        megabytes=178,
        lora_targets=("fc1", "fc2"),
    ),
    _retfound("CFP"),
    _retfound("OCT"),
    Backbone("rht", "rht", "rht", size=224, stride=16, width=768, lora_targets=()),
)
BACKBONES = {backbone.name: backbone for backbone in _TABLE}


def find_backbone(name: str) -> Backbone:
    """By its short name, its timm name with or without the tag, or its repository."""
    for backbone in _TABLE:
        known = backbone.name, backbone.architecture, backbone.architecture.split(".")[0]
        if name and name.lower() in (*known, backbone.repository.lower()):
            return backbone
    raise ModelError(f"There is no backbone {name!r}. Choose from: {', '.join(BACKBONES)}.")
