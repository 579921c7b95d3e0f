"""Writing a clip frame by frame, beside its path until it is whole. The path's suffix chooses the format."""

import math
import warnings
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import ArrayLike
from PIL import GifImagePlugin, Image

from cnp_planner import schema
from cnp_planner.files import replacing
from cnp_planner.video.inputs import CLIP, as_batch
from cnp_planner.video.model import PathLike
from cnp_planner.video.reading import DEFAULT_RATE, FORMATS, GIF_TRAILER, Frame
from cnp_planner.video.sound import Sound


class Encoding(NamedTuple):
    """FFmpeg's names for a container format and a codec, and the codec's options."""

    container: str
    codec: str
    options: dict[str, str]


H264 = "libx264", {"crf": "15", "preset": "veryfast"}
VP9 = "libvpx-vp9", {"crf": "20", "b": "0", "cpu-used": "5", "deadline": "realtime"}
FFV1: tuple[str, dict[str, str]] = "ffv1", {}
VIDEOS = {
    ".mp4": Encoding("mp4", *H264),
    ".mov": Encoding("mov", *H264),
    ".webm": Encoding("webm", *VP9),
    ".mkv": Encoding("matroska", *FFV1),
    ".avi": Encoding("avi", *FFV1),
}
KEEP_ASPECT = (".mp4", ".mov")  # PyAV cannot record the shape of a pixel in the others.
LOSSLESS = {"rgb24": "bgr0", "rgba": "bgra", "rgb48le": "gbrp16le", "rgba64le": "gbrap16le"}  # FFV1's own layouts.
PNG = {"gray16le": "gray16be", "rgb48le": "rgb48be", "rgba64le": "rgba64be"}
BT709 = 1  # FFmpeg's number for it, in both its tags and its conversions.
TICKS = 10_000  # The least a second, for frames that are unevenly spaced.
MAX_AVI_RATE = 1000
MAX_GIF_DELAY = 2**16 - 1
CLEAR = 255  # A GIF's transparent colour.
RESTORE_BACKGROUND = 2  # The disposal method that clears a GIF's frame before the next.


def write_frames(path: PathLike, frames: Iterable[Frame], sound: Path | None = None) -> int:
    """Write a video, a GIF, or with no suffix a new folder of PNG files. Returns the number of frames.

    A video also gets the sound of the clip `sound`.
    """
    path = Path(path).expanduser().resolve()
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix not in (*VIDEOS, ".gif", ""):
        raise ValueError(f"cannot write {path}: name a {', '.join(VIDEOS)} or .gif file, or a folder with no suffix")
    if not suffix and path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ValueError(f"{path} exists already: name a new folder for the frames, or remove that one")
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        raise ValueError(f"cannot write {path}: there are no frames")
    if first.aspect != 1 and suffix not in KEEP_ASPECT:
        warnings.warn(f"{path.name} will have square pixels, unlike the clip; .mp4 keeps their shape", stacklevel=1)
    frames = chain([first], frames)
    try:
        with replacing(path, folder=not suffix) as partial:
            if suffix in VIDEOS:
                return _video(partial, frames, first, sound, VIDEOS[suffix])
            if suffix == ".gif":
                return _gif(partial, frames)
            return _folder(partial, frames)
    except av.FFmpegError as error:
        raise ValueError(f"cannot write {path}: {error.strerror}") from None


def write_clip(path: PathLike, frames: ArrayLike, fps: float = float(DEFAULT_RATE)) -> None:
    """Write (time, height, width, channels) frames of uint8 or uint16, evenly spaced."""
    clips, batched = as_batch(frames, "frames", CLIP)
    period = period_of(fps)
    if batched:
        raise ValueError(f"frames must be one clip, got a batch of shape {clips.shape}")
    write_frames(path, (Frame(pixels, index * period, period) for index, pixels in enumerate(clips[0])))


def period_of(fps: float) -> Fraction:
    fps = schema.positive(fps, "fps")
    if not 0.001 <= fps <= 1000:
        raise ValueError(f"fps must be from 0.001 to 1000, got {fps:g}")
    return 1 / Fraction(fps).limit_denominator(1001)


def _picture(pixels: np.ndarray) -> Any:
    layout = FORMATS[pixels.shape[2], pixels.itemsize]
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels), layout)


