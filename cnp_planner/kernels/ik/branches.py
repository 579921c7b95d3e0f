"""An arm's branch: which way its shoulder, elbow and wrist are folded.

Each is the sign of a measure that is zero where two branches meet, at a singularity. For the elbow and the wrist that
is the sine of one joint's angle from there. For the shoulder it is how far the wrist is ahead of the first axis.
"""

from cnp_planner.kernels.kinematics.forward import Poses, sine_cosine
from cnp_planner.kernels.robot import Fold, Robot
from cnp_planner.kernels.simd.compile import inline, routine
from cnp_planner.kernels.simd.lanes import Lanes, bits, pick
from cnp_planner.kernels.simd.memory import load
from cnp_planner.kernels.simd.vectors import load_frame, place, read_vec, rotate
from cnp_planner.kernels.values import End

EITHER = 0.03  # A measure this near zero is on both branches.
SHOULDER_UNIT = 0.3  # The metres ahead that count as 1.


@inline
def fold_measure(fold: Fold, poses: Poses) -> Lanes:
    if fold.wrist_frame == 0:
        return sine_cosine(load(poses.q, fold.joint) - fold.angle)[0]
    shoulder = load_frame(poses.frame, fold.joint + 1)
    wrist = place(load_frame(poses.frame, fold.wrist_frame), read_vec(fold.wrist, 0))
    return ((wrist - shoulder.origin) @ rotate(shoulder, read_vec(fold.ahead, 0))) * (1 / SHOULDER_UNIT)


@inline
def note_branch(robot: Robot, poses: Poses, start: End) -> None:
    """From the first lane."""
    for index in range(robot.folds):
        measure = pick(fold_measure(robot.fold[index], poses), 0)
        start.branch[index] = 1.0 if measure > EITHER else -1.0 if measure < -EITHER else 0.0


@routine
def off_branch(robot: Robot, poses: Poses, start: End) -> int:
    """A bit for each lane that is not on the start's branch."""
    off = 0
    for index in range(robot.folds):
        off |= bits(fold_measure(robot.fold[index], poses) * start.branch[index] < -EITHER)
    return off
