"""Between a model's description and its torch network."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import torch
from numpy.typing import NDArray

from engine.errors import ModelError
from engine.models.branches import Branch, branches, head_design
from engine.models.model import Model
from engine.models.settings import Settings
from engine.networks.encoder import Encoder
from engine.networks.network import Network
from engine.networks.tuning import LORA_SCALE, adapted_layers
from engine.networks.weights import weights_file


def new_network(settings: Settings, outputs: int) -> Network:
    """To be trained: pretrained encoders under a random head."""
    encoders = [pretrained_encoder(branch) for branch in branches(settings)]
    return Network(encoders, head_design(settings, outputs))


def pretrained_encoder(branch: Branch) -> Encoder:
    backbone = branch.encoder.backbone
    if branch.checkpoint:
        return Encoder(branch.encoder, Path(branch.checkpoint))
    return Encoder(branch.encoder, weights_file(backbone) if backbone.repository else None)


def trained_network(model: Model) -> Network:
    """Ready to score. Every weight comes from the model file or from its named backbone.

    Adapters are added into their layers, so scoring pays nothing for them, nor for importing peft.
    """
    encoders, adapted = [], []
    for index, branch in enumerate(model.branches):
        design = branch.encoder
        plain = replace(design, tuning="frozen") if design.tuning == "lora" else design
        encoder = Encoder(plain, weights_file(design.backbone) if branch.borrows_weights else None)
        encoders.append(encoder)
        if design.tuning == "lora":
            adapted += [f"encoders.{index}.{name}" for name in adapted_layers(encoder, design)]
    network = Network(encoders, head_design(model.settings, len(model.labels)))
    weights = {name.replace(".base_layer", ""): value for name, value in model.weights().items()}
    try:
        adapters = {
            name: [weights.pop(f"{name}.lora_{half}.default.weight") for half in "BA"]
            for name in adapted
        }
        load_weights(network, model.settings, weights, model.file)
        for name, (up, down) in adapters.items():
            network.get_parameter(f"{name}.weight").data += LORA_SCALE * torch.tensor(up @ down)
    except (KeyError, RuntimeError, ValueError) as error:
        raise _misfit(model.file) from error
    return network.requires_grad_(False).eval()


def own_weights(network: Network, settings: Settings) -> dict[str, torch.Tensor]:
    """What the model file must hold: all but the weights that its backbones publish."""
    borrowed = {
        f"encoders.{index}.{name}"
        for index, branch in enumerate(branches(settings))
        if branch.borrows_weights
        for name, parameter in network.branches[index].named_parameters()
        if not parameter.requires_grad
    }
    return {name: value for name, value in network.state_dict().items() if name not in borrowed}


def load_weights(
    network: Network, settings: Settings, weights: Mapping[str, NDArray], source: Path
) -> None:
    """Strictly: a silent mismatch would leave random weights behind the predictions."""
    expected = {name: tuple(value.shape) for name, value in own_weights(network, settings).items()}
    if expected != {name: value.shape for name, value in weights.items()}:
        raise _misfit(source)
    state = {name: torch.tensor(value) for name, value in weights.items()}
    network.load_state_dict(state, strict=False)


def _misfit(source: Path) -> ModelError:
    return ModelError(
        f"The weights in {source} do not fit this network. "
        "Use the settings that it was trained with, or export the model again."
    )
