"""`cnp-planner video train`, `predict` and `interpolate`."""

from collections.abc import Callable
from typing import Any

from cnp_planner.commands import add_command


def add_to(commands: Any) -> None:
    about = "predict and interpolate video"
    tasks = commands.add_parser("video", help=about, description=about).add_subparsers(required=True, metavar="TASK")

    add = add_command(tasks, "train", _train, "train one model for both tasks; run it again to resume")
    add("clips", metavar="CLIPS", help="a video, or a folder of videos, of frames, or of folders of either")
    add("--out", required=True, metavar="MODEL", help="the new model folder")
    add("--size", type=int, help="scale the frames' short side to this many pixels (default: 64)")
    add("--minutes", type=float, help="about how long to take (default: 10)")
    add("--steps", type=int, help="train for this many steps in place of --minutes; a seed then repeats the model")
    add("--seed", type=int, help="(default: 0)")
    add("--megabytes", type=int, help="the most footage to keep in memory (default: 64)")
    add("--processes", type=int, help="processes that train together, one for each GPU (default: 1)")

    add = add_command(tasks, "predict", _predict, "continue a clip")
    _add_shared(add)
    add("--count", "--frames", type=int, help="new frames (default: 10)")
    add("--new-only", action="store_true", help="leave the clip's own frames out")
    add("--no-fade", dest="fade", action="store_false", help="let the forecast run free, however far it strays")

    add = add_command(tasks, "interpolate", _interpolate, "raise a clip's frame rate, and keep its own frames")
    _add_shared(add)
    add("--factor", type=int, help="multiply the frame rate by this (default: 2)")


def _add_shared(add: Callable[..., Any]) -> None:
    add("clip", metavar="CLIP", help="a video, a GIF or a folder of frames")
    add("--out", required=True, help="a .mp4, .mov, .webm or .gif file; or, lossless, .mkv, .avi or a new folder")
    add("--model", help="a model folder (default: the shipped model)")
    add("--steps", type=int, help="evaluations of the field for each frame (default: 2)")
    add("--seed", type=int, help="(default: 0)")
    add("--fps", type=float, help="the clip's frame rate (default: its own, or 25 for a folder)")


def _train(out: str, **options: Any) -> None:
    from cnp_planner import video
    from cnp_planner.video.report import as_text

    print(f"{as_text(video.train(out=out, **options))}\nUse it with --model {out}, or model={out!r}.")


def _predict(out: str, **options: Any) -> None:
    from cnp_planner import video

    print(f"Wrote {video.predict_file(out=out, **options)} frames to {out}")


def _interpolate(out: str, **options: Any) -> None:
    from cnp_planner import video

    print(f"Wrote {video.interpolate_file(out=out, **options)} frames to {out}")
