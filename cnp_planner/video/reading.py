"""Reading a clip frame by frame: a video, an animated picture, or a folder of pictures."""

import errno
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from cnp_planner.video.inputs import MODES, channels_of
from cnp_planner.video.model import PathLike

PICTURES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
TIFFS = {".tif", ".tiff"}  # FFmpeg would read only the first page of a stack.
ANIMATIONS = {".gif", ".webp"}
VIDEOS = {".apng", ".avi", ".flv", ".gif", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts"}
VIDEOS |= {".webm", ".wmv", ".y4m"}
FORMATS = {(1, 1): "gray", (3, 1): "rgb24", (4, 1): "rgba", (1, 2): "gray16le", (3, 2): "rgb48le", (4, 2): "rgba64le"}
"""FFmpeg's names for each number of channels and bytes a channel."""
WEBM_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own decoders ignore the alpha channel.
DEFAULT_RATE = Fraction(25)
GIF_DELAY = 100  # Milliseconds, which players give a frame that asks for none.
GIF_TRAILER = b";"
RIFF_HEADER = struct.Struct("<4sI")  # Its name, and the size of the rest of the file.
MAX_PIXELS = 8192 * 8192


class Frame(NamedTuple):
    """Upright (height, width, channels) uint8 or uint16 pixels, shown from `time` for about `duration` seconds.

    `aspect` is a pixel's width over its height.
    """

    pixels: np.ndarray
    time: Fraction
    duration: Fraction
    aspect: Fraction = Fraction(1)


def read_frames(path: PathLike) -> Iterator[Frame]:
    """Stream a clip's frames, all of one shape and type. A fault raises a ValueError when it is reached."""
    path = Path(path).expanduser()
    if path.is_dir() or path.suffix.lower() in TIFFS:
        yield from _picture_frames(path)
        return
    with _naming(path):
        shape = None
        for index, frame in enumerate(_animation(path) if path.suffix.lower() in ANIMATIONS else _video(path)):
            shape = shape or frame.pixels.shape
            if frame.pixels.shape != shape:
                sizes = f"{frame.pixels.shape[1]}x{frame.pixels.shape[0]}, but the first is {shape[1]}x{shape[0]}"
                raise ValueError(f"it has mixed sizes: frame {index + 1} is {sizes}")
            yield frame
        if shape is None:
            raise ValueError("it has no frames")


def read_clip(path: PathLike) -> np.ndarray:
    """All of a clip, as (time, height, width, channels)."""
    return np.stack([frame.pixels for frame in read_frames(path)])


def find_clips(path: PathLike) -> list[Path]:
    """The videos and the folders of frames at or under a path. Beside a video, pictures are not taken for frames."""
    path = Path(path).expanduser()
    if path.is_file():
        return [path]
    with _naming(path):
        entries = _entries(path)
    clips = [entry for entry in entries if entry.suffix.lower() in VIDEOS and not entry.is_dir()]
    folders = [entry for entry in entries if entry.is_dir() and not path.resolve().is_relative_to(entry.resolve())]
    clips += [clip for folder in folders for clip in find_clips(folder)]
    return clips or ([path] if any(entry.suffix.lower() in PICTURES for entry in entries) else [])


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files, and with `f2` before `f10`."""

    def order(entry: Path) -> list[Any]:
        return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", entry.name.lower()))]

    return sorted(sorted(entry for entry in folder.iterdir() if not entry.name.startswith(".")), key=order)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except struct.error:  # From Pillow, for a field that is cut short.
        raise ValueError(f"cannot read {path}: it is truncated or damaged") from None
    except (av.FFmpegError, OSError, ValueError, SyntaxError, IndexError, Image.DecompressionBombError) as error:
        unreadable = isinstance(error, av.InvalidDataError | av.EOFError | Image.UnidentifiedImageError)
        unreadable |= getattr(error, "errno", None) == errno.EIO  # Which FFmpeg gives for a cut Matroska header.
        if unreadable or "decoder object" in str(error):  # And Pillow for a cut WebP.
            raise ValueError(f"cannot read {path}: it is truncated, damaged, or not a video or picture") from None
        raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise ValueError(f"its frames of {width}x{height} are larger than the limit of {MAX_PIXELS:,} pixels")


def open_media(path: Path) -> Any:
    """The path is never taken for a URL or a pattern, and a playlist in it can reach only files."""
    return av.open(
        f"file:{path}", options={"protocol_whitelist": "file", "pattern_type": "none"}, metadata_errors="ignore"
    )


def _video(path: Path) -> Iterator[Frame]:
    with open_media(path) as container:
        if (stream := container.streams.best("video")) is None or stream.codec_context is None:
            raise ValueError("it has no video that can be decoded")
        _check_size(stream.width, stream.height)
        period = 1 / Fraction(stream.average_rate or stream.guessed_rate or DEFAULT_RATE)
        aspect = Fraction(stream.sample_aspect_ratio or 1)
        converter = av.video.reformatter.VideoReformatter()
        layout = None
        start = None
        time = -period
        for frame in _decode(path, container, stream, period):
            layout = layout or _layout(frame.format)
            pixels = np.atleast_3d(converter.reformat(frame, format=layout).to_ndarray())
            shuffled = container.format.name == "avi" and stream.codec_context.has_b_frames  # Stamped as decoded.
            stamp = time + period if frame.pts is None or shuffled else frame.pts * stream.time_base
            start = stamp if start is None else start
            time = stamp - start if stamp - start > time else time + period
            pixels, turned = _upright(pixels, frame)
            yield Frame(pixels, time, period, 1 / aspect if turned else aspect)


def _decode(path: Path, container: Any, stream: Any, period: Fraction) -> Iterator[Any]:
    """FFmpeg ends quietly where a file was cut, so what was read is held against what the header promised."""
    decoder = stream
    if stream.codec_context.name in WEBM_ALPHA and "alpha_mode" in map(str.lower, stream.metadata):
        decoder = av.CodecContext.create(WEBM_ALPHA[stream.codec_context.name], "r")
    packets = 0
    end = Fraction(0)
    for packet in container.demux():
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None:
            end = max(end, (stamp + (packet.duration or 0)) * packet.time_base)
        if packet.stream is not stream:
            continue
        if packet.size > 0:
            packets += 1
        frames = decoder.decode(packet)
        if packet.is_corrupt or any(frame.is_corrupt for frame in frames):
            raise ValueError(f"it is truncated or damaged near frame {packets}")
        yield from frames
    if end < _promised_end(path, container, stream, packets, period):
        raise ValueError(f"it is truncated: it ends after {packets} frames, before the end that its header gives")


def _promised_end(path: Path, container: Any, stream: Any, packets: int, period: Fraction) -> Fraction:
    """The time that the packets of a whole file reach. It is 0 where the file is known to be whole."""
    if "matroska" in container.format.name:
        return Fraction(container.duration or 0, av.time_base) - period
    if packets >= stream.frames:
        return Fraction(0)
    if container.format.name != "avi":
        return (stream.duration or 0) * stream.time_base - period / 2
    # An AVI counts dropped frames, which have no packet. Only the size in its header, which PyAV does not give,
    # tells a cut from frames that were dropped at the end.
    with path.open("rb") as file:
        _, size = RIFF_HEADER.unpack(file.read(RIFF_HEADER.size))
    if RIFF_HEADER.size + size == path.stat().st_size:
        return Fraction(0)
    return (stream.frames - Fraction(1, 2)) * stream.time_base


def _layout(form: Any) -> str:
    alpha = form.has_palette or any(component.is_alpha for component in form.components)
    colours = 1 if len(form.components) == 1 else 3
    channels = 4 if alpha else colours
    depth = 2 if any(component.bits > 8 for component in form.components) else 1
    return FORMATS[channels, depth]


def _upright(pixels: np.ndarray, frame: Any) -> tuple[np.ndarray, bool]:
    """Apply the display matrix, which may mirror as well as turn. Also says whether rows became columns."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return pixels, False
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if turned := abs(b) > abs(a):
        pixels = pixels.swapaxes(0, 1)
        a = c
        d = b
    return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]), turned


