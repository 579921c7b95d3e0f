"""Forward kinematics and the geometric Jacobian.

frame[j + 1] = frame[parent[j]] * origin[j] * (a turn about z, or a slide along it, by q[j])
"""

import math

from cnp_planner.kernels.robot import FRAMES, JOINTS, Robot
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import WIDTH, Lanes, spread
from cnp_planner.kernels.simd.memory import load, store
from cnp_planner.kernels.simd.records import Array, Record, floats
from cnp_planner.kernels.simd.vectors import (
    Frame,
    Vec,
    compose,
    cross,
    load_frame,
    load_vec,
    read_frame,
    store_frame,
    vec,
)


class Poses(Record):
    """Sixteen configurations, and each frame's pose in the world at them."""

    q: Array = floats(JOINTS, WIDTH)
    frame: Array = floats(FRAMES, 12, WIDTH)


@inline
def sine_cosine(angle: Lanes) -> tuple[Lanes, Lanes]:
    """Both within 1e-6, from the Taylor series of the half angle."""
    h = 0.5 * angle - math.pi * math.floor(angle * (0.5 / math.pi) + 0.5)
    u = h * h
    s = h * (1 + u * (-1 / 6 + u * (1 / 120 + u * (-1 / 5040 + u * (1 / 362880 + u * (-1 / 39916800))))))
    c = 1 + u * (-1 / 2 + u * (1 / 24 + u * (-1 / 720 + u * (1 / 40320 + u * (-1 / 3628800 + u * (1 / 479001600))))))
    return 2 * s * c, c * c - s * s


@routine
def forward(robot: Robot, poses: Poses) -> None:
    """Fill the frames from `q`."""
    root, one = read_frame(robot.root, 0), spread(1)
    frame = Frame(root.x * one, root.y * one, root.z * one, root.origin * one)
    store_frame(poses.frame[0], frame)
    for joint in range(robot.joints):
        if robot.parent[joint] != joint:  # Along a chain, the parent is still in registers.
            frame = load_frame(poses.frame, robot.parent[joint])
        x, y, z, origin = compose(frame, read_frame(robot.origin, joint))
        q = load(poses.q, joint)
        if robot.slides[joint]:
            frame = Frame(x, y, z, origin + z * q)
        else:
            s, c = sine_cosine(q)
            frame = Frame(x * c + y * s, y * c - x * s, z, origin)
        store_frame(poses.frame[joint + 1], frame)


@inline
def set_all_lanes(robot: Robot, q: Array, poses: Poses) -> None:
    for joint in range(robot.joints):
        store(poses.q, joint, q[joint])


@inline
def moves(robot: Robot, joint: int, frame: int) -> bool:
    return robot.ancestors[frame] >> joint & 1 == 1


@inline
def carries_tool(robot: Robot, frame: int) -> int:
    """A bit for each tool that is fixed to a frame."""
    tools = 0
    for tool in range(robot.tools):
        if robot.tool[tool].frame == frame:
            tools |= 1 << tool
    return tools


@inline
def tool_frame(robot: Robot, poses: Poses, tool: int) -> Frame:
    return compose(load_frame(poses.frame, robot.tool[tool].frame), read_frame(robot.tool[tool].pose, 0))


@inline
def jacobian(robot: Robot, poses: Poses, joint: int, point: Vec) -> tuple[Vec, Vec]:
    """The linear and angular velocity of a point that `joint` moves, per unit of that joint's speed."""
    axis = load_vec(poses.frame, (joint + 1, 6))
    if robot.slides[joint]:
        return axis, axis * 0.0
    return cross(axis, point - load_vec(poses.frame, (joint + 1, 9))), axis


@inline
def frame_jacobian(robot: Robot, poses: Poses, joint: int, frame: int, point: Vec) -> tuple[Vec, Vec]:
    """The same for a point that is fixed to any frame, with the part of each mimic passed to its driver."""
    linear = angular = vec(spread(0), 0, 0)
    if moves(robot, joint, frame):
        linear, angular = jacobian(robot, poses, joint, point)
    for index in range(robot.mimics):
        mimic = robot.mimic[index]
        if mimic.joint == joint:
            return linear * 0.0, angular * 0.0
        if mimic.driver == joint and moves(robot, mimic.joint, frame):
            more_linear, more_angular = jacobian(robot, poses, mimic.joint, point)
            linear += more_linear * mimic.multiplier
            angular += more_angular * mimic.multiplier
    return linear, angular
