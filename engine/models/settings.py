"""Every choice that makes a model. The command line and the wizard list them from here."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from engine.errors import TrainingError
from engine.imaging.cases import Kind
from engine.networks.backbones import Backbone, find_backbone

STREAMS = ("photo", "scan", "fourier", "wavelet")
STYLES = ("none", "flips", "light", "crops", "noisy", "cameras", "dusty", "scanners")
FILTERS = ("none", "clahe", "median", "flatten")
LATER = ("hard_examples",)
SWITCH = {"true": True, "yes": True, "on": True, "1": True}
SWITCH |= {"false": False, "no": False, "off": False, "0": False}


def setting(
    default: Any, help: str, choices: tuple[str, ...] = (), low: float = 0, high: float = math.inf
) -> Any:
    return field(default=default, metadata={"help": help, "choices": choices, "range": (low, high)})


@dataclass(frozen=True)
class Settings:
    recipe: str = setting("lora", "The recipe that these settings started from.")

    # Images
    kind: str = setting("auto", "What the images show.", ("auto", *(kind.value for kind in Kind)))
    streams: str = setting("auto", f"What the network sees, joined by +: {', '.join(STREAMS)}.")
    size: int = setting(0, "Input size in pixels; 0 takes the backbone's own.", high=1024)
    lanczos: bool = setting(False, "Resize with a Lanczos filter.")
    photo_filter: str = setting("none", "Filter on photos; flatten is for fundus photos.", FILTERS)
    scan_filter: str = setting("none", "Filter on OCT scans.", FILTERS)

    # Network
    backbone: str = setting("dinov2-s", "One backbone, or one per branch joined by +.")
    checkpoint: str = setting("", "A local file with the backbone's weights, such as RETFound's.")
    scan_checkpoint: str = setting("", "Another such file, for the scan's encoder.")
    start_from: str = setting("", "A model with the same network and labels, to train further.")
    depth: int = setting(0, "Blocks of a ViT to keep; 0 keeps all.", high=64)
    pooling: str = setting("all", "How patches become one vector.", ("class", "mean", "all"))
    skip_corners: bool = setting(False, "Spend no time on the corners around a fundus's field.")
    tuning: str = setting("lora", "What learns in the backbone.", ("frozen", "lora", "full"))
    frozen_blocks: int = setting(0, "The first blocks, which do not learn.", high=64)
    lora_rank: int = setting(8, "Rank of each adapter.", low=1, high=256)
    lora_targets: str = setting("wide", "Layers that get adapters.", ("wide", "query-value"))
    residual: bool = setting(True, "RHT-Net: keep the shortcut of each block.")
    transformer: bool = setting(True, "RHT-Net: keep the transformer encoder.")
    head: str = setting(
        "linear", "What classifies the features.", ("linear", "mlp", "shared", "logistic", "stack")
    )
    hidden: int = setting(256, "Hidden units of an mlp or shared head.", low=1, high=8192)
    shared: int = setting(8, "Dimensions of the space that a pair shares.", low=1, high=1024)
    dropout: float = setting(0.1, "Dropout in the head.", high=0.9)
    pca: float = setting(0.95, "Stack: variance that PCA keeps; 1 turns it off.", low=0.1, high=1)
    meta_learner: str = setting("forest", "Stack: the last step.", ("forest", "logistic", "svm"))

    # Examples
    train_share: float = setting(0.7, "Share of the data to train on.", low=0.05, high=0.98)
    val_share: float = setting(0.1, "Share to validate on; the rest tests.", low=0.01, high=0.9)
    split_by_image: bool = setting(False, "Split as some papers do. It leaks, so scores flatter.")
    augmentation: str = setting("light", "Random changes to photos.", STYLES)
    scan_augmentation: str = setting("scanners", "Random changes to OCT scans.", STYLES)
    oversample: float = setting(0.0, "Draw rare classes more often; 1 evens them out.", high=1)
    hard_examples: float = setting(0.0, "Draw images more often while they are missed.", high=1)
    mixup: float = setting(0.0, "MixUp's alpha; 0 turns it off.", high=10)
    rare_below: int = setting(0, "Keep MixUp and extra augmentation for classes under this size.")
    loose_pairs: bool = setting(False, "In training, pair any photo with any scan of its class.")
    drop_photo: float = setting(0.0, "Share of pairs seen as the scan alone.", high=0.9)
    drop_scan: float = setting(0.0, "Share of pairs seen as the photo alone.", high=0.9)

    # Learning
    class_weights: bool = setting(False, "Weigh the loss by inverse class frequency.")
    focal_gamma: float = setting(0.0, "Focal loss's gamma; 0 is cross-entropy.", high=10)
    dcca_weight: float = setting(0.0, "Reward for correlating a pair's features.", high=100)
    optimiser: str = setting("adamw", "The optimiser.", ("adam", "adamw"))
    learning_rate: float = setting(1e-3, "The highest learning rate.", low=1e-8, high=1)
    weight_decay: float = setting(0.01, "Weight decay.", high=1)
    schedule: str = setting(
        "cosine", "How the rate falls.", ("cosine", "plateau", "step", "constant")
    )
    average_weights: bool = setting(False, "Keep a moving average of the weights.")
    batch_size: int = setting(16, "Images per step, over all processes.", low=2, high=4096)
    epochs: int = setting(5, "Passes over the training images, at most.", low=1, high=10_000)
    epoch_size: int = setting(0, "Images drawn per epoch; 0 is as many as there are.")
    patience: int = setting(0, "Stop after this many epochs with no gain; 0 never does.")
    seed: int = setting(0, "Seeds the split, the order and the weights.", high=2**31 - 1)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, choices = getattr(self, each.name), each.metadata["choices"]
            low, high = each.metadata["range"]
            if choices and value not in choices:
                raise TrainingError(f"{each.name} is {value!r}. Choose from: {', '.join(choices)}.")
            if not isinstance(each.default, str) and not low <= value <= high:
                raise TrainingError(f"{each.name} is {value}. It must be from {low} to {high}.")
        if self.streams != "auto" and not set(self.stream_names) <= set(STREAMS):
            raise TrainingError(f"streams is {self.streams!r}. Join any of: {', '.join(STREAMS)}.")
        counts = {len(self.stream_names), len(self.backbones)} - {1}
        if len(counts) > 1:
            raise TrainingError(f"Give one backbone, or one for each of {self.streams}.")
        if self.train_share + self.val_share > 1 + 1e-9 or self.drop_photo + self.drop_scan >= 1:
            raise TrainingError(
                "train_share with val_share, and drop_photo with drop_scan, must each stay under 1."
            )

    def changed(self, texts: Mapping[str, str]) -> Self:
        """With some settings replaced by values as a user types them."""
        types: dict[str, type] = {each.name: type(each.default) for each in fields(self)}
        values: dict[str, Any] = {}
        for typed, text in texts.items():
            name = typed.strip().lower().replace("-", "_")
            if name not in types:
                raise TrainingError(
                    f"There is no setting {typed!r}. There are: {', '.join(types)}."
                )
            try:
                values[name] = SWITCH[text.lower()] if types[name] is bool else types[name](text)
            except (KeyError, ValueError):
                wanted = {bool: "true or false", int: "a whole number"}.get(types[name], "a number")
                raise TrainingError(f"{name} is {text!r}. It must be {wanted}.") from None
        return replace(self, **values)

    def stored(self) -> dict[str, Any]:
        """As files hold them. A setting that release 0.1.0 lacks is there only if it is in use."""
        return {name: value for name, value in asdict(self).items() if value or name not in LATER}

    @property
    def stream_names(self) -> tuple[str, ...]:
        return tuple(self.streams.split("+"))

    @property
    def backbones(self) -> tuple[Backbone, ...]:
        return tuple(find_backbone(name) for name in self.backbone.split("+"))

    @property
    def paired(self) -> bool:
        return {"photo", "scan"} <= set(self.stream_names)

    @property
    def fractions(self) -> tuple[float, float, float]:
        rest = round(1 - self.train_share - self.val_share, 9)  # or 0.85 and 0.15 leave a sliver
        return self.train_share, self.val_share, max(0, rest)
