"""A timm network, tapped at strides 4, 8, 16 and 32."""

from __future__ import annotations

from typing import Any

import timm
import torch
from torch import Tensor, nn

from crowd_nodes.common.errors import InputError
from crowd_nodes.learning.networks.layers import Pixels


class _FloatDepthwise(nn.Conv2d):
    """On a CPU, the bf16 gradient of a 5x5 or strided depthwise convolution is up to 17 times slower than in fp32."""

    def forward(self, input: Tensor) -> Tensor:
        if input.dtype != torch.bfloat16 or input.is_cuda:
            return super().forward(input)
        with torch.autocast("cpu", enabled=False):
            return super().forward(input.float()).to(input.dtype)


class Backbone(nn.Module):
    """BGR bytes to features by stride; `channels` gives the width of each."""

    def __init__(self, name: str, deepest_stride: int, pretrained: bool) -> None:
        super().__init__()
        strides = [stride for stride in (4, 8, 16, 32) if stride <= deepest_stride]
        self.network = _create(name, strides, pretrained)
        with torch.no_grad():
            taps = self.network.eval()(torch.zeros(1, 3, 64, 64))
        self.network.train()
        self.channels = {stride: int(tap.shape[1]) for stride, tap in zip(strides, taps, strict=True)}
        source = self.network.pretrained_cfg
        self.pixels = Pixels(85 * sum(source["mean"]), 85 * sum(source["std"]))
        stem = next(layer for layer in self.network.modules() if isinstance(layer, nn.Conv2d))
        with torch.no_grad():  # the published weights expect RGB
            stem.weight.copy_(stem.weight.flip(1))
        for layer in self.network.modules():
            if type(layer) is nn.Conv2d and layer.groups > 1 and (layer.kernel_size[0] > 3 or layer.stride[0] > 1):
                layer.__class__ = _FloatDepthwise

    def forward(self, images: Tensor) -> dict[int, Tensor]:
        return dict(zip(self.channels, self.network(self.pixels(images)), strict=True))


def _create(name: str, strides: list[int], pretrained: bool) -> Any:
    if not timm.is_model(name):
        raise InputError(f"backbone {name!r} is not a timm model")
    options: dict[str, Any] = {"features_only": True, "exportable": True}
    try:
        whole: Any = timm.create_model(name, **options)
        reductions = whole.feature_info.reduction()
        options["out_indices"] = [reductions.index(stride) for stride in strides]
        network: Any = timm.create_model(name, pretrained=pretrained, **options)
    except (RuntimeError, ValueError, OSError) as error:
        raise InputError(f"backbone {name!r} cannot be loaded with features at strides {strides}: {error}") from error
    if "efficientnetv2_s" in name:
        # The paper's Table 1 taps 128 channels at stride 16: one stage before timm's own tap.
        network.blocks[4], network.blocks[5] = nn.Identity(), nn.Sequential(network.blocks[4], network.blocks[5])
    if isinstance(getattr(network, "blocks", None), nn.Sequential):
        # timm's MobileNets and EfficientNets would otherwise run, and store, the stages past the last tap.
        network.blocks = network.blocks[: network.feature_info.get("stage")[-1]]
    return network
