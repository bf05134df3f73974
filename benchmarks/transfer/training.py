"""Trains the detector from scratch on random crops, with no other augmentation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from benchmarks.transfer.detector import STRIDE, Detector

_CROP = 192
_BATCH = 16


class Picture(NamedTuple):
    pixels: np.ndarray
    truth: list[dict]


def _targets(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of a crop, its nearness to a centre of `boxes`, and its distances to that box's sides."""
    cells = STRIDE * (np.indices((_CROP // STRIDE,) * 2)[::-1] + 0.5)
    boxes = boxes[(boxes[:, 2:] > 0).all(axis=1) & (boxes[:, :2] < _CROP).all(axis=1)]
    if not len(boxes):
        return np.zeros(cells.shape[1:]), np.ones((4, *cells.shape[1:]))
    starts, ends = boxes[:, :2, None, None], boxes[:, 2:, None, None]
    offsets = (cells - (starts + ends) / 2) / np.maximum(ends - starts, 12)
    nearness = np.exp(-18 * (offsets**2).sum(axis=1))
    owners = boxes[nearness.argmax(axis=0)].transpose(2, 0, 1)
    return nearness.max(axis=0), np.vstack([cells - owners[:2], owners[2:] - cells])


def _crop(picture: Picture, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    size = picture.pixels.shape[1::-1]
    x, y = (int(rng.integers(max(1, side - _CROP + 1))) for side in size)
    pixels = picture.pixels[y : y + _CROP, x : x + _CROP]
    pixels = np.pad(pixels, [(0, _CROP - pixels.shape[0]), (0, _CROP - pixels.shape[1]), (0, 0)], constant_values=255)
    boxes = np.array([one["bbox_2d"] for one in picture.truth]).reshape(-1, 4) * (size * 2) / 1000 - (x, y, x, y)
    return pixels, *(target.astype(np.float32) for target in _targets(boxes))


def train(pictures: Sequence[Picture], steps: int, seed: int) -> Detector:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    detector = Detector().to(device, memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(detector.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=3e-3, total_steps=steps)
    has_fast_halves = device == "cpu" and torch.cpu._is_avx512_bf16_supported()  # they halve the time
    for _ in range(steps):
        crops = [_crop(pictures[index], rng) for index in rng.integers(len(pictures), size=_BATCH)]
        pixels, nearness, distances = (torch.tensor(np.stack(part), device=device) for part in zip(*crops, strict=True))
        with torch.autocast("cpu", torch.bfloat16, enabled=has_fast_halves):
            logits, guesses = detector(pixels)
        weights = torch.where(nearness > 0.3, nearness, 0)
        errors = (guesses - distances).abs().sum(dim=1) / distances.sum(dim=1).clamp(min=8)
        side_loss = (errors * weights).sum() / weights.sum().clamp(min=1)
        loss = side_loss + 20 * functional.binary_cross_entropy_with_logits(logits, nearness)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return detector.eval()