def _video(path: Path, frames: Iterable[Frame], first: Frame, clip: Path | None, encoding: Encoding) -> int:
    form = encoding.container
    lossy = encoding.codec != FFV1[0]
    channels = first.pixels.shape[2]
    rate = (1 / first.duration).limit_denominator(1001)
    tick = _time_base(rate, form)
    timescale = {"movie_timescale": str(tick.denominator)}  # In MP4's default of 1 ms, a briefer last frame is cut off.
    with av.open(f"file:{path}", "w", format=form, container_options=timescale) as container:
        stream = _add_stream(container, encoding, first, rate, tick)
        sound = Sound(clip, container)
        converter = av.video.reformatter.VideoReformatter()
        durations: dict[int, int] = {}  # By time stamp, of the frames that the encoder still holds.

        def encode(picture: Any) -> None:
            for packet in stream.encode(picture):
                packet.duration = durations.pop(packet.pts)
                container.mux(packet)

        stamp = -1
        count = 0
        for pixels, time, duration, _ in frames:
            if lossy and channels == 4 and pixels[..., 3].min() < np.iinfo(pixels.dtype).max:
                warnings.warn(f"{form} drops transparency; .mkv and a folder of frames keep it", stacklevel=1)
            stamp = max(round(time / tick), stamp + 1)
            if form == "avi" and stamp > time / tick + 1:
                warnings.warn("avi slows frames that are briefer than the first; .mkv keeps their times", stacklevel=1)
            picture = _picture(pixels.repeat(3, axis=2) if lossy and channels == 1 else pixels)
            picture = converter.reformat(picture, format=stream.pix_fmt, dst_colorspace=BT709 if lossy else None)
            picture.pts = stamp
            picture.time_base = tick
            durations[stamp] = max(round(duration / tick), 1)
            encode(picture)
            sound.copy(until=time)
            count += 1
        encode(None)
        sound.copy(until=math.inf)
    return count


def _time_base(rate: Fraction, form: str) -> Fraction:
    """Seconds a tick. A frame at this rate lasts a whole number of ticks, and in AVI just one."""
    if form != "avi":
        return Fraction(1, rate.numerator * math.ceil(TICKS / rate.numerator))
    if rate > MAX_AVI_RATE:
        raise ValueError(f"AVI holds at most {MAX_AVI_RATE} frames a second, not {float(rate):g}: write .mkv instead")
    return 1 / rate


def _add_stream(container: Any, encoding: Encoding, first: Frame, rate: Fraction, tick: Fraction) -> Any:
    height, width, channels = first.pixels.shape
    stream = container.add_stream(encoding.codec, rate, encoding.options, width=width, height=height, time_base=tick)
    stream.codec_context.time_base = tick
    stream.thread_type = "AUTO"
    if encoding.codec == FFV1[0]:
        layout = FORMATS[channels, first.pixels.itemsize]
        stream.pix_fmt = LOSSLESS.get(layout, layout)
    else:  # Halving the chroma, which all players accept, needs even sides.
        layout = "yuv444p" if width % 2 or height % 2 else "yuv420p"
        deep = first.pixels.itemsize == 2 and encoding.codec == H264[0]  # PyAV's own libvpx has only 8 bits.
        stream.pix_fmt = f"{layout}10le" if deep else layout
        stream.codec_context.colorspace = BT709
    if first.aspect != 1:
        stream.codec_context.sample_aspect_ratio = first.aspect
    return stream


def _folder(path: Path, frames: Iterable[Frame]) -> int:
    """FFmpeg encodes, as Pillow cannot write 16-bit colour."""
    count = 0
    for frame in frames:
        picture = _picture(frame.pixels)
        encoder = av.CodecContext.create("png", "w")
        encoder.width = picture.width
        encoder.height = picture.height
        encoder.options = {"compression_level": "1"}
        encoder.pix_fmt = PNG.get(picture.format.name, picture.format.name)
        packets = encoder.encode(picture) + encoder.encode(None)
        (path / f"{count:06}.png").write_bytes(b"".join(map(bytes, packets)))
        count += 1
    return count


def _gif(path: Path, frames: Iterable[Frame]) -> int:
    """Pillow encodes a frame at a time, each with its own palette.

    Its `save` would merge repeated frames, and FFmpeg's encoder lets an opaque frame show through a later one.
    """
    count = 0
    shown = 0  # Hundredths of a second.
    with path.open("wb") as file:
        for pixels, time, duration, _ in frames:
            picture, settings = _paletted(pixels)
            if count == 0:
                file.writelines(GifImagePlugin.getheader(picture.copy(), info={"loop": 0})[0])
            delay = min(max(round(100 * (time + duration)) - shown, 1), MAX_GIF_DELAY)
            file.writelines(GifImagePlugin.getdata(picture, duration=10 * delay, **settings))
            shown += delay
            count += 1
        file.write(GIF_TRAILER)
    return count


def _paletted(pixels: np.ndarray) -> tuple[Image.Image, dict[str, Any]]:
    """A frame of a GIF, and Pillow's settings for it."""
    if pixels.dtype != np.uint8:
        pixels = np.round(pixels / 257).astype(np.uint8)
    has_alpha = pixels.shape[2] == 4
    colours = pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels[..., :3]
    picture = Image.fromarray(colours).quantize(CLEAR if has_alpha else 256)
    picture.putpalette(bytes(picture.getpalette() or ()).ljust(3 * 256, b"\0"))
    settings: dict[str, Any] = {"disposal": RESTORE_BACKGROUND, "include_color_table": True}
    if has_alpha:  # Even in an opaque frame, or readers would clear it to a colour that shows through the next.
        picture.paste(CLEAR, mask=Image.fromarray(pixels[..., 3] < 128))
        settings["transparency"] = CLEAR
    return picture, settings
