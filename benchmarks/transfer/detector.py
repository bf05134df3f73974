"""A small window detector. At every fourth pixel it says how near a centre is, and how far the four sides are."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

STRIDE = 4

_WIDTHS = (16, 32, 48, 64, 96)
_PYRAMID_WIDTH = 32
_THRESHOLD = 0.3


def _layer(inputs: int, outputs: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]


class Detector(nn.Module):
    """Five stages that halve the picture, and a feature pyramid back up to the second."""

    def __init__(self) -> None:
        super().__init__()
        self.stages, self.sideways, self.merges = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        channels = 3
        for width in _WIDTHS:
            self.stages.append(nn.Sequential(*_layer(channels, width, stride=2), *_layer(width, width)))
            channels = width
        for width in _WIDTHS[:0:-1]:
            self.sideways.append(nn.Conv2d(width, _PYRAMID_WIDTH, 1))
            self.merges.append(nn.Sequential(*_layer(_PYRAMID_WIDTH, _PYRAMID_WIDTH)))
        self.head = nn.Sequential(*_layer(_PYRAMID_WIDTH, _PYRAMID_WIDTH), nn.Conv2d(_PYRAMID_WIDTH, 5, 1))
        nn.init.constant_(self.head[-1].bias[:1], -4)  # centres are rare

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """From bytes by batch, row, column and colour, to centre logits and distances in pixels."""
        features = [1 - pixels.permute(0, 3, 1, 2) / 128]
        for stage in self.stages:
            features.append(stage(features[-1]))
        merged = None
        for feature, sideways, merge in zip(features[:1:-1], self.sideways, self.merges, strict=True):
            own = sideways(feature)
            merged = merge(own if merged is None else own + functional.interpolate(merged, own.shape[2:]))
        output = self.head(merged).float()
        return output[:, 0], 16 * output[:, 1:].clamp(max=4).exp()

    @torch.no_grad()
    def boxes(self, pixels: np.ndarray) -> list[list[float]]:
        """The windows of one picture, on the 0-1000 grid."""
        logits, distances = self(torch.tensor(pixels, device=self.head[-1].bias.device)[None])
        is_peak = (logits == functional.max_pool2d(logits, 5, stride=1, padding=2)) & (logits.sigmoid() > _THRESHOLD)
        centres = STRIDE * (is_peak[0].nonzero().flip(1) + 0.5)
        sides = distances[0][:, is_peak[0]].T
        corners = torch.hstack([centres - sides[:, :2], centres + sides[:, 2:]]).cpu().numpy()
        return (1000 * corners / (pixels.shape[1::-1] * 2)).tolist()
