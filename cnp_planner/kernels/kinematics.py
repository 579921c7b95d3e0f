"""Forward kinematics of sixteen configurations at once."""

import math

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.lanes import WIDTH, Lanes, spread
from cnp_planner.kernels.memory import load
from cnp_planner.kernels.records import JOINTS, Record, record
from cnp_planner.kernels.vectors import Frame, Vec, compose, cross, load_frame, load_vec, read_frame, store_frame

CHAIN = record(q=("f4", JOINTS, WIDTH), frame=("f4", JOINTS + 1, 12, WIDTH))


@inline
def sine_cosine(angle: Lanes) -> tuple[Lanes, Lanes]:
    """Both within 1e-6, from the Taylor series of the half angle."""
    h = 0.5 * angle - math.pi * math.floor(angle * (0.5 / math.pi) + 0.5)
    u = h * h
    s = h * (1 + u * (-1 / 6 + u * (1 / 120 + u * (-1 / 5040 + u * (1 / 362880 + u * (-1 / 39916800))))))
    c = 1 + u * (-1 / 2 + u * (1 / 24 + u * (-1 / 720 + u * (1 / 40320 + u * (-1 / 3628800 + u * (1 / 479001600))))))
    return 2 * s * c, c * c - s * s


@routine
def forward(robot: Record, chain: Record) -> None:
    """Fill the chain's frames from its `q`."""
    root, one = read_frame(robot.root, 0), spread(1)
    frame = Frame(root.x * one, root.y * one, root.z * one, root.origin * one)
    store_frame(chain.frame[0], frame)
    for joint in range(robot.joints):
        x, y, z, origin = compose(frame, read_frame(robot.origin, joint))
        q = load(chain.q, joint)
        if robot.slides[joint]:
            frame = Frame(x, y, z, origin + z * q)
        else:
            s, c = sine_cosine(q)
            frame = Frame(x * c + y * s, y * c - x * s, z, origin)
        store_frame(chain.frame[joint + 1], frame)


@inline
def tool_frame(robot: Record, chain: Record) -> Frame:
    return compose(load_frame(chain.frame, robot.joints), read_frame(robot.tool, 0))


@inline
def jacobian(robot: Record, chain: Record, joint: int, point: Vec) -> tuple[Vec, Vec]:
    """The linear and angular velocity of a point beyond `joint`, per unit of that joint's speed."""
    axis = load_vec(chain.frame, (joint + 1, 6))
    if robot.slides[joint]:
        return axis, axis * 0.0
    return cross(axis, point - load_vec(chain.frame, (joint + 1, 9))), axis


@inline
def tool_jacobian(robot: Record, chain: Record, joint: int, point: Vec) -> tuple[Vec, Vec]:
    """The same for a point beyond all the joints, with the part of each mimic passed to its driver."""
    linear, angular = jacobian(robot, chain, joint, point)
    for index in range(robot.mimics):
        mimic = robot.mimic[index]
        share = mimic.gear if mimic.driver == joint else -1.0 if mimic.joint == joint else 0.0
        more_linear, more_angular = jacobian(robot, chain, mimic.joint, point)
        linear, angular = linear + more_linear * share, angular + more_angular * share
    return linear, angular
