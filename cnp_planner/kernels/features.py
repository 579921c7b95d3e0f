"""What the proposal model is told about a problem."""

from cnp_planner.kernels.compile import inline, routine
from cnp_planner.kernels.kinematics import CHAIN, forward
from cnp_planner.kernels.lanes import WIDTH, bits, highest, lowest, ramp, spread
from cnp_planner.kernels.memory import local, store
from cnp_planner.kernels.records import GROUP, HALF, JOINTS, Record, World
from cnp_planner.kernels.solids import measure, overlapping
from cnp_planner.kernels.vectors import (
    Array,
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
)
from cnp_planner.kernels.walks import WALK, begin_walk, descend, kind_of, next_solid

BLUR = 0.08  # Metres. A box in a tree that reaches no farther than this from its middle is seen as solid.
SIGHT = 0.15  # Metres. A probe reads 0 this far from everything, and 1 on a surface.
# The columns before the probes: each joint's travel; then, at each end, the hand's frame, and for each joint how it
# moves the tool and where it is.
_END = 12 + 4 * JOINTS
STATE = JOINTS + 2 * _END


@inline
def describe_end(robot: Record, line: Record, lane: int, features: Array) -> None:
    hand = lane_frame(line.frame, (robot.joints, 0, lane))
    tool = place(hand, read_vec(robot.tip, 0))
    write_frame(features, relative(read_frame(robot.root, 0), hand))
    for joint in range(robot.joints):
        frame = lane_frame(line.frame, (joint + 1, 0, lane))
        motion = unrotate(hand, frame.z if robot.slides[joint] else cross(frame.z, tool - frame.origin))
        at = 12 + 4 * joint
        features[at], features[at + 1], features[at + 2] = 2 * motion.x, 2 * motion.y, 2 * motion.z
        features[at + 3] = 0.5 * line.q[joint, lane]


@routine
def describe(world: World, start: Array, goal: Array, probes: Array, features: Array) -> None:
    robot, line, walk = world.robot, local(CHAIN), local(WALK)
    for column in range(STATE):
        features[column] = 0
    for joint in range(robot.joints):
        features[joint] = goal[joint] - start[joint]
        store(line.q, joint, start[joint] + ramp() * (features[joint] / (WIDTH - 1)))
    forward(robot, line)
    for end in range(2):
        describe_end(robot, line, end * (WIDTH - 1), features[JOINTS + end * _END :])
    for index in range(len(probes)):
        group = probes[index]
        points = place(lane_frame(line.frame, (group.frame, 0, group.moment)), load_vec(group.point, 0))
        low = vec(lowest(points.x - SIGHT), lowest(points.y - SIGHT), lowest(points.z - SIGHT))
        high = vec(highest(points.x + SIGHT), highest(points.y + SIGHT), highest(points.z + SIGHT))
        nearest = spread(SIGHT)
        for block in range(0, len(world.ignored), WIDTH):
            begin_walk(walk, block, overlapping(world.bounds, block, low, high))
            solid = next_solid(walk)
            while solid >= 0:
                distance = measure(world.solids, solid, points)[0]
                if (
                    kind_of(world, solid) != GROUP
                    or max(world.solids[solid, HALF], world.solids[solid, HALF + 1]) < BLUR
                ):
                    nearest = min(nearest, distance)
                elif bits(distance < nearest):
                    descend(world, walk, solid, low, high)
                solid = next_solid(walk)
        closeness = 1 - max(nearest, -0.02) * (1 / SIGHT)
        store(features, STATE + index * WIDTH, closeness * closeness)
