"""Plan a Panda's grasp of a can in a crowded shelf, roll it out in pybullet, and save an animation and a plot."""

import argparse
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

import cnp_planner as cnp
from cnp_planner import sim
from cnp_planner.extras import needs_extra

with needs_extra("sim"):
    from matplotlib.figure import Figure
    from PIL import Image, ImageOps

BOARD_TOP, CAN_RADIUS, CAN_HEIGHT = 0.32, 0.033, 0.12
CANS = {"target": (0.7, 0.0), "left can": (0.7, 0.105), "right can": (0.7, -0.105)}
GRASP = cnp.Pose((0.695, 0.0, BOARD_TOP + 0.09), rpy=np.radians((180, -75, 0)))
START = (-1.1, 0.1, 0.0, -2.3, 0.0, 2.4, 0.785)
COLOURS = {
    "floor": (0.55, 0.6, 0.66),
    **dict.fromkeys(CANS, (0.2, 0.5, 0.8)),
    "target": (0.9, 0.2, 0.15),
    **dict.fromkeys(("panda_leftfinger", "panda_rightfinger"), (0.25, 0.25, 0.28)),
}
VIEWS = (
    sim.Camera(eye=(-0.5, -1.65, 1.0), target=(0.34, -0.1, 0.33), width=750, height=600, fov_degrees=32),
    sim.Camera(eye=(0.8, 0.0, 0.597), target=(0.65, 0.0, 0.43), width=600, height=600, fov_degrees=76),
)
SHRINK = 1.5  # Drawing large and shrinking smooths the edges.
FRAME_MS, PAUSE_MS = 40, 1000


def shelf() -> cnp.Scene:
    def box(name: str, size: tuple[float, ...], centre: tuple[float, ...]) -> cnp.Box:
        return cnp.Box(size, pose=cnp.Pose(centre), name=name)

    boards = {"lower board": 0.04, "middle board": BOARD_TOP, "upper board": 0.62}
    return cnp.Scene([
        box("floor", (1.1, 1.0, 0.02), (0.37, -0.1, -0.01)),
        box("back", (0.02, 0.72, 0.62), (0.87, 0.0, 0.31)),
        box("left side", (0.3, 0.02, 0.62), (0.71, 0.35, 0.31)),
        box("right side", (0.3, 0.02, 0.62), (0.71, -0.35, 0.31)),
        *(box(name, (0.3, 0.68, 0.02), (0.71, 0.0, top - 0.01)) for name, top in boards.items()),
        *(
            cnp.Cylinder(CAN_RADIUS, CAN_HEIGHT, pose=cnp.Pose((x, y, BOARD_TOP + CAN_HEIGHT / 2)), name=name)
            for name, (x, y) in CANS.items()
        ),
    ])  # fmt: skip


def report(trajectory: cnp.Trajectory, seconds: float, check: sim.Check, rollout: sim.Rollout) -> None:
    contacts = ", ".join(" with ".join(pair) for pair in check.contacts | rollout.contacts)
    print(f"Planning time   {1000 * seconds:.2f} ms (a warm call)")
    print(f"Origin          {trajectory.origin}")
    print(f"Duration        {trajectory.duration:.3f} s")
    print(f"Nearest gap     {1000 * check.gap:.1f} mm ({' to '.join(check.nearest or ())})")
    print(f"Contacts        {contacts or 'none'}")
    print(f"Tracking error  {1000 * rollout.tracking_error:.2g} mrad")
    print(f"Final error     {1000 * rollout.position_error:.2g} mm, {1000 * rollout.rotation_error:.2g} mrad")


def save_plot(trajectory: cnp.Trajectory, path: Path) -> None:
    samples, limits = trajectory.sample(), trajectory.robot.limits
    figure = Figure(figsize=(8, 7), layout="constrained")
    position, velocity, acceleration = figure.subplots(3, sharex=True)
    position.plot(samples.t, samples.q, label=trajectory.joint_names)
    position.set_ylabel("Position (rad)")
    for axes, name, shares in (
        (velocity, "Velocity", samples.qd / limits.velocity),
        (acceleration, "Acceleration", samples.qdd / limits.acceleration),
    ):
        axes.plot(samples.t, 100 * shares)
        lines = axes.hlines((-100, 100), 0, trajectory.duration, colors="black", linestyles="dashed", linewidths=1)
        axes.set_ylabel(f"{name} (% of limit)")
    lines.set_label("limits")
    acceleration.set(xlabel="Time (s)", xlim=(0, trajectory.duration))
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path, dpi=120)


def staged(trajectory: cnp.Trajectory, scene: cnp.Scene, gui: bool) -> sim.Simulator:
    simulator = sim.Simulator(trajectory.robot, scene, gui=gui)
    for name, colour in COLOURS.items():
        simulator.paint(name, colour)
    return simulator


def save_animation(trajectory: cnp.Trajectory, scene: cnp.Scene, rollout: sim.Rollout, path: Path) -> None:
    frames = []
    with staged(trajectory, scene, gui=False) as simulator:
        for q in rollout.q[::-FRAME_MS][::-1]:  # A rollout has a row a millisecond. Keep the last.
            simulator.place(q, trajectory.fingers)
            panels = [ImageOps.expand(Image.fromarray(simulator.render(view)), 6, "white") for view in VIEWS]
            frame = Image.fromarray(np.hstack([np.asarray(panel) for panel in panels]))
            frames.append(frame.resize((round(frame.width / SHRINK), round(frame.height / SHRINK))))
    palette = frames[-1].quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=3)  # One for all, or the colours flicker.
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [PAUSE_MS // 2, *[FRAME_MS] * (len(frames) - 2), PAUSE_MS]
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)


def show(trajectory: cnp.Trajectory, scene: cnp.Scene, rollout: sim.Rollout) -> None:
    with staged(trajectory, scene, gui=True) as simulator, suppress(KeyboardInterrupt, sim.EngineError):
        print("Replaying the rollout. Close the window or press Ctrl-C to end.")
        began, period = time.perf_counter(), len(rollout.q) + PAUSE_MS
        while True:
            row = int(1000 * (time.perf_counter() - began)) % period
            simulator.place(rollout.q[min(row, len(rollout.q) - 1)], trajectory.fingers)
            time.sleep(0.01)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("out"), help="the folder for the pictures (default: out)")
    parser.add_argument("--gui", action="store_true", help="then replay the rollout in a window")
    arguments = parser.parse_args()
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make the folder {arguments.out}: {error.strerror}")

    scene = shelf()
    cnp.plan(START, GRASP, scene=scene)  # The first call loads the robot, the model and the kernels.
    began = time.perf_counter()
    trajectory = cnp.plan(START, GRASP, scene=scene)
    seconds = time.perf_counter() - began
    rollout = sim.rollout(trajectory, scene)
    report(trajectory, seconds, sim.check(trajectory, scene), rollout)

    animation, plot = arguments.out / "franka_reach.gif", arguments.out / "franka_reach.png"
    save_animation(trajectory, scene, rollout, animation)
    save_plot(trajectory, plot)
    print(f"Saved {animation} and {plot}")
    if arguments.gui:
        try:
            show(trajectory, scene, rollout)
        except RuntimeError as error:
            parser.error(str(error))


if __name__ == "__main__":
    main()
