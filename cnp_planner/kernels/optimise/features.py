"""What the proposal model is told about a move: its ends, and how near the obstacles are to probes along the way.

These columns are part of the model's format. They describe a robot with one tool and at most MODEL_JOINTS joints.
"""

from typing import Annotated, TypeAlias

from cnp_planner.kernels.collision.solids import measure, overlapping
from cnp_planner.kernels.collision.traversal import Traversal, begin_traversal, descend, kind_of, next_solid
from cnp_planner.kernels.kinematics.forward import Poses, forward
from cnp_planner.kernels.kinematics.joints import couple_lanes
from cnp_planner.kernels.robot import Robot
from cnp_planner.kernels.scene import GROUP, HALF, World
from cnp_planner.kernels.simd.compile import array_of, inline
from cnp_planner.kernels.simd.lanes import WIDTH, Lanes, bits, highest, lowest, ramp, spread
from cnp_planner.kernels.simd.memory import local, store
from cnp_planner.kernels.simd.records import Array, Record, floats
from cnp_planner.kernels.simd.vectors import (
    Vec,
    cross,
    lane_frame,
    load_vec,
    place,
    read_frame,
    read_vec,
    relative,
    unrotate,
    vec,
    write_frame,
    write_vec,
)

MODEL_JOINTS = 10
BLUR = 0.08  # Metres. A box in a hierarchy that reaches no farther than this from its middle is seen as solid.
SIGHT = 0.15  # Metres. A probe reads 0 this far from everything, and 1 on a surface.
# The columns before the probes: each joint's travel; then, at each end, the hand's frame, and for each joint how it
# moves the tool and where it is.
_END = 12 + 4 * MODEL_JOINTS
STATE = MODEL_JOINTS + 2 * _END


class Probe(Record):
    """Sixteen points that ride on one frame, as it lies at `moment` fifteenths of the straight move."""

    point: Array = floats(3, WIDTH)
    frame: int
    moment: int


Probes: TypeAlias = Annotated[list[Probe], array_of(Probe.dtype)]


@inline
def describe_end(robot: Robot, joints: int, line: Poses, lane: int, features: Array) -> None:
    hand = lane_frame(line.frame, (robot.tool[0].frame, 0, lane))
    tip = place(hand, read_vec(robot.tool[0].tip, 0))
    write_frame(features, relative(read_frame(robot.root, 0), hand))
    for joint in range(joints):
        frame = lane_frame(line.frame, (joint + 1, 0, lane))
        motion = frame.z if robot.slides[joint] else cross(frame.z, tip - frame.origin)
        write_vec(features, 12 + 4 * joint, unrotate(hand, motion) * 2.0)
        features[12 + 4 * joint + 3] = 0.5 * line.q[joint, lane]


@inline
def distance_to_scene(world: World, points: Vec) -> Lanes:
    """Up to SIGHT."""
    traversal, nearest = local(Traversal), spread(SIGHT)
    low = vec(lowest(points.x - SIGHT), lowest(points.y - SIGHT), lowest(points.z - SIGHT))
    high = vec(highest(points.x + SIGHT), highest(points.y + SIGHT), highest(points.z + SIGHT))
    for block in range(0, len(world.ignored), WIDTH):
        begin_traversal(traversal, block, overlapping(world.bounds, block, low, high))
        solid = next_solid(traversal)
        while solid >= 0:
            distance = measure(world.solids, solid, points)[0]
            is_small = max(world.solids[solid, HALF], world.solids[solid, HALF + 1]) < BLUR
            if kind_of(world, solid) != GROUP or is_small:
                nearest = min(nearest, distance)
            elif bits(distance < nearest):
                descend(world, traversal, solid, low, high)
            solid = next_solid(traversal)
    return nearest


@inline
def describe(world: World, start: Array, goal: Array, probes: Probes, features: Array) -> None:
    """`start` and `goal` have the planned joints, without any linkage."""
    robot, line, joints = world.robot, local(Poses), len(start)
    for column in range(STATE):
        features[column] = 0
    for joint in range(joints):
        features[joint] = goal[joint] - start[joint]
        store(line.q, joint, start[joint] + ramp() * (features[joint] / (WIDTH - 1)))
    couple_lanes(robot, line.q)
    forward(robot, line)
    describe_end(robot, joints, line, 0, features[MODEL_JOINTS:])
    describe_end(robot, joints, line, WIDTH - 1, features[MODEL_JOINTS + _END :])
    for index in range(len(probes)):
        probe = probes[index]
        points = place(lane_frame(line.frame, (probe.frame, 0, probe.moment)), load_vec(probe.point, 0))
        closeness = 1 - max(distance_to_scene(world, points), -0.02) * (1 / SIGHT)
        store(features, STATE + index * WIDTH, closeness * closeness)