def _animation(path: Path) -> Iterator[Frame]:
    with Image.open(path) as image:
        _check_size(*image.size)
        if image.format == "GIF":
            _check_trailer(path)
        mode = "RGBA" if image.has_transparency_data else "RGB"
        time = Fraction(0)
        for picture in ImageSequence.Iterator(image):
            pixels = np.asarray(picture.convert(mode))
            duration = Fraction(round(picture.info.get("duration", 0)) or GIF_DELAY, 1000)
            yield Frame(pixels, time, duration)
            time += duration


def _check_trailer(gif: Path) -> None:
    """Pillow and FFmpeg both take a cut between two frames for the end."""
    with gif.open("rb") as file:
        file.seek(-min(gif.stat().st_size, 256), os.SEEK_END)
        if not file.read().rstrip(b"\0\r\n").endswith(GIF_TRAILER):
            raise ValueError("it is truncated: the mark that ends a GIF is missing")


def _picture_frames(path: Path) -> Iterator[Frame]:
    """Every header is read first, so that all frames can take the richest layout among them."""
    with _naming(path):
        entries = _entries(path) if path.is_dir() else [path]
        if not (files := [entry for entry in entries if entry.suffix.lower() in PICTURES]):
            raise ValueError(f"it holds no frames: no {', '.join(sorted(PICTURES))} files")
    layouts = {_picture_layout(file) for file in files}
    channels = max(layout[0] for layout in layouts)
    depth = max(layout[1] for layout in layouts)
    size = None
    for index, file in enumerate(files):
        with _naming(file):
            pixels = _picture(file, channels, depth)
            size = size or pixels.shape
            if pixels.shape != size:
                sizes = f"{pixels.shape[1]}x{pixels.shape[0]}, but {files[0].name} is {size[1]}x{size[0]}"
                raise ValueError(f"the frames have mixed sizes: it is {sizes}")
        yield Frame(pixels, index / DEFAULT_RATE, 1 / DEFAULT_RATE)


def _picture_layout(file: Path) -> tuple[int, int]:
    with _naming(file), Image.open(file) as image:
        _check_size(*image.size)
        if image.format == "TIFF" and (image.mode in ("I", "F") or getattr(image, "is_animated", False)):
            raise ValueError("a TIFF must have one page, of 8 or 16 unsigned bits: save the frames so, in a folder")
        deep = image.mode[0] in "IF" or any(";16" in str(tile.args) for tile in image.tile)
        return channels_of(image), 2 if deep else 1


def _picture(file: Path, channels: int, depth: int) -> np.ndarray:
    if depth == 2:  # Pillow would cut 16-bit colour to 8 bits.
        with open_media(file) as container:
            if (frame := next(container.decode(video=0), None)) is None:
                raise ValueError("it is truncated or damaged")
            return _upright(np.atleast_3d(frame.to_ndarray(format=FORMATS[channels, depth])), frame)[0]
    with Image.open(file) as image:
        upright = ImageOps.exif_transpose(image)
        return np.atleast_3d(np.asarray(upright.convert(MODES[channels])))
