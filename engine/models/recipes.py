"""Named sets of defaults. Those of a published method are its paper's."""

from dataclasses import dataclass, replace

from engine.errors import TrainingError
from engine.models.settings import Settings


@dataclass(frozen=True)
class Recipe:
    title: str
    summary: str
    settings: Settings


_OURS = Settings(depth=10, skip_corners=True, photo_filter="flatten")
_CANINE = Settings(
    backbone="vit-b-384",
    lanczos=True,
    pooling="class",
    tuning="full",
    head="mlp",
    hidden=256,
    dropout=0.1,
    train_share=0.75,
    scan_augmentation="light",
    class_weights=True,
    optimiser="adam",
    learning_rate=1e-4,
    weight_decay=0,
    schedule="step",
    batch_size=32,
    epochs=25,
    patience=5,
)

_ALL = (
    Recipe(
        "Quick",
        "A frozen backbone with a fitted classifier. Minutes on any computer; start here.",
        replace(_OURS, recipe="quick", tuning="frozen", head="logistic", val_share=0.15),
    ),
    Recipe(
        "Accurate",
        "Small adapters tune the backbone to your images. Slower, and usually better.",
        replace(
            _OURS,
            recipe="lora",
            frozen_blocks=4,
            val_share=0.15,
            oversample=0.5,
            average_weights=True,
        ),
    ),
    Recipe(
        "RHT-Net",
        "Residual blocks and a transformer, trained from nothing. For thousands of fundus photos.",
        Settings(
            recipe="rht-net",
            backbone="rht",
            photo_filter="clahe",
            pooling="mean",
            tuning="full",
            head="mlp",
            hidden=512,
            dropout=0.5,
            train_share=0.72,
            val_share=0.08,
            augmentation="noisy",
            mixup=0.2,
            rare_below=200,
            class_weights=True,
            focal_gamma=2,
            optimiser="adam",
            weight_decay=0,
            schedule="plateau",
            batch_size=32,
            epochs=50,
            patience=5,
        ),
    ),
    Recipe(
        "MST-EDS stack",
        "Three transformers, each with its best classifier, stacked. For classes of fundus photo.",
        Settings(
            recipe="mst-eds",
            backbone="vit-b+deit-s+swin-t",
            pooling="class",
            tuning="full",
            head="stack",
            dropout=0,
            augmentation="flips",
            learning_rate=1e-4,
            schedule="constant",
            batch_size=32,
            epochs=70,
            patience=5,
        ),
    ),
    Recipe(
        "ViT",
        "One vision transformer on the photo: the baseline of the canine method.",
        replace(_CANINE, recipe="vit"),
    ),
    Recipe(
        "Dual stream, Fourier",
        "Two transformers, on the photo and on its spectrum. Published for dogs' eyes.",
        replace(_CANINE, recipe="dual-fourier", streams="photo+fourier"),
    ),
    Recipe(
        "Dual stream, wavelet",
        "Two transformers, on the photo and on its wavelet bands. Published for dogs' eyes.",
        replace(_CANINE, recipe="dual-wavelet", streams="photo+wavelet"),
    ),
    Recipe(
        "LoRA with DCCA",
        "Two adapted encoders that learn what a fundus photo and an OCT scan share. For pairs.",
        Settings(
            recipe="lora-dcca",
            streams="photo+scan",
            photo_filter="clahe",
            scan_filter="median",
            pooling="class",
            lora_rank=4,
            lora_targets="query-value",
            head="shared",
            hidden=1024,
            val_share=0.15,
            augmentation="crops",
            scan_augmentation="crops",
            oversample=1,
            drop_photo=0.15,
            drop_scan=0.15,
            dcca_weight=0.5,
            optimiser="adam",
            weight_decay=1e-4,
            schedule="constant",
            epochs=20,
            patience=5,
        ),
    ),
)
RECIPES = {recipe.settings.recipe: recipe for recipe in _ALL}


def find_recipe(name: str) -> Recipe:
    if name.lower() not in RECIPES:
        raise TrainingError(f"There is no recipe {name!r}. Choose from: {', '.join(RECIPES)}.")
    return RECIPES[name.lower()]
