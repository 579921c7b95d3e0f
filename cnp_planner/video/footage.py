"""Footage for training: short grey snippets, cropped where things move, in a reservoir of fixed size."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import numpy as np
from PIL import Image
from tqdm import tqdm

from cnp_planner.video.pixels import luma, to_frames, to_planes
from cnp_planner.video.reading import read_frames

LENGTH = 16  # Frames in a snippet.
LEAST_LENGTH = 3
SIDES = 48, 96  # The least and the greatest side of a snippet.
MAX_CROPS = 4  # Of one run of frames.
HELD_OUT = 10  # One clip in so many is held out.
MAX_HELD_OUT = 128  # Snippets.
LEAST_CLIPS = 5  # With fewer, one run of frames in HELD_OUT is held out in place of whole clips.


class Snippets(NamedTuple):
    """uint8 (snippet, LENGTH, side, side) frames, and how many of each snippet's are real."""

    frames: np.ndarray
    lengths: np.ndarray


class Reservoir:
    """A uniform sample of all the snippets offered, however many."""

    def __init__(self, capacity: int, side: int, rng: np.random.Generator) -> None:
        self.all = Snippets(np.zeros((capacity, LENGTH, side, side), np.uint8), np.zeros(capacity, np.int64))
        self.offered = 0
        self.rng = rng

    def offer(self, snippet: np.ndarray) -> None:
        capacity = len(self.all.lengths)
        place = self.offered if self.offered < capacity else self.rng.integers(self.offered + 1)
        if place < capacity:
            self.all.frames[place, : len(snippet)] = snippet
            self.all.lengths[place] = len(snippet)
        self.offered += 1

    def kept(self) -> Snippets:
        return Snippets(self.all.frames[: self.offered], self.all.lengths[: self.offered])


def gather(clips: list[Path], size: int, megabytes: int, seconds: float, seed: int) -> tuple[Snippets, Snippets]:
    """Snippets to train on and snippets to hold out. Each clip is read for at most its share of the time left."""
    rng = np.random.default_rng(seed)
    side = min(max(size, SIDES[0]), SIDES[1])
    deadline = perf_counter() + seconds
    training = Reservoir(max(megabytes * 2**20 // (LENGTH * side**2), 1), side, rng)
    held_out = Reservoir(MAX_HELD_OUT, side, rng)
    runs = 0
    for number, index in enumerate(tqdm(rng.permutation(len(clips)), desc="reading", unit="clip", mininterval=1)):
        if number >= 2 and perf_counter() > deadline:
            break
        began = perf_counter()
        for run in _runs(clips[index], size):
            turn = number if len(clips) >= LEAST_CLIPS else runs
            reservoir = held_out if turn % HELD_OUT == 1 else training
            runs += 1
            for snippet in _crops(run, side, rng):
                reservoir.offer(snippet)
            if runs >= 2 and perf_counter() - began > (deadline - began) / (len(clips) - number):
                break
    return training.kept(), held_out.kept()


def scaled(pixels: np.ndarray, size: int) -> np.ndarray:
    """A frame's brightness as uint8 (height, width), scaled so that its short side is `size`."""
    if pixels.dtype != np.uint8:
        pixels = to_frames(luma(to_planes(pixels[None])), np.dtype(np.uint8))[0]
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).convert("L")
    width, height = (round(side * size / min(picture.size)) for side in picture.size)
    return np.asarray(picture.resize((width, height), Image.Resampling.BICUBIC))


def _runs(clip: Path, size: int) -> Iterator[np.ndarray]:
    with closing(read_frames(clip)) as frames:  # type: ignore[type-var]
        greys = (scaled(frame.pixels, size) for frame in frames)
        first = True
        while len(run := list(islice(greys, LENGTH))) >= LEAST_LENGTH:
            yield np.stack(run)
            first = False
    if first:
        raise ValueError(f"{clip} has too few frames to train on: {len(run)}, and {LEAST_LENGTH} are needed")


def _crops(run: np.ndarray, side: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Squares about pixels that are drawn by how much they change."""
    run = np.pad(run, [(0, 0), *((0, max(side - length, 0)) for length in run.shape[1:])], "symmetric")
    change = np.square(np.diff(run.astype(np.float32), axis=0)).sum(0, dtype=float) + 1e-3
    count = min(round(change.size / side**2), MAX_CROPS)
    for pixel in rng.choice(change.size, count, p=(change / change.sum()).ravel()):
        top, left = np.clip(np.array(divmod(pixel, change.shape[1])) - side // 2, 0, np.array(change.shape) - side)
        yield run[:, top : top + side, left : left + side]
