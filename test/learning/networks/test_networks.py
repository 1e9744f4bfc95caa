import dataclasses

import cv2
import numpy as np
import pytest
import torch

from crowd_nodes.common.errors import InputError
from crowd_nodes.crowd.points.localizer import Localizer, LocalizerSettings
from crowd_nodes.inference.catalog import shipped_models
from crowd_nodes.inference.engine import EngineSettings, Session
from crowd_nodes.inference.info import ModelInfo
from crowd_nodes.learning.checkpoint import Checkpoint, read_checkpoint
from crowd_nodes.learning.export.onnx_file import export
from crowd_nodes.learning.networks.build import build_network, eager_model
from crowd_nodes.learning.networks.pdnet import Pdnet
from crowd_nodes.learning.networks.yolo import Yolo
from crowd_nodes.learning.recipe import read_recipe
from crowd_nodes.learning.settings import PdnetDesign, PointTraining, YoloDesign
from crowd_nodes.media.sources import open_source
from crowd_nodes.samples import PLAZA_CLIP

POINTS = {"spacing_px": 4, "merge_radius_px": 4}
BOXES = {"long_side_px": 640, "short_side_px": 320}
BASE_MODEL = {"dilated_fusion": False, "density_branch": False, "density_attention": False}


def test_detector_sizes_are_the_papers():
    published = {"none": 26.88, "ca": 22.47, "cbam": 22.50, "eca": 22.37}
    ours = {
        name: sum(4 * weight.numel() for weight in Yolo(YoloDesign(name)).parameters()) / 2**20 for name in published
    }
    assert ours == pytest.approx(published, rel=0.005)
    # What each module saves is free of the classes and buffers that the paper's total counts.
    saved = {name: ours["none"] - size for name, size in ours.items()}
    assert saved == pytest.approx({name: published["none"] - size for name, size in published.items()}, abs=0.01)


def test_the_papers_pdnet_has_its_taps_and_four_density_scales():
    network = Pdnet(PointTraining(**read_recipe("paper").settings))
    assert network.backbone.channels == {4: 48, 8: 64, 16: 128, 32: 256}
    assert [[branch[0].dilation[0] for branch in fusion.branches] for fusion in network.fusions.values()] == [
        [1, 2, 5],
        [1, 2],
        [1],
    ]
    output = network(torch.zeros(2, 64, 96, 3, dtype=torch.uint8))
    assert output.logit.shape == (2, 8, 12)
    assert {stride: tuple(map_.shape[2:]) for stride, map_ in output.density.items()} == {
        stride: (64 // stride, 96 // stride) for stride in (4, 8, 16, 32)
    }


@pytest.mark.parametrize(
    "design",
    [
        BASE_MODEL,
        BASE_MODEL | {"dilated_fusion": True},
        {"density_attention": False},
        {"points_per_cell": 16, "density_pyramid": True},
        *({**BASE_MODEL, "backbone": name, "deepest_stride": 32} for name in ("vgg16_bn", "resnet50", "densenet161")),
    ],
    ids=str,
)
def test_every_weight_of_each_ablation_and_backbone_is_used(design):
    network = Pdnet(PdnetDesign(**design))
    logit, offset, density, size = network(torch.randint(0, 256, (2, 64, 64, 3), dtype=torch.uint8))
    sum(part.sum() for part in (logit, offset, size, *density.values())).backward()
    assert [name for name, weight in network.named_parameters() if weight.grad is None] == []


@pytest.mark.parametrize("name", ["no_such_net", "vit_tiny_patch16_224"])
def test_an_unusable_backbone_is_refused(name):
    with pytest.raises(InputError, match=name):
        Pdnet(PdnetDesign(backbone=name))


@pytest.mark.parametrize(
    "info",
    [
        ModelInfo("points", 0.5, POINTS, BASE_MODEL),
        ModelInfo("points", 0.5, POINTS, {"backbone": "tf_efficientnetv2_s", "deepest_stride": 32}),
        *(ModelInfo("boxes", 0.5, BOXES, {"attention": name}) for name in ("cbam", "se", "eca")),
    ],
    ids=lambda info: str(info.design),
)
def test_an_export_runs_at_a_size_that_it_was_not_traced_at(tmp_path, info):
    torch.manual_seed(0)
    network, image = build_network(info), np.random.default_rng(0).integers(0, 256, (150, 70, 3), np.uint8)
    for _ in range(20):  # gives the batch norms statistics, without which every output is its bias
        network(torch.randint(0, 256, (2, 64, 64, 3), dtype=torch.uint8))
    export(Checkpoint(info, network.state_dict()), tmp_path / "m.onnx")
    stored = read_checkpoint(str(tmp_path / "m.onnx"))
    in_torch = eager_model(build_network(stored.info, stored.weights), info).run_padded(image)
    in_onnx = Session(tmp_path / "m.onnx", EngineSettings(engine="cpu")).as_model(info.task).run_padded(image)
    for ours, theirs in zip(in_onnx, in_torch, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3 * np.abs(theirs).max())


def test_exported_points_are_torchs(tmp_path):
    stored = read_checkpoint("lite")
    export(stored, tmp_path / "m.onnx")
    image = cv2.resize(next(iter(open_source(PLAZA_CLIP))).image, (701, 523))
    settings = LocalizerSettings(model=str(tmp_path / "m.onnx"), engine="cpu")
    in_onnx = Localizer(settings).locate(image).points
    in_torch = Localizer(settings, eager_model(build_network(stored.info, stored.weights), stored.info)).locate(image)
    assert len(in_onnx) >= 3
    np.testing.assert_allclose(in_onnx.xy, in_torch.points.xy, atol=0.01)
    np.testing.assert_allclose(in_onnx.score, in_torch.points.score, atol=1e-4)


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_comes_back_whole_for_fine_tuning(name):
    stored = read_checkpoint(name)
    image = next(iter(open_source(PLAZA_CLIP))).image[100:356, 200:580]
    in_torch = eager_model(build_network(stored.info, stored.weights), stored.info).run_padded(image)
    in_onnx = Session(shipped_models()[name], EngineSettings(engine="cpu")).as_model(stored.info.task).run_padded(image)
    for ours, theirs in zip(in_onnx, in_torch, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-3 * np.abs(theirs).max())


def test_weights_that_do_not_fit_are_refused():
    stored = read_checkpoint("lite")
    with pytest.raises(InputError, match="do not fit"):
        build_network(dataclasses.replace(stored.info, design=stored.info.design | {"width": 24}), stored.weights)
    with pytest.raises(InputError, match="lacks the weights"):
        build_network(stored.info, {})
