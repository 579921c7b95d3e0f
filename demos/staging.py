"""What the arm's demos share: their arguments, boxes, printed figures and animations."""

import argparse
from collections.abc import Mapping
from pathlib import Path

import numpy as np

import cnp_planner as cnp
from cnp_planner import sim
from cnp_planner.extras import needs_extra
from cnp_planner.files import whole_file

with needs_extra("sim"):
    from PIL import Image, ImageOps

Colours = Mapping[str, tuple[float, float, float]]

RED, BLUE, GREY, DARK = (0.9, 0.2, 0.15), (0.2, 0.5, 0.8), (0.55, 0.6, 0.66), (0.25, 0.25, 0.28)
SHRINK = 1.5  # Drawing large and shrinking smooths the edges.
PAUSE_MS = 1000


def parser_with_out(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=_folder, default="out", help="the folder to save in (default: out)")
    return parser


def _folder(name: str) -> Path:
    try:
        Path(name).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise argparse.ArgumentTypeError(f"cannot make the folder {name}: {error.strerror}") from None
    return Path(name)


def box(name: str, size: tuple[float, ...], centre: tuple[float, ...]) -> cnp.Box:
    return cnp.Box(size, pose=cnp.Pose(centre), name=name)


def report(trajectory: cnp.Trajectory, check: sim.Check, rollout: sim.Rollout) -> None:
    print(f"Origin          {trajectory.origin}")
    print(f"Duration        {trajectory.duration:.3f} s")
    print(f"Nearest gap     {1000 * check.gap:.1f} mm ({' to '.join(check.nearest or ())})")
    report_contacts([*(check.contacts | rollout.contacts)])
    print(f"Tracking error  {1000 * rollout.tracking_error:.2g} mrad")
    print(f"Final error     {1000 * rollout.position_error:.2g} mm, {1000 * rollout.rotation_error:.2g} mrad")


def report_contacts(pairs: list[tuple[str, str]]) -> None:
    print(f"Contacts        {', '.join(' with '.join(pair) for pair in dict.fromkeys(pairs)) or 'none'}")


def staged(trajectory: cnp.Trajectory, scene: cnp.Scene, colours: Colours, gui: bool = False) -> sim.Simulator:
    simulator = sim.Simulator(trajectory.robot, scene, holding=trajectory.holding, gui=gui)
    fingers = [body.name for body in trajectory.robot.bodies if body.name.endswith("finger")]
    for name, colour in {**colours, **dict.fromkeys(fingers, DARK)}.items():
        simulator.paint(name, colour)
    return simulator


def draw(simulator: sim.Simulator, views: list[sim.Camera]) -> Image.Image:
    """The views side by side."""
    panels = [ImageOps.expand(Image.fromarray(simulator.render(view)), 6, "white") for view in views]
    frame = Image.fromarray(np.hstack([np.asarray(panel) for panel in panels]))
    return frame.resize((round(frame.width / SHRINK), round(frame.height / SHRINK)))


def film(
    simulator: sim.Simulator, rollout: sim.Rollout, fingers: tuple[float, ...], views: list[sim.Camera], frame_ms: int
) -> list[Image.Image]:
    frames = []
    for q in rollout.q[::-frame_ms][::-1]:  # A rollout has a row a millisecond. Keep the last.
        simulator.place(q, fingers)
        frames.append(draw(simulator, views))
    return frames


def save_animation(frames: list[Image.Image], frame_ms: int, path: Path) -> None:
    palette = frames[-1].quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3)  # One for all, or the colours flicker.
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [PAUSE_MS // 2, *[frame_ms] * (len(frames) - 2), PAUSE_MS]
    with whole_file(path) as file:
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    print(f"Saved {path}")
