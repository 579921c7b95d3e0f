"""Two Pandas that face each other swap sides in one plan. pinocchio and coal check it, and pybullet draws it."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import coal
import numpy as np
import pinocchio as pin
from staging import BLUE, GREY, RED, box, draw, film, parser_with_out, report, save_animation, staged

import cnp_planner as cnp
from cnp_planner import sim
from cnp_planner.extras import needs_extra
from cnp_planner.files import whole_file

with needs_extra("sim"):
    from PIL import Image

PANDA = cnp.load_robot("panda")
MOUNTS = {"left": cnp.Pose((-0.5, 0, 0)), "right": cnp.Pose((0.5, 0, 0), rpy=(0, 0, np.pi))}
TABLE = cnp.Scene([box("table", (1.5, 1.0, 0.02), (0, 0, -0.01))])
START, END = (cnp.Pose((0.5, y, 0.2), quat_xyzw=(1, 0, 0, 0)) for y in (-0.3, 0.3))  # From each arm's own base.
COLOURS = {"table": GREY, "left/panda_hand": RED, "right/panda_hand": BLUE}
VIEWS = [sim.Camera(eye=(0.45, -1.9, 1.6), target=(0, 0, 0.28), width=600, height=510, fov_degrees=33)]
FRAME_MS = 60


def swap() -> cnp.Trajectory:
    """Each hand goes to where the other began, so they must pass each other."""
    robot = cnp.combine({side: PANDA.mounted(mount) for side, mount in MOUNTS.items()})
    start = np.tile(cnp.inverse_kinematics(START, robot=PANDA), 2)
    goals = {f"{side}/{PANDA.tool}": mount @ END for side, mount in MOUNTS.items()}
    return cnp.plan(start, goals, scene=TABLE, robot=robot, timeout=30)


def gaps_between_arms(q: np.ndarray) -> Iterator[float]:
    """For each row of both arms' joints. This takes one Panda's URDF twice, and nothing from the combined robot."""
    model, shapes = pin.buildModelsFromUrdf(str(PANDA.urdf), [str(PANDA.folder)], geometry_types=pin.COLLISION)
    solids = [convex(shape.geometry) for shape in shapes.geometryObjects]
    data = model.createData()
    placed = shapes.createData()
    request = coal.DistanceRequest()
    for row in q:
        arms = []
        for mount, joints in zip(MOUNTS.values(), np.split(row, 2), strict=True):
            pin.updateGeometryPlacements(model, data, shapes, placed, np.append(joints, PANDA.fingers))
            poses = [pin.SE3(mount.matrix) * pose for pose in placed.oMg]
            arms.append(zip(solids, [coal.Transform3s(pose.rotation, pose.translation) for pose in poses], strict=True))
        yield min(coal.distance(*left, *right, request, coal.DistanceResult()) for left, right in product(*arms))


def convex(geometry: coal.CollisionGeometry) -> coal.CollisionGeometry:
    if not isinstance(geometry, coal.BVHModelBase):
        return geometry
    geometry.buildConvexHull(True, "Qt")
    return geometry.convex


def save_picture(simulator: sim.Simulator, rows: np.ndarray, fingers: tuple[float, ...], path: Path) -> None:
    panels = []
    for q in rows:
        simulator.place(q, fingers)
        panels.append(np.asarray(draw(simulator, VIEWS)))
    with whole_file(path) as file:
        Image.fromarray(np.hstack(panels)).quantize(64, dither=Image.Dither.NONE).save(file, "PNG", optimize=True)
    print(f"Saved {path}")


def main() -> None:
    out = parser_with_out(__doc__).parse_args().out
    trajectory = swap()
    q = trajectory.sample().q
    gaps = np.array(list(gaps_between_arms(q)))
    print(f"Between arms    {1000 * gaps.min():.1f} mm at the least, by pinocchio and coal")
    straight = min(gaps_between_arms(np.linspace(q[0], q[-1], 51)))
    print(f"Straight move   {'collides' if straight <= 0 else 'is free'}")
    rollout = sim.rollout(trajectory, TABLE)
    report(trajectory, sim.check(trajectory, TABLE), rollout)

    with staged(trajectory, TABLE, COLOURS) as simulator:
        save_picture(simulator, q[[0, gaps.argmin(), -1]], trajectory.fingers, out / "two_pandas.png")
        frames = film(simulator, rollout, trajectory.fingers, VIEWS, FRAME_MS)
    save_animation(frames, FRAME_MS, out / "two_pandas.gif")


if __name__ == "__main__":
    main()
