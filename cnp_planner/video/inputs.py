"""Frames as callers hold them: arrays, tensors, Pillow images, and lists of those."""

from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor

FRAME = ("height", "width")
CLIP = ("time", "height", "width")
CHANNELS = (1, 3, 4)
MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def as_batch(value: Any, name: str, axes: tuple[str, ...]) -> tuple[np.ndarray, bool]:
    """The value with axes for the batch and the channels, and whether it came as a batch."""
    array = _as_array(value, name)
    if axes == CLIP and array.ndim == 3 and array.shape[2] in CHANNELS and array.shape[1] > max(CHANNELS):
        raise ValueError(
            f"{name} has the shape of a single frame, {array.shape}, but must be a clip. "
            "If it is a grey clip that narrow, add a last axis of 1"
        )
    full = array[..., None] if array.ndim == len(axes) else array
    if full.ndim - len(axes) not in (1, 2) or full.shape[-1] not in CHANNELS or 0 in full.shape:
        raise ValueError(
            f"{name} must have the shape ({', '.join(axes)}, channels) with 1, 3 or 4 channels and no empty axis, "
            f"got {array.shape}"
        )
    batched = full.ndim == len(axes) + 2
    return full if batched else full[None], batched


def channels_of(image: Image.Image) -> int:
    if image.has_transparency_data:
        return 4
    grey = image.mode[0] in "1LIF" and image.mode != "LAB"
    return 1 if grey else 3


def _as_array(value: Any, name: str) -> np.ndarray:
    if isinstance(value, list | tuple) and value:
        parts = [_as_array(part, name) for part in value]
        if len(kinds := {f"{part.dtype} {part.shape}" for part in parts}) > 1:
            raise ValueError(f"{name} holds frames of mixed sizes or types: {' and '.join(sorted(kinds)[:2])}")
        return np.stack(parts)
    if isinstance(value, Image.Image) and value.mode[0] not in "IF":  # Its own bytes may be a palette's, or CMYK.
        value = value.convert(MODES[channels_of(value)])
    if isinstance(value, Tensor):
        value = (value.float() if value.is_floating_point() else value).numpy(force=True)
    if (array := np.asarray(value)).dtype not in (np.uint8, np.uint16):
        got = type(value).__name__ if array.ndim == 0 else array.dtype
        advice = ". For floats from 0 to 1, use (255 * x).round().astype('uint8')" if array.dtype.kind == "f" else ""
        raise ValueError(f"{name} must be an array of uint8 (0 to 255) or uint16 (0 to 65535), got {got}{advice}")
    return array
