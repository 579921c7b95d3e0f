"""The video benchmark's three measures, and its optical-flow baselines (OpenCV's DIS)."""

import math
from functools import cache
from typing import Any

import cv2
import numpy as np
import torch
from skimage.metrics import structural_similarity
from torch.nn import functional

from cnp_planner.flow.placement import best_device
from cnp_planner.video.pixels import to_planes
from cnp_planner.video.report import psnr

DINO, DINO_SIDE, DINO_FRAMES = "facebook/dinov2-small", 112, 128
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Scorer:
    """Mean PSNR, SSIM, and the cosine distance between DINOv2's patch features, on DINO_FRAMES of the frames."""

    def __init__(self, truth: np.ndarray, perceptual: bool) -> None:
        self.truth = np.concatenate(truth)
        self.chosen = np.random.default_rng(0).permutation(len(self.truth))[:DINO_FRAMES]
        self.features = features(self.truth[self.chosen]) if perceptual else None

    def score(self, clips: np.ndarray) -> tuple[float, float, float]:
        frames, distance = np.concatenate(clips), math.nan
        ssim = np.mean([structural_similarity(*pair, channel_axis=2) for pair in zip(frames, self.truth, strict=True)])
        if self.features is not None:
            distance = 1 - functional.cosine_similarity(features(frames[self.chosen]), self.features, 2).mean().item()
        return psnr(frames, self.truth), float(ssim), distance


@cache
def _dino() -> Any:
    from transformers import AutoModel

    return AutoModel.from_pretrained(DINO, use_safetensors=True).to(best_device()).eval()


@torch.no_grad()
def features(frames: np.ndarray) -> torch.Tensor:
    mean, deviation = torch.tensor(IMAGENET, device=best_device())[..., None, None]
    planes = functional.interpolate(to_planes(frames, best_device()), DINO_SIDE, mode="bicubic", antialias=True)
    return torch.cat([_dino()(part).last_hidden_state[:, 1:] for part in ((planes - mean) / deviation).split(16)])


def optical_flow(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """For each pixel of `start`, the way to its place in `end`."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    greys = (frame if frame.shape[2] == 1 else cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in (start, end))
    return search.calc(*greys, None)  # type: ignore[call-overload]


def _warp(frame: np.ndarray, shift: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(frame.shape[:2], np.float32)
    moved = cv2.remap(frame, columns + shift[..., 0], rows + shift[..., 1], cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    return np.atleast_3d(moved)


def flow_forward(before: np.ndarray, last: np.ndarray, count: int) -> np.ndarray:
    """Carry the last frame on at constant velocity."""
    back = optical_flow(last, before)
    return np.stack([_warp(last, lead * back) for lead in range(1, count + 1)])


def flow_between(first: np.ndarray, last: np.ndarray, count: int) -> np.ndarray:
    """Warp both ends by a mix of the flows in both directions, and cross-fade them."""
    forth, back, frames = optical_flow(first, last), optical_flow(last, first), []
    for t in (index / (count + 1) for index in range(1, count + 1)):
        motion = (1 - t) * forth - t * back
        frames.append((1 - t) * _warp(first, -t * motion) + t * _warp(last, (1 - t) * motion))
    return np.round(frames).astype(np.uint8)
