"""Joint torques of sixteen states at once, by the recursive Newton-Euler algorithm in the world frame."""

from cnp_planner.kernels.compile import routine
from cnp_planner.kernels.lanes import WIDTH, spread
from cnp_planner.kernels.memory import load, local, store
from cnp_planner.kernels.mimics import pass_to_drivers
from cnp_planner.kernels.records import JOINTS, Record, record
from cnp_planner.kernels.vectors import (
    cross,
    load_frame,
    load_vec,
    place,
    read_frame,
    read_vec,
    rotate,
    store_vec,
    unrotate,
    vec,
)

# `holding` is the torque that gravity alone needs, and `moving` the rest, which scales with the square of the speed.
TORQUES = record(**dict.fromkeys(("qd", "qdd", "holding", "moving"), ("f4", JOINTS, WIDTH)))
_WRENCHES = record(wrench=("f4", JOINTS, 6, WIDTH))


@routine
def holding_torques(robot: Record, chain: Record, torques: Record) -> None:
    mass, moment, gravity = 0.0, vec(spread(0), 0, 0), read_vec(robot.gravity, 0)
    for joint in range(robot.joints - 1, -1, -1):
        frame = load_frame(chain.frame, joint + 1)
        mass += robot.mass[joint]
        moment += place(frame, read_vec(robot.mass_centre, joint)) * robot.mass[joint]
        arm = moment - frame.origin * mass
        rise = frame.z * mass if robot.slides[joint] else cross(frame.z, arm)
        store(torques.holding, joint, -(rise @ gravity))
    pass_to_drivers(robot, torques.holding)


@routine
def moving_torques(robot: Record, chain: Record, torques: Record) -> None:
    wrenches = local(_WRENCHES)
    spin = spin_rate = acceleration = origin = force = moment = vec(spread(0), 0, 0)
    for joint in range(robot.joints):
        frame, inertia = load_frame(chain.frame, joint + 1), read_frame(robot.inertia, joint)
        arm, origin = frame.origin - origin, frame.origin
        acceleration += cross(spin_rate, arm) + cross(spin, cross(spin, arm))
        rate, change = frame.z * load(torques.qd, joint), frame.z * load(torques.qdd, joint)
        if robot.slides[joint]:
            acceleration += change + cross(spin, rate) * 2.0
        else:
            spin_rate += change + cross(spin, rate)
            spin += rate
        arm = rotate(frame, read_vec(robot.mass_centre, joint))
        push = (acceleration + cross(spin_rate, arm) + cross(spin, cross(spin, arm))) * robot.mass[joint]
        own = unrotate(frame, spin)
        twist = rotate(frame, rotate(inertia, unrotate(frame, spin_rate)) + cross(own, rotate(inertia, own)))
        store_vec(wrenches.wrench[joint], 0, push)
        store_vec(wrenches.wrench[joint], 3, twist + cross(origin + arm, push))
    for joint in range(robot.joints - 1, -1, -1):
        frame = load_frame(chain.frame, joint + 1)
        force, moment = force + load_vec(wrenches.wrench, joint), moment + load_vec(wrenches.wrench, (joint, 3))
        store(torques.moving, joint, frame.z @ (force if robot.slides[joint] else moment - cross(frame.origin, force)))
    pass_to_drivers(robot, torques.moving)
