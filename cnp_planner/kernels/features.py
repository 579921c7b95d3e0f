"""What the proposal model is told about a problem."""

from cnp_planner.kernels.compile import routine
from cnp_planner.kernels.kinematics import CHAIN, forward, tool_frame
from cnp_planner.kernels.lanes import WIDTH, first_bit, highest, lowest, ramp, spread
from cnp_planner.kernels.memory import local, store
from cnp_planner.kernels.records import JOINTS, Record, World, record
from cnp_planner.kernels.solids import measure, overlapping
from cnp_planner.kernels.vectors import Array, lane_frame, load_vec, place, store_frame, vec

SIGHT = 0.15  # Metres. A probe reads 0 this far from everything, and 1 on a surface.
STATE = 2 * JOINTS + 24  # The columns before the probes: start and goal joints, then the hand's frame at each.


@routine
def describe(world: World, start: Array, goal: Array, probes: Array, features: Array) -> None:
    robot, line = world.robot, local(CHAIN)
    for joint in range(JOINTS):
        used = joint < robot.joints
        features[joint], features[JOINTS + joint] = (start[joint], goal[joint]) if used else (0.0, 0.0)
        store(line.q, joint, features[joint] + ramp() * ((features[JOINTS + joint] - features[joint]) / (WIDTH - 1)))
    forward(robot, line)
    for row in range(12):
        features[2 * JOINTS + row] = line.frame[robot.joints, row, 0]
        features[2 * JOINTS + 12 + row] = line.frame[robot.joints, row, WIDTH - 1]
    for index in range(len(probes)):
        group = probes[index]
        points = place(lane_frame(line.frame, (group.frame, 0, group.moment)), load_vec(group.point, 0))
        low = vec(lowest(points.x - SIGHT), lowest(points.y - SIGHT), lowest(points.z - SIGHT))
        high = vec(highest(points.x + SIGHT), highest(points.y + SIGHT), highest(points.z + SIGHT))
        nearest = spread(SIGHT)
        for block in range(0, len(world.solids), WIDTH):
            near = overlapping(world.bounds, block, low, high)
            while near:
                nearest = min(nearest, measure(world.solids, block + first_bit(near), points)[0])
                near &= near - 1
        closeness = 1 - max(nearest, -0.02) * (1 / SIGHT)
        store(features, STATE + index * WIDTH, closeness * closeness)
