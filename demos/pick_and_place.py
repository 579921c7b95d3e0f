"""Pick a part from a bin that only a depth camera sees, carry it upright to a shelf, and roll it out in pybullet."""

from functools import partial

import numpy as np
from staging import BLUE, GREY, RED, box, film, parser_with_out, report, save_animation, staged

import cnp_planner as cnp
from cnp_planner import sim

ROBOT = cnp.load_robot()
FURNITURE = cnp.Scene([
    box("table", (1.0, 1.2, 0.02), (0.3, -0.1, -0.01)),
    box("board", (0.5, 0.24, 0.02), (0.3, -0.54, 0.19)),
    box("top", (0.5, 0.24, 0.02), (0.3, -0.54, 0.73)),
    box("back", (0.54, 0.02, 0.74), (0.3, -0.67, 0.37)),
    *(box("side", (0.02, 0.24, 0.74), (x, -0.54, 0.37)) for x in (0.04, 0.56)),
])  # fmt: skip
PART = cnp.Box((0.04, 0.04, 0.09), pose=cnp.Pose((0.5, 0.22, 0.048), rpy=(0, 0, 0.3)), name="part")
PLACE = cnp.Pose((0.3, -0.52, 0.245))  # Where the part rests on the board.
PART_KG, CLOSED, LINE, MAX_TILT = 0.5, 0.02, 0.08, np.radians(5)
GRASPS = [cnp.Pose((0, 0, 0.03), rpy=np.radians((180, 0, yaw))) for yaw in (0, 90, 180, 270)]  # In the part's frame.
DEPTH_CAMERA = sim.Camera(eye=(0.6, 0.22, 1.2), target=(0.47, 0.2, 0.0), width=320, height=240, fov_degrees=45)
VIEWS = [sim.Camera(eye=(1.35, 1.25, 1.45), target=(0.3, -0.1, 0.24), width=540, height=480, fov_degrees=36)]
COLOURS = {"table": GREY, "bin": BLUE, "part": RED}
FRAME_MS = 80


def unknown_things() -> list[cnp.Mesh | cnp.Cylinder]:
    """A tapered bin, which is a concave mesh, and what else is in it."""
    square = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])
    vertices = [(x, y, z) for half, z in ((0.13, 0.003), (0.17, 0.13)) for x, y in half * square]
    walls = [face for a in range(4) for face in ((a, (a + 1) % 4, a + 4), ((a + 1) % 4, (a + 1) % 4 + 4, a + 4))]
    return [
        cnp.Mesh.from_triangles(vertices, [(0, 1, 2), (0, 2, 3), *walls], pose=cnp.Pose((0.5, 0.22, 0)), name="bin"),
        cnp.Cylinder(0.025, 0.16, pose=cnp.Pose((0.475, 0.305, 0.083)), name="bottle"),
        cnp.Cylinder(0.03, 0.06, pose=cnp.Pose((0.43, 0.14, 0.033)), name="tin"),
    ]


def perceive(truth: cnp.Scene, known: list[cnp.Box]) -> cnp.PointCloud:
    """What the camera sees, less the arm and the boxes that are known exactly."""
    with sim.Simulator(ROBOT, truth) as simulator:
        image = simulator.points(DEPTH_CAMERA)
    points = cnp.without_robot(image, ROBOT.home)
    seen = np.isfinite(image[..., 0]).sum()
    print(f"Depth image     {seen} points, {seen - len(points)} of them on the arm")
    for shape in known:
        local = (points - shape.pose.position) @ shape.pose.rotation
        points = points[(abs(local) > np.divide(shape.size, 2) + 0.01).any(axis=1)]
    print(f"Cloud           {len(points)} points")
    return cnp.PointCloud(points, radius=0.004, name="cloud")


def plan_job(scene: cnp.Scene) -> dict[str, tuple[cnp.Trajectory, list[cnp.Box]]]:
    """Each motion, with the part if it is then an obstacle."""
    plan = partial(cnp.plan, timeout=30)
    pick = plan(ROBOT.home, [PART.pose @ grasp for grasp in GRASPS], scene=scene.add(PART), approach=LINE)
    carry = plan(
        [*pick.at(pick.duration).q, CLOSED],
        [PLACE @ grasp for grasp in GRASPS],  # The part is square, so any of these sets it down alike.
        scene=scene,
        holding=PART.moved(GRASPS[pick.goal_index].inverse()),
        payload=PART_KG,
        retreat=LINE,
        approach=LINE,
        max_tilt=MAX_TILT,
    )
    placed = PART.moved(PLACE)
    withdraw = plan(carry.at(carry.duration).q, cnp.JointGoal(ROBOT.home), scene=scene.add(placed), retreat=LINE)
    return {"pick": (pick, [PART]), "carry": (carry, []), "withdraw": (withdraw, [placed])}


def main() -> None:
    out = parser_with_out(__doc__).parse_args().out
    truth = FURNITURE.add(*unknown_things())
    cloud = perceive(truth.add(PART), [shape for shape in FURNITURE.add(PART) if isinstance(shape, cnp.Box)])
    frames = []
    for name, (trajectory, part) in plan_job(FURNITURE.add(cloud)).items():
        scene = truth.add(*part)
        rollout = sim.rollout(trajectory, scene)
        print(f"\nMotion          {name}, to goal {trajectory.goal_index}")
        report(trajectory, sim.check(trajectory, scene, dt=0.005), rollout)
        if trajectory.holding:
            upright = min(-ROBOT.tool_pose(q)[2, 2] for q in rollout.q)
            print(f"Greatest tilt   {np.degrees(np.arccos(min(upright, 1.0))):.1f} degrees")
        with staged(trajectory, scene, COLOURS) as simulator:
            frames += film(simulator, rollout, trajectory.fingers, VIEWS, FRAME_MS)
    save_animation(frames, FRAME_MS, out / "pick_and_place.gif")


if __name__ == "__main__":
    main()
