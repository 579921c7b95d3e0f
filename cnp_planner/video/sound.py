"""Copying a clip's sound into a new video, without decoding it."""

import warnings
from collections.abc import Iterator
from fractions import Fraction
from io import BytesIO
from pathlib import Path
from typing import Any

import av

from cnp_planner.video.reading import ANIMATIONS, open_media


class Sound:
    """The first sound track of a clip, if it has one. Make it before anything is written to the container."""

    def __init__(self, clip: Path | None, container: Any) -> None:
        heard = clip is not None and clip.is_file() and clip.suffix.lower() not in ANIMATIONS
        self.container = container
        self.packets = _packets(clip, container) if clip and heard else iter(())
        self.next = next(self.packets, None)

    def copy(self, until: Fraction | float) -> None:
        while self.next is not None and self.next.pts * self.next.time_base <= until:
            self.container.mux(self.next)
            self.next = next(self.packets, None)


def _packets(clip: Path, container: Any) -> Iterator[Any]:
    with open_media(clip) as source:
        if not source.streams.audio:
            return
        track = source.streams.audio[0]
        picture = source.streams.best("video")
        if not _fits(clip, container.format.name):
            warnings.warn(f"{container.format.name} cannot hold the sound of {clip}; .mkv keeps it", stacklevel=1)
            return
        copy = container.add_stream_from_template(track)
        start = round((picture.start_time or 0) * picture.time_base / track.time_base)  # Frames are timed from theirs.
        for packet in source.demux(track):
            if packet.pts is not None:
                packet.pts = packet.dts = packet.pts - start
                packet.stream = copy
                yield packet


def _fits(clip: Path, form: str) -> bool:
    """Tried in memory, as some formats refuse a codec only at the header or the first packet."""
    try:
        with open_media(clip) as source, av.open(BytesIO(), "w", format=form) as trial:
            packet = next(source.demux(audio=0))
            packet.stream = trial.add_stream_from_template(source.streams.audio[0])
            trial.mux(packet)
    except (ValueError, av.FFmpegError):
        return False
    return True
