"""Generated problems for composed robots: a pair of arms, and a mounted arm with a tool.

The planner and the checker each compose their own. There are few of them, because the checker's are slow to make.
"""

from collections.abc import Callable
from functools import cache

import composed
import numpy as np
import pinocchio as pin
from generated import obstacles_of
from specs import SHIPPED, Spec
from trials import Rng, Trial, if_valid, timed

import cnp_planner as cnp
from cnp_planner.learning.problems import Case

PARTNERS = (  # The second arm, and where it stands.
    ("panda", cnp.Pose((0.0, 0.7, 0.0), rpy=(0, 0, -np.pi / 2))),
    ("ur5", cnp.Pose((-0.1, -0.8, 0.0), rpy=(0, 0, np.pi / 2))),
    ("fr3", cnp.Pose((-0.8, 0.0, 0.1))),
)
MOUNTS = (  # On a stand, a wall and the ceiling.
    cnp.Pose((1.0, -2.0, 0.8), rpy=(0, 0, 2.0)),
    cnp.Pose((0.0, 0.5, 1.2), rpy=(np.pi / 2, 0.3, 0)),
    cnp.Pose((-3.0, 0.0, 2.5), rpy=(np.pi, 0, 0.7)),
)
TCP = cnp.Pose((0.0, 0.02, 0.06), rpy=(0.3, 0, 0))
TOOL_SHAPES = (
    cnp.Cylinder(0.02, 0.04, pose=cnp.Pose((0, 0, 0.02))),
    cnp.Capsule(0.006, 0.03, pose=cnp.Pose((0, 0.01, 0.04), rpy=(-0.5, 0, 0))),
)
TOOL_MASS, TOOL_CENTRE = 0.6, np.array([0.0, 0.005, 0.025])
LOAD = (
    cnp.Box((0.08, 0.03, 0.03), pose=cnp.Pose((0, 0, 0.02)), name="bar"),
    cnp.Sphere(0.02, pose=cnp.Pose((0.04, 0, 0.03)), name="knob"),
)
SPREAD = 0.7  # Radians, of the second arm's start and goal around its home.


def _pair(case: Case, rng: Rng) -> Trial | None:
    """The first arm has the plain problem. The second moves too, or has no goal. Either may carry a load."""
    partner = int(rng.integers(len(PARTNERS)))
    robot, spec = _pair_of(case.robot.name, partner)
    own = slice(len(case.q0), None)
    start, end = rng.normal(robot.home[own], SPREAD, (2, len(robot.home[own]))).clip(spec.lower[own], spec.upper[own])
    q_goal = np.append(case.q_goal, end)
    goal = {robot.tool: case.goal}
    if rng.random() < 0.8:
        goal[robot.tools[1]] = cnp.forward_kinematics(q_goal, robot=robot, tool=robot.tools[1])
    loaded = [tool for tool in robot.tools if rng.random() < 0.3]
    options = {"holding": dict.fromkeys(loaded, LOAD), "payload": dict.fromkeys(loaded, 1.0)} if loaded else {}
    case = case._replace(robot=robot, q0=np.append(case.q0, start), q_goal=q_goal)
    return _if_ready(Trial(case, goal, options, spec=spec))


def _mounted(case: Case, rng: Rng) -> Trial | None:
    """The plain problem moves with the arm, but gravity does not."""
    mount = MOUNTS[rng.integers(len(MOUNTS))]
    robot, spec = _tooled(case.robot.name, mount)
    scene = cnp.Scene((shape.moved(mount @ shape.pose) for shape in case.scene), case.scene.allowed)
    case = case._replace(robot=robot, scene=scene, goal=mount @ case.goal @ TCP)
    return _if_ready(Trial(case, case.goal, {}, spec=spec))


def _if_ready(trial: Trial) -> Trial | None:
    """A robot's first plan also loads it, which no timeout counts, so that plan is made here."""
    if not if_valid(trial):
        return None
    timed(trial, 0.001)
    return trial


@cache
def _pair_of(name: str, partner: int) -> tuple[cnp.Robot, Spec]:
    other, pose = PARTNERS[partner]
    robot = cnp.combine({"left": cnp.load_robot(name), "right": cnp.load_robot(other).mounted(pose)})
    spec = composed.combined({"left": SHIPPED[name], "right": composed.mounted(SHIPPED[other], pin.SE3(pose.matrix))})
    return robot, spec


@cache
def _tooled(name: str, mount: cnp.Pose) -> tuple[cnp.Robot, Spec]:
    robot = cnp.load_robot(name).mounted(mount).with_tool(TCP, shapes=TOOL_SHAPES, mass=TOOL_MASS, com=TOOL_CENTRE)
    spec = composed.mounted(SHIPPED[name], pin.SE3(mount.matrix))
    shapes = obstacles_of(cnp.Scene(TOOL_SHAPES))
    return robot, composed.with_tool(spec, pin.SE3(TCP.matrix), shapes, TOOL_MASS, TOOL_CENTRE)


CELLS: dict[str, Callable[[Case, Rng], Trial | None]] = {"pair": _pair, "mounted": _mounted}
