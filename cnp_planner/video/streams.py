"""Prediction and interpolation from file to file, holding only a few frames at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from cnp_planner import schema
from cnp_planner.video.arrays import MAX_COUNT
from cnp_planner.video.generation import CONTEXT, STEPS, Generator
from cnp_planner.video.model import Model, PathLike
from cnp_planner.video.pixels import to_frames
from cnp_planner.video.reading import Frame, read_frames
from cnp_planner.video.writing import period_of, write_frames

MAX_FACTOR = 64
MAX_PAIRS = 64


def predict_file(
    clip: PathLike,
    out: PathLike,
    count: int = 10,
    *,
    model: Model | PathLike | None = None,
    seed: int = 0,
    steps: int = STEPS,
    fade: bool = True,
    new_only: bool = False,
    fps: float | None = None,
) -> int:
    """Write the clip, unless `new_only`, and then `count` new frames. Returns the number of frames written."""
    generator = Generator(model, seed, steps)
    count = schema.integer(count, "count", 1, MAX_COUNT)

    def continued() -> Iterator[Frame]:
        context: deque[Frame] = deque(maxlen=CONTEXT)
        for frame in _source(clip, out, fps):
            context.append(frame)
            if not new_only:
                yield frame
        _, time, period, aspect = context[-1]
        start = 0 if new_only else time + period
        pixels = np.stack([frame.pixels for frame in context])
        for index, planes in enumerate(generator.after(pixels[None], count, fade)):
            yield Frame(to_frames(planes, pixels.dtype)[0], start + index * period, period, aspect)

    return _write(out, continued(), None if new_only or fps else clip)


def interpolate_file(
    clip: PathLike,
    out: PathLike,
    factor: int = 2,
    *,
    model: Model | PathLike | None = None,
    seed: int = 0,
    steps: int = STEPS,
    fps: float | None = None,
) -> int:
    """Write the clip at `factor` times its frame rate, with its own frames at their own times. Returns the count."""
    generator = Generator(model, seed, steps)
    factor = schema.integer(factor, "factor", 2, MAX_FACTOR)

    def filled() -> Iterator[Frame]:
        for run in _runs(_source(clip, out, fps), generator.pass_pixels):
            pixels = np.stack([frame.pixels for frame in run])
            planes = generator.planes(pixels)
            made = [to_frames(new, pixels.dtype) for new in generator.between(planes[:-1], planes[1:], factor - 1)]
            for pair, (first, last) in enumerate(pairwise(run)):
                step = (last.time - first.time) / factor
                period = first.duration / factor
                for index, frames in enumerate([pixels, *made]):
                    yield Frame(frames[pair], first.time + index * step, period, first.aspect)
        yield run[-1]._replace(duration=run[-1].duration / factor)

    return _write(out, filled(), None if fps else clip)


def _write(out: PathLike, frames: Iterable[Frame], sound: PathLike | None) -> int:
    shown = tqdm(frames, unit="frame", delay=1, mininterval=1)
    return write_frames(out, shown, None if sound is None else Path(sound).expanduser())


def _source(clip: PathLike, out: PathLike, fps: float | None) -> Iterator[Frame]:
    """The clip's frames, which must be two or more. `fps` replaces their own times."""
    paths = Path(clip).expanduser(), Path(out).expanduser()
    if all(map(Path.exists, paths)) and Path.samefile(*paths):
        raise ValueError(f"{out} is the clip itself: name another file for the result")
    period = None if fps is None else period_of(fps)
    index = 0
    for index, frame in enumerate(read_frames(clip)):
        yield frame if period is None else frame._replace(time=index * period, duration=period)
    if index == 0:
        raise ValueError(f"{clip} has too few frames: 1, and at least 2 are needed")


def _runs(frames: Iterable[Frame], pixels: int) -> Iterator[list[Frame]]:
    """Runs of two frames or more that fill a pass through the networks. Each starts with the last one's end."""
    run: list[Frame] = []
    for frame in frames:
        run.append(frame)
        if len(run) > min(max(pixels // frame.pixels[..., 0].size, 1), MAX_PAIRS):
            yield run
            run = run[-1:]
    if len(run) > 1:
        yield run
