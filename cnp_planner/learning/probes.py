"""Where a model looks at the scene: clouds of points that ride on the arm along the straight move to the goal."""

import numpy as np
from scipy.stats import qmc

from cnp_planner.kernels.optimise.features import Probe
from cnp_planner.kernels.simd.lanes import WIDTH
from cnp_planner.planning.packing import packed
from cnp_planner.world.robot import Robot


def probes_for(robot: Robot) -> np.ndarray:
    """An array of `Probe`. It is the same at both ends of a move, since moves are also learned backwards."""
    record, hand = packed(robot, robot.fingers).robots[0], len(robot.joint_names)
    tool, reach = record["tool"]["pose"][0].reshape(4, 3), float(record["reach"][hand, 0])
    # Frame, moments, groups of sixteen points, and the corners of their box in that frame (in the tool's for the hand).
    clouds = [
        (hand, (0, 15), 2, (-0.09, -0.13, -0.1), (0.09, 0.13, 0.06)),
        (hand, (0, 15), 4, (-0.25, -0.25, -0.5), (0.25, 0.25, 0.1)),
        (hand, (3, 6, 9, 12), 2, (-0.22, -0.22, -0.32), (0.22, 0.22, 0.1)),
        (max(hand - 2, 1), (0, 5, 10, 15), 1, (-0.16, -0.16, -0.35), (0.16, 0.16, 0.12)),
        (max(hand - 3, 1), (0, 5, 10, 15), 1, (-0.2, -0.2, -0.2), (0.2, 0.2, 0.2)),
        (1, (0, 5, 10, 15), 1, np.multiply(reach, (-0.65, -0.2, -0.3)), np.multiply(reach, (0.65, 0.2, 0.6))),
    ]
    groups = []
    for index, (frame, moments, count, low, high) in enumerate(clouds):
        for moment in moments:
            spread = qmc.Sobol(3, seed=100 * index + min(moment, WIDTH - 1 - moment)).random(count * WIDTH)
            points = qmc.scale(spread, low, high)
            points = points @ tool[:3] + tool[3] if frame == hand else points
            groups += [(group.T.round(4), frame, moment) for group in points.reshape(count, WIDTH, 3)]
    return np.array(groups, Probe.dtype)
