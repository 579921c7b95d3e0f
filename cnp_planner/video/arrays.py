"""Prediction and interpolation on arrays of frames."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from cnp_planner import schema
from cnp_planner.video.generation import STEPS, Generator
from cnp_planner.video.inputs import CLIP, FRAME, as_batch
from cnp_planner.video.model import Model, PathLike
from cnp_planner.video.pixels import to_frames

MAX_COUNT = 100_000


def predict(
    frames: ArrayLike,
    count: int,
    *,
    model: Model | PathLike | None = None,
    seed: int = 0,
    steps: int = STEPS,
    fade: bool = True,
) -> np.ndarray:
    """The `count` frames that follow a clip of two or more, as uint8 (count, height, width, channels).

    `frames` is (time, height, width, channels), or grey without the last axis. A batch has a fifth axis in front, as
    then has the result. `steps` is the number of evaluations of the field for each frame. With `fade`, later frames
    fade to the mean of the clip's last ten, as fast as the model's own errors on the clip call for.
    """
    clips, batched = as_batch(frames, "frames", CLIP)
    if clips.shape[1] < 2:
        raise ValueError(f"prediction needs at least 2 frames to see the motion, got {clips.shape[1]}")
    generator = Generator(model, seed, steps)
    count = schema.integer(count, "count", 0, MAX_COUNT)
    made = _gather(generator.after(clips, count, fade), count, clips[:, 0].shape)
    return made if batched else made[0]


def interpolate(
    first: ArrayLike,
    last: ArrayLike,
    count: int,
    *,
    model: Model | PathLike | None = None,
    seed: int = 0,
    steps: int = STEPS,
) -> np.ndarray:
    """`count` evenly spaced frames between two, as uint8 (count, height, width, channels).

    Each of the two is (height, width, channels), or grey without the last axis. A batch has a fourth axis in front,
    and its result a fifth.
    """
    firsts, batched = as_batch(first, "first", FRAME)
    lasts, _ = as_batch(last, "last", FRAME)
    if firsts.shape != lasts.shape:
        shapes = [frames.shape if batched else frames.shape[1:] for frames in (firsts, lasts)]
        raise ValueError(f"first and last must have one shape, got {shapes[0]} and {shapes[1]}")
    generator = Generator(model, seed, steps)
    count = schema.integer(count, "count", 0, MAX_COUNT)
    made = _gather(generator.between(generator.planes(firsts), generator.planes(lasts), count), count, firsts.shape)
    return made if batched else made[0]


def _gather(made: Iterable[Tensor], count: int, shape: tuple[int, ...]) -> np.ndarray:
    clips = np.empty((shape[0], count, *shape[1:]), np.uint8)
    for index, planes in enumerate(made):
        clips[:, index] = to_frames(planes, clips.dtype)
    return clips
