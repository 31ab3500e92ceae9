import warnings
from argparse import Namespace
from dataclasses import replace

import pytest
import timm
import torch

from engine.errors import ModelError
from engine.models.branches import branches, head_design
from engine.models.building import new_network, own_weights, trained_network
from engine.models.calibration import Calibration
from engine.models.model import Model
from engine.models.recipes import RECIPES
from engine.networks.backbones import BACKBONES, find_backbone
from engine.networks.design import EncoderDesign
from engine.networks.encoder import Encoder
from engine.networks.network import Network


def untrained(settings, outputs):
    encoders = [Encoder(branch.encoder, None) for branch in branches(settings)]
    return Network(encoders, head_design(settings, outputs))


def count(parameters):
    return sum(parameter.numel() for parameter in parameters)


def images(size, number=2):
    return torch.randint(256, (number, size, size, 3), generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(
    "backbone", [b for b in BACKBONES.values() if b.width < 1024], ids=lambda b: b.name
)
def test_each_record_describes_its_network_and_every_adapter_learns(backbone):
    size, tuning = 3 * backbone.stride, "lora" if backbone.lora_targets else "full"
    design = EncoderDesign(backbone, size, pooling="all", depth=2, tuning=tuning)
    encoder = Encoder(design, None)
    tokens = encoder.trunk(images(size))
    assert encoder.as_grid(tokens).shape[2:] == (3, 3)
    assert encoder.get_submodule(encoder.cam_layer) is not None
    features = encoder.crown(tokens)
    assert features.shape == (2, design.width)
    (features * torch.randn_like(features)).sum().backward()
    learning = {name: p for name, p in encoder.named_parameters() if p.requires_grad}
    assert learning
    assert all(p.grad is not None for p in learning.values())
    assert all(p.grad.abs().max() > 0 for name, p in learning.items() if "lora_B" in name)


def test_rht_net_has_the_papers_layer_shapes():
    network = untrained(replace(RECIPES["rht-net"].settings, streams="photo"), 9).eval()
    (encoder,), shapes = network.branches, []
    layers = [*encoder.body, *encoder.top.transformer.layers[:3], *network.head.classifier[1::3]]
    for layer in layers:
        layer.register_forward_hook(lambda _, inputs, out: shapes.append(tuple(out.shape[1:])))
    network([images(224, 1)], torch.ones(1, 1, dtype=torch.bool))
    maps = [(64, 112, 112), (128, 56, 56), (256, 28, 28), (512, 14, 14)]
    assert shapes == [*maps, *[(196, 768)] * 3, (512,), (9,)]
    assert count(network.parameters()) == pytest.approx(22e6, rel=0.03)


def test_two_retfound_encoders_have_the_papers_adapters():
    settings = replace(RECIPES["lora-dcca"].settings, backbone="retfound-cfp+retfound-oct")
    with torch.device("meta"), warnings.catch_warnings(action="ignore"):
        network = untrained(settings, 4)
    adapters = {n: p for n, p in network.encoders.named_parameters() if p.requires_grad}
    assert count(adapters.values()) == 786_432
    assert {name.split(".")[-4] for name in adapters} == {"q", "v"}
    assert count(network.parameters()) == pytest.approx(609e6, rel=0.005)
    assert count(p for p in network.parameters() if p.requires_grad) == pytest.approx(3e6, rel=0.05)


@pytest.mark.parametrize("targets", ["wide", "query-value"])
@pytest.mark.parametrize("local", [False, True])
def test_adapters_all_learn_and_load_merged_with_pefts_own_output(
    targets, local, reference, tiny, tmp_path
):
    torch.save(reference.state_dict(), tmp_path / "local.pth")
    source = {"backbone": "deit-s", "checkpoint": str(tmp_path / "local.pth")} if local else {}
    settings = tiny("lora", kind="fundus", streams="photo", lora_targets=targets, **source)
    network = new_network(settings, 2).eval()
    (encoder,) = network.branches
    adapters, batch = (
        [p for p in encoder.parameters() if p.requires_grad],
        images(encoder.design.size),
    )
    for adapter in adapters:
        torch.nn.init.normal_(adapter, std=0.05)
    trained = encoder(batch)
    (trained * torch.randn_like(trained)).sum().backward()
    assert len(adapters) == 8
    assert all(adapter.grad.abs().max() > 0 for adapter in adapters)

    weights = {name: value.numpy() for name, value in own_weights(network, settings).items()}
    model = Model("m", ("a", "b"), False, settings, Calibration((1, 1), (0, 0)))
    (tmp_path / "local.pth").unlink()
    loaded = trained_network(model.save_new(tmp_path / "m.eyedx", weights))
    assert torch.allclose(loaded.branches[0](batch), trained, atol=1e-3)


@pytest.fixture(scope="module")
def reference():
    return timm.create_model("deit_small_patch16_224", num_classes=0).eval()


def test_a_retfound_format_checkpoint_gives_the_networks_own_features(reference, tmp_path):
    decoder = {"mask_token": torch.zeros(1), "decoder_embed.weight": torch.zeros(1)}
    saved = {"model": reference.state_dict() | decoder, "args": Namespace(lr=1), "epoch": 3}
    torch.save(saved, tmp_path / "mae.pth")
    design = EncoderDesign(BACKBONES["deit-s"], 224, tuning="lora", lora_targets="query-value")
    encoder, batch = Encoder(design, tmp_path / "mae.pth").eval(), images(224, 1)
    expected = reference(((batch - encoder.mean) / encoder.deviation).permute(0, 3, 1, 2))
    assert torch.allclose(encoder(batch), expected, atol=1e-4)


@pytest.mark.parametrize("fault", ["missing", "extra", "code", "text"])
def test_a_checkpoint_that_does_not_fit_exactly_is_refused(fault, reference, tmp_path):
    state = reference.state_dict()
    if fault == "missing":
        del state["blocks.7.mlp.fc1.bias"]
    state |= {"extra": {"blocks.12.norm1.bias": torch.zeros(1)}, "code": {"f": print}}.get(
        fault, {}
    )
    torch.save({"model": state}, tmp_path / "bad.pth")
    if fault == "text":
        (tmp_path / "bad.pth").write_text("hello, this is no checkpoint")
    with pytest.raises(ModelError, match=r"bad\.pth"):
        Encoder(EncoderDesign(BACKBONES["deit-s"], 32), tmp_path / "bad.pth")


def test_a_backbone_is_found_by_any_of_its_names():
    tagged = "vit_small_patch14_reg4_dinov2.lvd142m"
    for name in "DINOv2-S", tagged, f"timm/{tagged}", tagged.split(".")[0]:
        assert find_backbone(name).name == "dinov2-s"
    with pytest.raises(ModelError, match="Choose from: dinov2-s"):
        find_backbone("resnet")


@pytest.mark.parametrize(("size", "fused"), [(224, False), (384, True)])
def test_unfused_attention_gives_the_same_features_and_spares_large_inputs(size, fused):
    encoder = Encoder(EncoderDesign(BACKBONES["deit-s"], size, pooling="all", depth=2), None)
    before = encoder(images(size))
    encoder.unfuse_attention()
    assert encoder.top.blocks[0].attn.fused_attn == fused
    torch.testing.assert_close(encoder(images(size)), before)
