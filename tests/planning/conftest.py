import checker
import numpy as np
import pinocchio as pin
import pytest
from generated import obstacles_of

import cnp_planner as cnp


@pytest.fixture
def ready():
    return np.array([0, -0.785, 0, -2.356, 0, 1.571, 0.785])


@pytest.fixture
def goal():
    return cnp.Pose((0.5, 0.1, 0.4), quat_xyzw=(1, 0, 0, 0))


@pytest.fixture
def pose_at():
    """The pose of the tool, or of another frame, by Franka's own description."""
    return lambda q, frame="panda_hand_tcp": checker.panda().pose(frame, np.append(q, (0.04, 0.04)))


@pytest.fixture
def least_gap():
    """Between the arm at one configuration and anything, by coal."""
    return lambda q, scene: min(checker.panda().gaps(obstacles_of(scene), np.append(q, (0.04, 0.04))[None], 9)).metres


@pytest.fixture
def detour(ready):
    """The arguments of a plan whose straight move is blocked by a post."""
    start, end = ready.copy(), ready.copy()
    start[0], end[0] = -1.0, 1.0
    post = cnp.Cylinder(0.04, 0.6, pose=cnp.Pose((0.35, 0, 0.3)), name="post")
    return {"q0": start, "goal_pose": cnp.JointGoal(end), "scene": cnp.Scene([post]), "timeout": 30.0}


@pytest.fixture
def checked_plan():
    """`plan` with time to spare, and then the independent check of the ends, the limits, the margins and the gaps."""

    def plan(q0, goal_pose, scene=None, timeout=30.0, **options):
        trajectory = cnp.plan(q0, goal_pose, scene=scene, timeout=timeout, **options)
        q, fingers = trajectory.sample(0.001).q, np.resize(q0[7:] if len(q0) > 7 else 0.04, 2)
        verdict = checker.check_motion(q, obstacles_of(scene or cnp.Scene()), fingers, options.get("clearance", 0.002))
        assert verdict.faults + verdict.lapses == []
        np.testing.assert_array_equal(q[0], q0[:7])
        if isinstance(goal_pose, cnp.JointGoal):
            np.testing.assert_array_equal(q[-1], goal_pose.q)
        else:
            target = pin.SE3(goal_pose.matrix) if isinstance(goal_pose, cnp.Pose) else pin.SE3(goal_pose)
            metres, radians = checker.pose_error(q[-1], target, trajectory.robot.tool)
            assert metres < checker.GOAL_METRES and radians < checker.GOAL_RADIANS
        return trajectory

    return plan


@pytest.fixture
def down():
    """The tool at a position, pointing down."""
    return lambda *position: cnp.Pose(position, quat_xyzw=(1, 0, 0, 0))


@pytest.fixture
def gap_along():
    """The least gap of the links over a motion, up to 1 cm, by coal."""

    def gap(trajectory, shapes):
        q = trajectory.sample(0.002).q
        path = np.column_stack([q, np.tile(trajectory.fingers, (len(q), 1))])
        return min(
            (gap.metres for gap in checker.panda().gaps(obstacles_of(cnp.Scene(shapes)), path, 0.01)), default=0.01
        )

    return gap


@pytest.fixture
def tool_path(pose_at):
    """The tool's (samples, 4, 4) poses over a motion, by pinocchio."""
    return lambda trajectory: np.array([pose_at(q).homogeneous for q in trajectory.sample(0.004).q])
