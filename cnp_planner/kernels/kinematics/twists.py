"""The velocity of each frame, as a twist: a point p that is fixed to it moves at linear + angular x p."""

import math

from cnp_planner.kernels.kinematics.forward import Poses
from cnp_planner.kernels.robot import FRAMES, JOINTS, Robot
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import WIDTH, Lanes, spread
from cnp_planner.kernels.simd.memory import load
from cnp_planner.kernels.simd.records import Array, Record, floats
from cnp_planner.kernels.simd.vectors import (
    Vec,
    cross,
    load_frame,
    load_vec,
    read_vec,
    rotate,
    store_vec,
    unrotate,
    vec,
)


class Twists(Record):
    qd: Array = floats(JOINTS, WIDTH)
    linear: Array = floats(FRAMES, 3, WIDTH)  # Both along the frame's own axes.
    angular: Array = floats(FRAMES, 3, WIDTH)


@routine
def set_twists(robot: Robot, poses: Poses, twists: Twists) -> None:
    """From `qd`, at these poses."""
    linear = angular = vec(spread(0), 0, 0)  # In the world frame.
    store_vec(twists.linear[0], 0, linear)
    store_vec(twists.angular[0], 0, angular)
    for joint in range(robot.joints):
        frame, parent = load_frame(poses.frame, joint + 1), robot.parent[joint]
        if parent != joint:
            linear = rotate(load_frame(poses.frame, parent), load_vec(twists.linear, parent))
            angular = rotate(load_frame(poses.frame, parent), load_vec(twists.angular, parent))
        linear += cross(angular, frame.origin - load_vec(poses.frame, (parent, 9)))
        if robot.slides[joint]:
            linear += frame.z * load(twists.qd, joint)
        else:
            angular += frame.z * load(twists.qd, joint)
        store_vec(twists.linear[joint + 1], 0, unrotate(frame, linear))
        store_vec(twists.angular[joint + 1], 0, unrotate(frame, angular))


@inline
def point_speed(twists: Twists, frame: int, point: Vec) -> Lanes:
    velocity = load_vec(twists.linear, frame) + cross(load_vec(twists.angular, frame), point)
    return math.sqrt(velocity @ velocity)


@inline
def angular_speed(twists: Twists, frame: int) -> Lanes:
    angular = load_vec(twists.angular, frame)
    return math.sqrt(angular @ angular)


@routine
def tool_speed(robot: Robot, poses: Poses, twists: Twists) -> Lanes:
    """From `qd`: that of the fastest tool, in use or the robot's own, which its controller may be watching."""
    set_twists(robot, poses, twists)
    fastest = spread(0)
    for index in range(robot.tools):
        tool = robot.tool[index]
        fastest = max(fastest, point_speed(twists, tool.frame, read_vec(tool.pose, 9)))
        fastest = max(fastest, point_speed(twists, tool.frame, read_vec(tool.tip, 0)))
    return fastest
